import type { ResourceChange } from '../../clients/engine/formats';
import { isPlain } from '../../lib/records';

/** One value that a plan changes. A value that is absent was, or becomes, unset. */
export interface Difference {
  /** The attribute, with disks and PCI devices by slot, and other lists by position: `disk.scsi1.size`, `cpu.0.cores`. */
  readonly path: string;
  readonly before?: string;
  readonly after?: string;
}

export const UNKNOWN = '(known after apply)';
const SENSITIVE = '(secret)';

/** Lists of blocks whose position means nothing, with the attribute that tells their items apart. */
const KEYED_BY: Readonly<Record<string, string>> = { disk: 'interface', hostpci: 'device' };

interface Leaf {
  readonly text: string;
  readonly isSensitive: boolean;
}

/** The values that differ. What is merely unknown is left out, unless `withUnknown`: a provider forgets much at each change. */
export function differencesOf({ change }: ResourceChange, withUnknown = false): Difference[] {
  const before = leaves(change.before, undefined, change.before_sensitive);
  const after = leaves(change.after, change.after_unknown, change.after_sensitive);
  const unknown = [...after].filter(([, { text }]) => text === UNKNOWN).map(([path]) => path);
  const isUnknown = (path: string): boolean => unknown.some((other) => path === other || path.startsWith(`${other}.`));

  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => before.get(path)?.text !== after.get(path)?.text && (withUnknown || !isUnknown(path)))
    .map((path) => {
      const isSensitive = before.get(path)?.isSensitive || after.get(path)?.isSensitive;
      const shown = (leaf?: Leaf): string | undefined => leaf && (isSensitive ? SENSITIVE : leaf.text);
      return { path, before: shown(before.get(path)), after: shown(after.get(path)) };
    });
}

function leaves(root: unknown, rootUnknown: unknown, rootSensitive: unknown): Map<string, Leaf> {
  const found = new Map<string, Leaf>();
  const visit = (path: readonly string[], value: unknown, unknown: unknown, sensitive: unknown): void => {
    const isBranch = isPlain(value) || (Array.isArray(value) && value.some(isPlain));
    if (unknown === true) {
      found.set(path.join('.'), { text: UNKNOWN, isSensitive: false });
    } else if (isBranch && sensitive !== true) {
      for (const key of new Set([...Object.keys(value), ...Object.keys(unknown ?? {})])) {
        const child = at(value, key);
        const label = Array.isArray(value) && path.length === 1 ? at(child, KEYED_BY[path[0] ?? ''] ?? '') : undefined;
        visit([...path, String(label ?? key)], child, at(unknown, key), at(sensitive, key));
      }
    } else if (!isEmpty(value)) {
      const text = Array.isArray(value) ? value.join(', ') : isPlain(value) ? JSON.stringify(value) : String(value);
      found.set(path.join('.'), { text, isSensitive: JSON.stringify(sensitive ?? false).includes('true') });
    }
  };
  visit([], root ?? {}, rootUnknown, rootSensitive);
  return found;
}

function at(value: unknown, key: string): unknown {
  return typeof value === 'object' && value !== null ? (value as Record<string, unknown>)[key] : undefined;
}

/** Providers spell "unset" in all of these ways, and move freely between them. */
function isEmpty(value: unknown): boolean {
  return !value || (Array.isArray(value) && value.length === 0);
}
