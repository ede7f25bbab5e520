import * as YAML from 'yaml';
import type { Problem, RuleInfo } from '../diagnostics/rule';
import { DUPLICATE_KEY, LIMITS, TOO_LARGE, YAML_SYNTAX } from '../folder/rules';
import type { Source } from './source';
import type { Entry, MapNode, Node } from './tree';

/** Thrown for a problem after which the rest of the file cannot be trusted. */
class Unreadable extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

/** Parses one YAML document. The result is undefined if it cannot be read; `problems` then says why. */
export function parseYaml(source: Source, problems: Problem[]): Node | undefined {
  try {
    return new TreeBuilder(source, problems).build();
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    problems.push(error.problem);
    return undefined;
  }
}

const ADVICE: Partial<Record<YAML.ErrorCode, string>> = {
  TAB_AS_INDENT: 'indent with spaces',
  BLOCK_AS_IMPLICIT_KEY: 'check the indentation, and put quotes around a value that contains `: `',
  BAD_SCALAR_START: 'put quotes around the value',
  TAG_RESOLVE_FAILED: 'put quotes around a value that begins with `!`',
};

const NO_BREAK_SPACE = 'this is a no-break space: type a plain one';

/** What comes along when text is copied from a page, and makes YAML fail at some other place. */
const STRAYS = [
  [/^`(?=``)/m, 'remove this Markdown fence'],
  [/^ *(-|[\w.-]+:)?\u00a0/m, NO_BREAK_SPACE],
] as const;

/** Where YAML has read a key or an item as text for that reason. In a file that has no schema, nothing else would tell. */
export function noBreakSpacesIn(node: Node, source: Source): Problem[] {
  if (node.kind === 'list') return node.items.flatMap((item) => noBreakSpacesIn(item, source));
  if (node.kind === 'map') return [...node.entries.values()].flatMap(({ value }) => noBreakSpacesIn(value, source));
  const [start] = (!node.quoted && /^(-|[\w.-]+:)\u00a0/.exec(node.text)) || [];
  if (!start) return [];
  const at = source.span(node.start + start.length - 1);
  return [{ rule: YAML_SYNTAX, at, message: 'YAML reads this line as text', help: NO_BREAK_SPACE }];
}

class TreeBuilder {
  private readonly anchors = new Map<string, { node: Node; size: number; depth: number }>();
  /** How many values the file holds so far, counting each alias as a copy. */
  private size = 0;
  private deepest = 0;

  constructor(
    private readonly source: Source,
    private readonly problems: Problem[],
  ) {}

  build(): Node {
    // The library's own check for duplicate keys takes quadratic time.
    const composer = new YAML.Composer({ uniqueKeys: false, merge: false, schema: 'core', resolveKnownTags: false });
    const documents = [...composer.compose(this.tokens())];
    const [error] = documents.flatMap(({ errors, warnings }) => [
      ...errors,
      ...warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED'),
    ]);
    if (error) this.syntaxError(error);
    const [first, second] = documents.filter(({ contents }) => contents && contents.range[1] > contents.range[0]);
    if (second) {
      this.fail(YAML_SYNTAX, second.range[0], 'a second YAML document begins here', 'remove the `---` between them');
    }
    return this.convert(first?.contents ?? null, 0, 0);
  }

  /** Feeds the parser by hand, to stop at a limit before the nesting or the number of values can cost much. */
  private *tokens(): Generator<YAML.CST.Token> {
    const lexemes: string[] = [];
    for (const lexeme of new YAML.Lexer().lex(this.source.text)) {
      if (lexemes.push(lexeme) <= LIMITS.tokens) continue;
      this.fail(TOO_LARGE, 0, `the file has more than ${LIMITS.tokens} tokens`, 'split the site');
    }
    const parser = new YAML.Parser();
    for (const lexeme of lexemes) {
      yield* parser.next(lexeme);
      if (parser.stack.length > LIMITS.depth) this.tooDeep(parser.offset - lexeme.length);
    }
    yield* parser.end();
  }

  private convert(yaml: YAML.ParsedNode | null, offset: number, depth: number): Node {
    const { source } = this;
    if (yaml === null) return { kind: 'scalar', text: '', value: null, source, start: offset, end: offset };
    if (YAML.isAlias(yaml)) return this.follow(yaml, depth);

    const [sizeBefore, deepestBefore] = [this.size++, this.deepest];
    this.deepest = depth;
    const [start, end] = yaml.range;
    const node: Node = YAML.isMap(yaml)
      ? this.convertMap(yaml, depth)
      : YAML.isSeq(yaml)
        ? { kind: 'list', items: yaml.items.map((item) => this.convert(item, start, depth + 1)), source, start, end }
        : {
            kind: 'scalar',
            text: yaml.source,
            value: yaml.value as string | number | boolean | null,
            quoted: yaml.type !== 'PLAIN',
            source,
            start,
            end,
          };
    if (yaml.anchor) this.anchors.set(yaml.anchor, { node, size: this.size - sizeBefore, depth: this.deepest - depth });
    this.deepest = Math.max(this.deepest, deepestBefore);
    return node;
  }

  private follow(alias: YAML.Alias.Parsed, depth: number): Node {
    const [start, end] = alias.range;
    const anchor = this.anchors.get(alias.source);
    if (!anchor) {
      const message = `YAML reads \`*${alias.source}\` as an alias, and no anchor of that name ends before it`;
      this.fail(YAML_SYNTAX, start, message, `if it is a pattern, put it in quotes: "*${alias.source}"`);
    }
    this.size += anchor.size;
    this.deepest = Math.max(this.deepest, depth + anchor.depth);
    if (this.deepest > LIMITS.depth) this.tooDeep(start);
    if (this.size > LIMITS.values) {
      this.fail(TOO_LARGE, start, `aliases expand to more than ${LIMITS.values} values`, 'nest fewer aliases');
    }
    return { ...anchor.node, start, end };
  }

  private convertMap(yaml: YAML.YAMLMap.Parsed, depth: number): MapNode {
    const entries = new Map<string, Entry>();
    const merged: Node[] = [];
    for (const pair of yaml.items) {
      const key = this.convert(pair.key, yaml.range[0], depth + 1);
      const value = this.convert(pair.value, key.end, depth + 1);
      if (key.kind !== 'scalar' || key.text === '__proto__') {
        this.fail(YAML_SYNTAX, key.start, 'this cannot be a key', 'put quotes around text that begins with `{` or `[`');
      }
      const earlier = entries.get(key.text);
      if (key.text === '<<') merged.push(...(value.kind === 'list' ? value.items : [value]));
      else if (earlier) this.duplicate(key.text, { key, value }, earlier);
      else entries.set(key.text, { key, value });
    }
    for (const other of merged) {
      if (other.kind !== 'map') this.fail(YAML_SYNTAX, other.start, 'only a map can be merged', 'write `<<: *anchor`');
      for (const [name, entry] of other.entries) if (!entries.has(name)) entries.set(name, entry);
    }
    return { kind: 'map', entries, source: this.source, start: yaml.range[0], end: yaml.range[1] };
  }

  private syntaxError({ message, code, pos }: YAML.YAMLError): never {
    // What follows a colon in the library's messages quotes the file, which may hold a secret.
    const problem = message.replace(/: .*/s, '');
    for (const [pattern, help] of STRAYS) {
      const stray = pattern.exec(this.source.text);
      if (stray) this.fail(YAML_SYNTAX, stray.index + stray[0].length - 1, problem, help);
    }
    this.fail(YAML_SYNTAX, pos[0], problem, ADVICE[code] ?? 'check the quotes, brackets and indentation');
  }

  private duplicate(name: string, { key }: Entry, earlier: Entry): void {
    this.problems.push({
      rule: DUPLICATE_KEY,
      at: this.source.span(key.start, key.end),
      message: `\`${name}\` is given twice`,
      first: this.source.span(earlier.key.start),
      help: 'rename or remove one, or join the two',
    });
  }

  private tooDeep(offset: number): never {
    this.fail(TOO_LARGE, offset, `values are nested more than ${LIMITS.depth} deep`, 'look for an unclosed bracket');
  }

  private fail(rule: RuleInfo, offset: number, message: string, help: string): never {
    // A line that YAML cannot read may be a pasted key, and no schema has had the chance to say so.
    for (const { index, 0: text } of this.source.text.matchAll(/[A-Za-z0-9+/=]{32,}/g)) {
      this.source.hide(index, index + text.length);
    }
    throw new Unreadable({ rule, at: this.source.span(offset), message, help });
  }
}
