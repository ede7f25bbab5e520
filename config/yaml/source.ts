import { posix } from 'node:path';

/** A stretch of a file, in offsets from its start. */
export interface Span {
  readonly source: Source;
  readonly start: number;
  readonly end: number;
  /** The keys that lead to it, if it is a key or a value. */
  readonly path?: readonly (string | number)[];
}

/** The text of one file, with the means to turn an offset into a line and column. */
export class Source {
  private lineStarts?: number[];
  private readonly hidden: Span[] = [];

  constructor(
    /** The path to show to the user. */
    readonly path: string,
    readonly text: string,
    /** Its path from the site's folder. */
    readonly name = path,
  ) {}

  /** Reads UTF-8, or UTF-16 with a byte order mark. What is neither becomes U+FFFD. */
  static decode(path: string, bytes: Buffer, name?: string): Source {
    const mark = bytes.subarray(0, 2).toString('hex');
    const encoding = mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8';
    return new Source(path, new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, '\n'), name);
  }

  /** A path that this file names, as one from the site's folder. */
  pathTo(path: string): string {
    return posix.isAbsolute(path) ? path : posix.join(posix.dirname(this.name), path);
  }

  /** Whether the two are one file of a site, of which `extends` may lay one over the other. */
  isLayerOf(other: Source): boolean {
    return posix.parse(this.name).name === posix.parse(other.name).name;
  }

  span(start: number, end = start + 1): Span {
    return { source: this, start, end };
  }

  /** Both are counted from 1. */
  position(offset: number): { line: number; column: number } {
    const starts = (this.lineStarts ??= [0, ...Array.from(this.text.matchAll(/\n/g), ({ index }) => index + 1)]);
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
  }

  /** Keeps what may be a secret's value out of every excerpt. */
  hide(start: number, end: number): void {
    this.hidden.push(this.span(start, end));
  }

  /** The whole line that holds an offset, fit to be shown. */
  lineAt(offset: number): string {
    const start = offset - this.position(offset).column + 1;
    const newline = this.text.indexOf('\n', start);
    const line = this.text.slice(start, newline < 0 ? undefined : newline);
    const isHidden = (at: number): boolean => this.hidden.some((span) => at >= span.start && at < span.end);
    return line.replace(/[^]/g, (char, index: number) =>
      isHidden(start + index) ? '*' : /\p{Cc}/u.test(char) ? ' ' : char,
    );
  }
}
