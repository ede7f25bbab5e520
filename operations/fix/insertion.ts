// Where a VMID goes in a guest's map, whichever way that is written.
import { isMap, isScalar, type Pair, type ParsedNode, parseDocument, visit, type YAMLMap } from 'yaml';
import type { Edit } from './edit';

type WrittenPair = Pair<ParsedNode, ParsedNode | null>;

export function pairsByOffset(text: string): Map<number, WrittenPair> {
  const pairs = new Map<number, WrittenPair>();
  visit(parseDocument(text, { uniqueKeys: false }), {
    Pair(_, pair) {
      if (isScalar(pair.key) && pair.key.range) pairs.set(pair.key.range[0], pair as WrittenPair);
    },
  });
  return pairs;
}

const insert = (at: number, text: string): Edit => ({ start: at, end: at, text });

/** Undefined for a guest that has no map of its own to write in. */
export function insertion(text: string, guest: WrittenPair | undefined, vmid: number): Edit | undefined {
  if (!guest) return undefined;
  if (!isMap(guest.value)) return filling(text, guest, `{ vmid: ${vmid} }`);
  const { items, flow, range } = guest.value as YAMLMap.Parsed;
  const named = (name: string): WrittenPair | undefined => items.find(({ key }) => isScalar(key) && key.value === name);
  const empty = named('vmid');
  if (empty) return filling(text, empty, String(vmid));
  const [first] = items;
  if (!first) return insert(range[0] + 1, ` vmid: ${vmid}${text[range[0] + 1] === '}' ? ' ' : ''}`);

  // After `node`, where the examples have it.
  const node = named('node');
  const isOnOneLine = node?.value && /^.+[^\s:]$/.test(text.slice(node.key.range[0], node.value.range[1]));
  const after = isOnOneLine ? node.value?.range[1] : undefined;
  if (flow && after) return insert(after, `, vmid: ${vmid}`);
  if (flow) {
    const [opening = '{'] = /^\{(\s|#.*)*/.exec(text.slice(range[0], first.key.range[0])) ?? [];
    return insert(range[0] + opening.length, `vmid: ${vmid}, `);
  }

  const lineStart = text.lastIndexOf('\n', first.key.range[0]) + 1;
  const line = `${' '.repeat(spacesAt(text, lineStart))}vmid: ${vmid}`;
  if (after) return insert(`${text}\n`.indexOf('\n', after), `\n${line}`);
  return insert(aboveComments(text, lineStart), `${line}\n`);
}

/** A comment belongs to the key below it. */
function aboveComments(text: string, lineStart: number): number {
  const above = text.lastIndexOf('\n', lineStart - 2) + 1;
  return above < lineStart && text[above + spacesAt(text, above)] === '#' ? aboveComments(text, above) : lineStart;
}

function spacesAt(text: string, offset: number): number {
  let end = offset;
  while (text[end] === ' ') end++;
  return end - offset;
}

/** Gives a key that has no value one. */
function filling(text: string, { key, value }: WrittenPair, filler: string): Edit | undefined {
  if (value && !(isScalar(value) && value.value === null)) return undefined;
  if (value && value.range[1] > value.range[0]) return { start: value.range[0], end: value.range[1], text: filler };
  const colon = key.range[1] + spacesAt(text, key.range[1]);
  return text[colon] === ':' && !value?.anchor ? insert(colon + 1, ` ${filler}`) : undefined;
}
