// What can be told of a SOPS file without its key: it encrypts the values, and leaves their names.
import type { Problem } from '../diagnostics/rule';
import { parseYaml } from '../yaml/parse';
import type { Source, Span } from '../yaml/source';
import { isNull, Place } from '../yaml/tree';

export interface SopsFile {
  /** From the site's folder. */
  readonly path: string;
  readonly at: Span;
  /** Where it stops being YAML. */
  readonly damage?: Span;
  readonly isEncrypted: boolean;
  /** All but the metadata of SOPS. */
  readonly entries: ReadonlyMap<string, Place>;
  /** The values that anyone can read, although the metadata does not say that some are to stay so. */
  readonly exposed: readonly Place[];
}

const PARTLY = [
  'encrypted_regex',
  'encrypted_suffix',
  'unencrypted_regex',
  'encrypted_comment_regex',
  'unencrypted_comment_regex',
];

export function readSopsFile(path: string, source: Source): SopsFile {
  const problems: Problem[] = [];
  const tree = parseYaml(source, problems);
  const root = tree && problems.length === 0 ? new Place(source, tree) : undefined;
  const entries = new Map(root?.entries.filter(([name]) => name !== 'sops'));

  const plain = [...entries.values()].flatMap(scalarsIn).filter((at) => !/^(ENC\[|$)/.test(at.textAt() ?? ''));
  for (const { start, end } of plain) source.hide(start, end);
  if (entries.size === 0) source.hide(0, source.text.length);
  const suffix = root?.textAt('sops', 'unencrypted_suffix');
  const isMeant = ({ path }: Place): boolean =>
    PARTLY.some((key) => root?.has('sops', key)) || path.some((step) => suffix && String(step).endsWith(suffix));
  return {
    path,
    at: source.span(0),
    damage: problems[0]?.at,
    isEncrypted: root?.has('sops', 'mac') ?? false,
    entries,
    exposed: plain.filter((at) => !isMeant(at)),
  };
}

function scalarsIn(at: Place): Place[] {
  if (at.node.kind === 'scalar') return isNull(at.node) ? [] : [at];
  return [...at.items, ...at.entries.map(([, value]) => value)].flatMap(scalarsIn);
}
