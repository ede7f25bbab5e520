// A site's files as trees, each laid over the same file of the sites that it extends.
import type { Problem } from '../diagnostics/rule';
import type { FileSpec } from '../format/file';
import { inherit, mapAt, mapIn, withKeys } from '../yaml/inherit';
import { noBreakSpacesIn, parseYaml } from '../yaml/parse';
import { isNull, type Node, Place } from '../yaml/tree';
import { BAD_EXTENDS, DUPLICATE_FILE, INVALID_VALUE, MISSING_FILE, UNKNOWN_FILE, UNREADABLE_FILE } from './rules';
import type { SiteFolder } from './site-folder';

/** The files of one folder, by their stem. One that cannot be read is undefined. */
type Layer = ReadonlyMap<string, Place | undefined>;

/** Keys of `site.yaml`. */
const NEVER_INHERITED = ['extends', 'state'];

export class Layers {
  /** The site's own first. */
  private readonly layers: Layer[] = [];
  private isBroken = false;
  private lacksBase = false;

  constructor(
    private readonly folder: SiteFolder,
    private readonly specs: Readonly<Record<string, FileSpec>>,
    private readonly problems: Problem[],
  ) {
    this.add('.', [folder.identify('.')]);
  }

  /** Whether every file that is meant to be part of the site was found and read. */
  get isComplete(): boolean {
    const isMisnamed = this.problems.some(({ rule }) => rule === UNKNOWN_FILE || rule === DUPLICATE_FILE);
    return !this.isBroken && !this.lacksBase && !isMisnamed;
  }

  /** Undefined if the site has no such file, or if a layer of it is unread. */
  merged(stem: string): Place | undefined {
    const files = this.layers.filter((layer) => layer.has(stem)).map((layer) => layer.get(stem));
    if (!files[0] || files.includes(undefined)) return undefined;
    // The layer above would hide it from the schema.
    const misshapen = files.find((file) => file && file.node.kind !== 'map' && !isNull(file.node));
    // Without its base, a file would seem to lack most of its keys.
    if (misshapen || this.lacksBase) return misshapen;
    const trees = files.flatMap((file) => file?.node ?? []);
    return new Place(
      files[0].source,
      trees.reduceRight((below, own) => inherit(below, own)),
    );
  }

  private add(path: string, passed: readonly (string | undefined)[]): void {
    const files = this.folder.list(Object.keys(this.specs), path);
    const layer = new Map([...files].map(([stem, file]) => [stem, this.read(file, this.specs[stem])]));
    const site = layer.get('site');
    const dropped = path === '.' ? ['extends'] : NEVER_INHERITED;
    const kept = site && withKeys(site.node, (key) => !dropped.includes(key));
    if (kept) layer.set('site', new Place(site.source, kept));
    this.layers.push(layer);

    const file = files.get('site');
    if (site?.has('extends')) this.follow(site.get('extends'), passed);
    // A mistake in site.yaml may hide its `extends`.
    else if (file && site?.node.kind !== 'map')
      this.lacksBase ||= /^extends:/m.test(this.folder.read(file)?.text ?? '');
  }

  private follow(at: Place, passed: readonly (string | undefined)[]): void {
    if (isNull(at.node)) return;
    const named = at.textAt();
    const path = at.source.pathTo(named ?? '');
    const base = named ? this.folder.identify(path) : undefined;
    const refuse = (message: string, help: string): void => {
      this.lacksBase = true;
      this.problems.push({ rule: BAD_EXTENDS, at, message, help });
    };
    const advice = "give one site's folder, from this one, such as `../shop`";
    if (!base) return refuse(named ? `there is no folder ${named}` : 'this is not a path', advice);
    if (passed.includes(base)) return refuse(`${named} leads in a circle`, 'remove one `extends` of the circle');
    this.add(path, [...passed, base]);
    if (this.layers.at(-1)?.size === 0 && !this.lacksBase) refuse(`${named} holds no site files`, advice);
  }

  private read(file: string, spec: FileSpec | undefined): Place | undefined {
    const root = this.parse(file, () =>
      this.folder.report(UNREADABLE_FILE, file, `${file} is a folder, or a link to nothing`, 'make it a file'),
    );
    if (!root) return undefined;
    const paths = spec?.included ?? [];
    const tree = paths.reduce((tree, path) => mapAt(tree, path, (value) => this.include(value, root)), root.node);
    return new Place(root.source, tree);
  }

  /** The content of the file that a value names. Any other value stays. */
  private include(value: Node, { source }: Place): Node {
    if (value.kind !== 'scalar' || isNull(value)) return value;
    const content = this.parse(source.pathTo(value.text), () => {
      const [message, help] = [
        `there is no file ${value.text}`,
        "give its path from this file's folder, or write a map",
      ];
      this.problems.push({ rule: MISSING_FILE, at: new Place(source, value), message, help });
    });
    if (content) this.problems.push(...noBreakSpacesIn(content.node, content.source));
    if (content?.node.kind === 'map') return content.node;
    if (content && !isNull(content.node)) {
      this.problems.push({
        rule: INVALID_VALUE,
        at: content,
        message: 'this is not a map',
        help: 'write keys and values',
      });
    }
    return mapIn(value);
  }

  private parse(file: string, reportAbsence: () => void): Place | undefined {
    const reported = this.problems.length;
    const source = this.folder.read(file);
    if (!source && this.problems.length === reported) reportAbsence();
    const root = source && parseYaml(source, this.problems);
    this.isBroken ||= !root;
    return root && new Place(source, root);
  }
}
