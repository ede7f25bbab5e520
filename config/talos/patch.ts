import type { Problem } from '../diagnostics/rule';
import { parseYaml } from '../yaml/parse';
import { Source, type Span } from '../yaml/source';
import { isNull, type Node, Place } from '../yaml/tree';

/** A patch as text. Each secret stands inside a double-quoted string, where its value goes with JSON's escapes. */
export type PatchText = readonly (string | { readonly secret: string })[];

export interface Patch {
  /** From the site's folder. For one in place, also its line and column there. */
  readonly path: string;
  /** Where `talos.yaml` names it. */
  readonly at: Place;
  readonly found: boolean;
  readonly documents: readonly Place[];
  readonly text: PatchText;
  readonly secrets: readonly { readonly name: string; readonly at: Span }[];
  /** What is wrong with it as YAML. */
  readonly problems: readonly Problem[];
}

export function readPatch(path: string, at: Place, source: Source | undefined): Patch {
  const problems: Problem[] = [];
  const documents = (source ? splitDocuments(source) : []).flatMap((part) => {
    const root = parseYaml(part, problems);
    return root && !isNull(root) ? [new Place(part, root)] : [];
  });
  return { ...patchOf(documents), path, at, found: source !== undefined, problems };
}

export function patchInPlace(at: Place): Patch {
  const { line, column } = at.source.position(at.start);
  return { ...patchOf([at]), path: `${at.source.name}:${line}:${column}`, at, found: true, problems: [] };
}

function patchOf(documents: readonly Place[]): Pick<Patch, 'documents' | 'text' | 'secrets'> {
  const writer = new PatchWriter();
  documents.forEach((document) => writer.document(document));
  return { documents, text: writer.text, secrets: writer.secrets };
}

/** Each document keeps its line numbers, by empty lines in place of those before it. */
function splitDocuments({ path, text }: Source): Source[] {
  let line = 0;
  return text.split(/^(?=---(?:\s|$))/m).map((part) => {
    const source = new Source(path, '\n'.repeat(line) + part);
    line += part.split('\n').length - 1;
    return source;
  });
}

/** Writes each document on one line, as JSON: there, no value of a secret can change the structure around it. */
class PatchWriter {
  readonly text: PatchText[number][] = [];
  readonly secrets: Patch['secrets'][number][] = [];

  document({ source, node }: Place): void {
    if (this.text.length > 0) this.add('\n---\n');
    this.value(node, source);
  }

  private value(node: Node, source: Source): void {
    if (node.kind === 'list') {
      this.each('[]', node.items, (item) => this.value(item, source));
    } else if (node.kind === 'map') {
      this.each('{}', [...node.entries], ([name, { key, value }]) => {
        this.string(name, source.span(key.start, key.end));
        this.add(': ');
        this.value(value, source);
      });
    } else if (typeof node.value === 'string') {
      this.string(node.value, source.span(node.start, node.end));
    } else {
      // A number stays as typed. Talos reads `0644` as octal, and `1.10` as text where it wants text.
      this.add(typeof node.value === 'number' ? node.text : String(node.value));
    }
  }

  private each<T>(brackets: string, items: readonly T[], write: (item: T) => void): void {
    this.add(brackets.charAt(0));
    items.forEach((item, index) => {
      if (index > 0) this.add(', ');
      write(item);
    });
    this.add(brackets.charAt(1));
  }

  private string(value: string, { source, start, end }: Span): void {
    let searched = start;
    this.add('"');
    for (const piece of value.split(/(\$\$\{|\$\{[^}\n]*\})/)) {
      const name = /^\$\{([^}\n]*)\}$/.exec(piece)?.[1];
      if (name === undefined) {
        this.add(escape(piece === '$${' ? '${' : piece));
        continue;
      }
      let found = source.text.indexOf(piece, searched);
      while (found > 0 && source.text[found - 1] === '$') found = source.text.indexOf(piece, found + 1);
      // An alias or an escape sequence hides the reference. The whole value then stands for it.
      const isShown = found >= 0 && found < end;
      if (isShown) searched = found + piece.length;
      this.secrets.push({ name, at: isShown ? source.span(found, searched) : source.span(start, end) });
      this.text.push({ secret: name });
    }
    this.add('"');
  }

  private add(literal: string): void {
    if (!literal) return;
    const last = this.text.at(-1);
    if (typeof last === 'string') this.text[this.text.length - 1] = last + literal;
    else this.text.push(literal);
  }
}

/** JSON's escapes, and those for what JSON allows in a string but YAML refuses or takes for a line break. */
function escape(text: string): string {
  return JSON.stringify(text)
    .slice(1, -1)
    .replace(/[\x7f-\x9f\u2028\u2029\ufeff]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
