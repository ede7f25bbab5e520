import { readFileSync, writeFileSync } from 'node:fs';

/** Its offsets are those of the text as the loader reads it: with no byte order mark, and `\n` for every line ending. */
export interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** Makes edits that do not overlap. Every other byte stays, and a new line ends as the one before it does. */
export function editFile(path: string, edits: readonly Edit[]): void {
  const bytes = readFileSync(path);
  const mark = bytes.subarray(0, 2).toString('hex');
  const encoding = mark === 'fffe' || mark === 'feff' ? 'utf16le' : 'utf8';
  const inOrder = (buffer: Buffer): Buffer => (mark === 'feff' ? buffer.swap16() : buffer);
  const raw = inOrder(bytes).toString(encoding);

  const pieces: string[] = [];
  let [copied, here, offset] = [0, raw.startsWith('\ufeff') ? 1 : 0, 0];
  let newline = /\r\n?|\n/.exec(raw)?.[0] ?? '\n';
  const advanceTo = (target: number): number => {
    for (; offset < target; offset++) {
      const char = raw.startsWith('\r\n', here) ? '\r\n' : raw.charAt(here);
      if (/^[\r\n]/.test(char)) newline = char;
      here += char.length;
    }
    return here;
  };
  for (const { start, end, text } of edits.toSorted((a, b) => a.start - b.start)) {
    pieces.push(raw.slice(copied, advanceTo(start)), text.replaceAll('\n', newline));
    copied = advanceTo(end);
  }
  writeFileSync(path, inOrder(Buffer.from(pieces.join('') + raw.slice(copied), encoding)));
}
