import { distance } from 'fastest-levenshtein';

/** The known name that a misspelt one most likely meant. */
export function nearest(name: string, known: Iterable<string>): string | undefined {
  const typed = name.toLowerCase();
  const [best] = [...known]
    // `memory` for `memory_mb` is a near miss, although three letters are wrong.
    .map((other) => ({ other, edits: other.startsWith(`${typed}_`) ? 1 : distance(typed, other.toLowerCase()) }))
    .sort((a, b) => a.edits - b.edits);
  return best && best.edits <= Math.max(2, name.length / 3) ? best.other : undefined;
}

/** "did you mean `a`?", if one of the known names is near. */
export function didYouMean(name: string, known: Iterable<string>): string | undefined {
  const meant = nearest(name, known);
  return meant && `did you mean \`${meant}\`?`;
}

function list(names: Iterable<string>, conjunction: string): string {
  const quoted = [...names].map((name) => `\`${name}\``);
  return quoted.length > 1 ? `${quoted.slice(0, -1).join(', ')} ${conjunction} ${quoted.at(-1)}` : quoted.join('');
}

/** "`a`, `b` or `c`" */
export function oneOf(names: Iterable<string>): string {
  return list(names, 'or');
}

/** "`a`, `b` and `c`" */
export function allOf(names: Iterable<string>): string {
  return list(names, 'and');
}

/** "1 site", "2 sites" */
export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`;
}
