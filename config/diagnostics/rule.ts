import { didYouMean } from '../../lib/wording';
import { byName, indexByName } from '../format/file';
import type { Site } from '../model';
import type { Span } from '../yaml/source';
import type { Fix } from './fix';

export type Severity = 'error' | 'warning';

export interface RuleInfo {
  /** Named for the mistake that it finds. Scripts depend on it, so it never changes. */
  readonly name: string;
  readonly severity: Severity;
  /** What `siteform explain` prints: what would go wrong without the rule. */
  readonly why: string;
}

export interface Finding {
  readonly at: Span;
  /** The problem, in the operator's terms and with the offending value. */
  readonly message: string;
  /** The remedy. */
  readonly help: string;
  /** The other half of a conflict. */
  readonly first?: Span;
  /** The name, pattern or key whose absence is the problem. If an earlier error caused that, this finding is dropped. */
  readonly missing?: string;
}

export interface Problem extends Finding {
  readonly rule: RuleInfo;
  readonly fix?: Fix;
}

/** A check on a whole site, or on one part of it. Several rules may share one `RuleInfo`. */
export interface Rule<Subject = Site> extends RuleInfo {
  check(subject: Subject, site: Site): Iterable<Finding>;
}

/** Applies rules to each of some things in a site, such as its clusters. */
export function rulesForEach<T>(thingsIn: (site: Site) => readonly T[] | undefined, rules: readonly Rule<T>[]): Rule[] {
  return rules.map((rule) => ({
    ...rule,
    check: (site) => (thingsIn(site) ?? []).flatMap((thing) => [...rule.check(thing, site)]),
  }));
}

/** Applies rules to one part of a site, in the sites that have that part. */
export function rulesFor<Part extends keyof Site>(part: Part, rules: readonly Rule<NonNullable<Site[Part]>>[]): Rule[] {
  return rulesForEach((site) => (site[part] ? [site[part]] : []), rules);
}

/** Each name once, and sorted. */
export function catalogOf(rules: readonly RuleInfo[]): RuleInfo[] {
  return [...indexByName(rules).values()].sort(byName);
}

/** Each item whose key an earlier item has too, with that earlier item. Items without a key are passed over. */
export function* duplicates<T>(items: Iterable<T>, keyOf: (item: T) => string | number | undefined): Iterable<[T, T]> {
  const seen = new Map<string | number, T>();
  for (const item of items) {
    const key = keyOf(item);
    if (key === undefined) continue;
    const first = seen.get(key);
    if (first) yield [item, first];
    else seen.set(key, item);
  }
}

/** The finding for a name that the given section does not declare. */
export function undeclared(name: string, section: string, known: Iterable<string>, at: Span): Finding {
  return {
    at,
    message: `\`${name}\` is not declared under \`${section}\``,
    help: didYouMean(name, known) ?? `add it to \`${section}\`, or name one that is there`,
    missing: name,
  };
}
