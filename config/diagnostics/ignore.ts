// `ignore_warnings`, in `site.yaml` or on one thing.
import { didYouMean } from '../../lib/wording';
import type { Declared } from '../format/file';
import type { Span } from '../yaml/source';
import type { Problem, RuleInfo } from './rule';

export const BAD_IGNORE: RuleInfo = {
  name: 'cannot-ignore',
  severity: 'error',
  why: '`ignore_warnings` takes the warnings of `check`. A misspelt name would hide nothing, and a site with an error cannot be deployed.',
};

/** Drops the warnings that the site ignores, and adds a problem for each name that is not a warning's. */
export function lessIgnored(
  problems: readonly Problem[],
  ignored: readonly Declared[],
  rules: readonly RuleInfo[],
): Problem[] {
  const isIgnored = ({ rule, at, first }: Problem): boolean =>
    rule.severity === 'warning' &&
    ignored.some((entry) => entry.name === rule.name && (covers(entry, at) || covers(entry, first)));
  return [...problems.filter((problem) => !isIgnored(problem)), ...ignored.flatMap((entry) => misfit(entry, rules))];
}

/** Whether a place belongs to the thing whose list has this entry. Only `site.yaml` has such a list at its top. */
function covers({ at }: Declared, place: Span | undefined): boolean {
  const owner = at.path.slice(0, -2);
  if (owner.length === 0) return true;
  return Boolean(place?.source.isLayerOf(at.source) && owner.every((step, i) => step === place.path?.[i]));
}

function misfit({ name, at }: Declared, rules: readonly RuleInfo[]): Problem[] {
  const warnings = rules.filter(({ severity }) => severity === 'warning').map((rule) => rule.name);
  if (warnings.includes(name)) return [];
  const [message, help] = rules.some((rule) => rule.name === name)
    ? [`\`${name}\` is an error, and only warnings can be ignored`, 'remove it, and correct what the error names']
    : [`\`check\` has no rule \`${name}\``, didYouMean(name, warnings) ?? "write the name in a warning's brackets"];
  return [{ rule: BAD_IGNORE, at, message, help }];
}
