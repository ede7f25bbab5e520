// The names that Talos and its image factory know, by version.
import { minorOf } from '../../lib/versions';
import { EXTENSIONS, KEYS, RELEASES } from './listed-names';

/** Each name with the first minor of Talos that has it, or 0. */
export type Names = ReadonlyMap<string, number>;

function parse(list: string, prefix = ''): Names {
  const entries = list.split(' ').map((entry) => entry.split('@'));
  return new Map(entries.map(([name, minor = 0]) => [prefix + name, Number(minor)]));
}

/** The kind of the document that has `machine` and `cluster`. */
export const MAIN_KIND = 'v1alpha1';

/** The keys at a path such as `v1alpha1.machine`, or the kinds at the empty one. Undefined where any key will do. */
export function keysAt(path: string): Names | undefined {
  return Object.hasOwn(KEYS, path) ? parse(KEYS[path as keyof typeof KEYS]) : undefined;
}

export function officialExtensions(): Names {
  return parse(EXTENSIONS.siderolabs, 'siderolabs/');
}

/** Whether the lists have all that a release knows. A later one, even of the same minor, may know more. */
export function isListed(version: string): boolean {
  const patchOf = (release: string): number => Number(release.split('.')[2]);
  return RELEASES.some((last) => minorOf(last) === minorOf(version) && patchOf(version) <= patchOf(last));
}
