import type * as z from 'zod';
import { count, nearest, oneOf, surelyMeant } from '../../lib/wording';
import { Respellings, vmidFix } from '../diagnostics/fix';
import type { Problem } from '../diagnostics/rule';
import { INVALID_VALUE, MISSING_KEY, SECRET_VALUE, UNKNOWN_KEY } from '../folder/rules';
import { read } from './read';
import { isNull, type Path, type Place } from './tree';

type Issue = z.core.$ZodIssue;

/** Collects what validation learns of a site, over all its files. */
export class Findings {
  readonly problems: Problem[] = [];
  /** Every `{ secret: name }`. */
  readonly secretUses: { readonly name: string; readonly at: Place }[] = [];
  /** Every item of an `ignore_warnings`. */
  readonly ignored: { readonly name: string; readonly at: Place }[] = [];
  /** Values that were refused and left out. */
  readonly damaged: Place[] = [];
  /** Keys and names that the site would have had, were it not for a reported mistake. */
  readonly lost = new Set<string>();
}

/** zod would first compile each schema, which takes longer than checking a site with it. */
const ONCE = { jitless: true };
const LOOKS_SECRET = /pass|secret|token|key/i;

/**
 * Checks a file against its schema, and returns as much of it as is sound, so that the rules can still run on the rest.
 * The result is undefined when nothing is left.
 */
export function validate<T>(root: Place, schema: z.ZodType<T>, findings: Findings): T | undefined {
  const sensitive = new Set<string>();
  const misspelt = new Set<string>();
  const respellings = new Respellings(root);
  const data = read(root.node, schema, {
    sensitive: (path) => sensitive.add(path.join('\n')),
    secretName: (path, name) => findings.secretUses.push({ name, at: root.get(...path) }),
    ruleName: (path, name) => findings.ignored.push({ name, at: root.get(...path) }),
    unknownKey(path, known, fits) {
      const at = root.get(...path);
      const key = String(path.at(-1));
      const sure = surelyMeant(key, known);
      const meant = sure ?? nearest(key, known);
      if (LOOKS_SECRET.test(path.join())) at.source.hide(at.node.start, at.node.end);
      if (meant) misspelt.add([...path.slice(0, -1), meant].join('\n'));
      if (meant) findings.lost.add(meant);
      findings.damaged.push(at);
      const problem = {
        rule: UNKNOWN_KEY,
        at: at.key,
        message: `\`${key}\` is not a key here`,
        help: meant ? `did you mean \`${meant}\`?` : `use ${oneOf(known)}`,
      };
      findings.problems.push(problem);
      if (sure && fits(sure)) respellings.ofKey(problem, key, sure);
    },
  });

  let result = schema.safeParse(data, ONCE);
  for (const issue of flatten(result.error?.issues ?? [])) {
    const path = issue.path as Path;
    const id = path.join('\n');
    const at = root.get(...path);
    if (!root.has(...path) || (isNull(at.node) && isTypeIssue(issue) && typeof path.at(-1) === 'string')) {
      // Defaults need not be complete.
      if (!misspelt.has(id) && path[0] !== 'defaults') {
        findings.problems.push({ ...missingKey(at, path), fix: vmidFix(root, path) });
      }
    } else if (sensitive.has(id)) {
      findings.problems.push(secretValue(at, issue));
    } else {
      const problem = invalidValue(at, issue);
      findings.problems.push(problem);
      respellings.ofKeyword(problem, at.textAt(), keywordsOf(issue));
    }
  }
  respellings.addFixes(findings.problems);

  // Leaving out one value can make its parent incomplete, so this works outward until the rest is sound.
  while (!result.success) {
    for (const path of flatten(result.error.issues).map((issue) => removable(data, issue.path as Path))) {
      const key = path.at(-1);
      if (key === undefined) return undefined;
      findings.damaged.push(root.get(...path));
      findings.lost.add(String(key));
      const parent = valueAt(data, path.slice(0, -1)) ?? {};
      for (const name of Object.keys(valueAt(parent, [key]) ?? {})) findings.lost.add(name);
      Reflect.deleteProperty(parent, key);
    }
    result = schema.safeParse(data, ONCE);
  }
  return result.data;
}

function valueAt(data: unknown, path: Path): object | undefined {
  return path.reduce((value, step) => (value as Record<string, unknown> | undefined)?.[step], data) as object;
}

/** The nearest value that exists and is not a list's item: removing an item would shift the places of the others. */
function removable(data: unknown, path: Path): Path {
  const isRemovable = path.length === 0 || (typeof path.at(-1) === 'string' && valueAt(data, path) !== undefined);
  return isRemovable ? path : removable(data, path.slice(0, -1));
}

function isTypeIssue({ code }: Issue): boolean {
  return code === 'invalid_type' || code === 'invalid_value' || code === 'invalid_union';
}

/** Replaces a union's issue with those of the option that the user evidently meant, and keeps one issue for each value. */
function flatten(issues: readonly Issue[]): Issue[] {
  const all = issues.flatMap((issue): Issue[] => {
    if (issue.code === 'invalid_key') return issue.issues.map(({ message }) => ({ ...issue, message }));
    if (issue.code !== 'invalid_union') return [issue];
    const [meant] = issue.errors
      .filter((option) => !option.some((inner) => inner.path.length === 0 && isTypeIssue(inner)))
      .sort((a, b) => distance(a) - distance(b));
    return meant ? flatten(meant.map((inner) => ({ ...inner, path: [...issue.path, ...inner.path] }))) : [issue];
  });
  return [...new Map(all.toReversed().map((issue) => [issue.path.join('\n'), issue])).values()].reverse();
}

function distance(issues: readonly Issue[]): number {
  return issues.length + (issues.some(({ code }) => code === 'unrecognized_keys') ? 1000 : 0);
}

/** The words that a value may be, if it must be one of them. */
function keywordsOf(issue: Issue): string[] {
  const values = issue.code === 'invalid_value' ? issue.values : 'options' in issue ? issue.options : undefined;
  return values?.filter((value) => typeof value === 'string') ?? [];
}

function missingKey(at: Place, path: Path): Problem {
  const owner = path.length > 1 ? `\`${path.slice(0, -1).join('.')}\`` : 'this file';
  return { rule: MISSING_KEY, at, message: `${owner} needs \`${path.at(-1)}\``, help: `give it a \`${path.at(-1)}\`` };
}

function secretValue(at: Place, issue: Issue): Problem {
  at.source.hide(at.node.start, at.node.end);
  const message = 'this may be a secret, and a site file holds none';
  return { rule: SECRET_VALUE, at, message, help: `write ${expectation(issue)}` };
}

function invalidValue(at: Place, issue: Issue): Problem {
  const { node, path } = at;
  const key = path.findLast((step) => typeof step === 'string');
  const help = `write ${expectation(issue)}`;
  if (issue.code === 'invalid_key')
    return { rule: INVALID_VALUE, at: at.key, message: `\`${key}\` is not a valid name here`, help };

  const text = node.kind === 'scalar' && (isNull(node) ? 'an empty value' : `\`${node.text.split('\n')[0]}\``);
  const subject = text || `this ${node.kind}`;
  if (issue.code === 'custom') {
    return { rule: INVALID_VALUE, at, message: `${subject} is not valid for \`${key}\``, help: issue.message };
  }
  return {
    rule: INVALID_VALUE,
    at,
    message: `${subject} is not valid for ${key ? `\`${key}\`` : 'a site file'}`,
    help,
  };
}

const TYPES: Record<string, string> = {
  string: 'text',
  int: 'a whole number',
  number: 'a plain number, without a unit',
  boolean: '`true` or `false`',
  array: 'a list, such as `[a, b]`',
  object: 'a map of keys and values',
  record: 'a map of names and values',
};

/** What should have stood there. A schema's own message is taken to complete the sentence "write ...". */
function expectation(issue: Issue): string {
  if (!/^(Invalid|Too (small|big))/.test(issue.message)) return issue.message;
  switch (issue.code) {
    case 'invalid_type':
      return TYPES[issue.expected] ?? issue.expected;
    case 'invalid_value':
      return oneOf(issue.values.map(String));
    case 'invalid_union':
      if ('options' in issue && issue.options) return oneOf(issue.options.map(String));
      return [...new Set(issue.errors.flat().map(expectation))].join(', or ');
    case 'too_small':
      return `${issue.inclusive ? 'at least' : 'more than'} ${quantity(issue.minimum, issue.origin)}`;
    case 'too_big':
      return `${issue.inclusive ? 'at most' : 'less than'} ${quantity(issue.maximum, issue.origin)}`;
    case 'invalid_format':
      return issue.format === 'regex' ? `text that matches ${issue.pattern}` : `a valid ${issue.format}`;
    default:
      return 'a value that the format reference allows';
  }
}

function quantity(bound: number | bigint, origin: string): string {
  const unit = { string: 'character', array: 'item' }[origin];
  return unit ? count(Number(bound), unit) : String(bound);
}
