export function mapRecord<From, To>(
  record: Readonly<Record<string, From>> | undefined,
  change: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record ?? {}).map(([key, value]) => [key, change(value, key)]));
}

/** Orders entries the same way on every machine, which `localeCompare` does not. */
export function byKey([a]: readonly [string, unknown], [b]: readonly [string, unknown]): number {
  return Number(a > b) - Number(a < b);
}

export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

/** For a name that the rules have already checked. */
export function lookUp<T>(things: ReadonlyMap<string, T>, name: string): T {
  const thing = things.get(name);
  if (thing === undefined) throw new Error(`\`${name}\` should have been checked to exist`);
  return thing;
}

export function isPlain(value: unknown): value is Record<string, unknown> {
  // Compared by depth, since objects from another realm have another `Object`.
  return typeof value === 'object' && value !== null && !Object.getPrototypeOf(Object.getPrototypeOf(value) ?? {});
}

/** Maps merge, lists replace and `null` deletes. */
export function merged(base: unknown, overrides: unknown): unknown {
  if (!isPlain(overrides)) return overrides;
  const own = isPlain(base) ? base : {};
  const kept = Object.entries(own).filter(([key]) => !(key in overrides));
  const changed = Object.entries(overrides).filter(([, value]) => value !== null);
  return Object.fromEntries([...kept, ...changed.map(([key, value]) => [key, merged(own[key], value)])]);
}
