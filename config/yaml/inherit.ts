import { type Entry, isNull, type MapNode, type Node } from './tree';

/**
 * Lays a value over its defaults: maps merge, lists replace and `null` deletes.
 * Each part keeps its position, so a bad default is reported where it was written.
 */
export function inherit(defaults: Node | undefined, own: Node, keepNulls = false): Node {
  if (defaults?.kind !== 'map') return own;
  if (isNull(own)) return { ...defaults, source: own.source, start: own.start, end: own.end };
  if (own.kind !== 'map') return own;

  const entries = new Map(defaults.entries);
  for (const [name, { key, value }] of own.entries) {
    // Under `terraform`, a null goes on to delete from the Terraform block as well.
    const below = keepNulls || name === 'terraform';
    const inherited = entries.get(name)?.value;
    if (!isNull(value)) entries.set(name, { key, value: inherit(inherited, value, below) });
    else if (inherited && !keepNulls) entries.delete(name);
    else entries.set(name, { key, value });
  }
  return { ...own, entries };
}

export function child(node: Node | undefined, key: string): Node | undefined {
  return node?.kind === 'map' ? node.entries.get(key)?.value : undefined;
}

/** A copy of a map with each value changed. What is not a map is left for the schema to refuse. */
export function mapValues(node: Node, change: (value: Node, key: string) => Node): Node {
  if (node.kind !== 'map') return node;
  const entries = [...node.entries].map(([name, { key, value }]): [string, Entry] => [
    name,
    { key, value: change(value, name) },
  ]);
  return { ...node, entries: new Map(entries) } satisfies MapNode;
}

/** A copy in which each value at a path is changed. `*` stands for any key. */
export function mapAt(node: Node, [step, ...rest]: readonly string[], change: (value: Node) => Node): Node {
  if (step === undefined) return change(node);
  return mapValues(node, (value, key) => (step === '*' || step === key ? mapAt(value, rest, change) : value));
}

/** A copy of a map with only some of its keys. */
export function withKeys(node: Node, isKept: (key: string) => boolean): Node {
  return node.kind === 'map' ? { ...node, entries: new Map([...node.entries].filter(([key]) => isKept(key))) } : node;
}

/** A map that stands where another value is written. */
export function mapIn({ source, start, end }: Node, entries: Iterable<readonly [string, Entry]> = []): MapNode {
  return { kind: 'map', entries: new Map(entries), source, start, end };
}
