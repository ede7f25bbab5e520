// Writes the lists of names that `check` holds patches, extensions and cloud-init settings against.
// Usage: node scripts/names.mjs TALOS EXTENSIONS CLOUD_INIT, each a Git clone with its tags, of siderolabs/talos,
// siderolabs/extensions and canonical/cloud-init.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { parse } from 'yaml';

const OLDEST_MINOR = 9;
const TYPES = 'pkg/machinery/config/types';

/** @type {(clone: string, ...args: string[]) => string} */
const git = (clone, ...args) => execFileSync('git', ['-C', clone, ...args], { encoding: 'utf8', maxBuffer: 2 ** 26 });

/**
 * The last release of each minor, oldest first.
 * @param {string} clone
 */
function releases(clone) {
  const tags = git(clone, 'tag', '--sort=version:refname').match(/^v1\.\d+\.\d+$/gm) ?? [];
  return [...new Map(tags.map((tag) => [Number(tag.split('.')[1]), tag]))].filter(([minor]) => minor >= OLDEST_MINOR);
}

/** Names in groups, each with the first minor that has it. */
class Names {
  /** @type {Map<string, Map<string, number>>} */
  groups = new Map();

  /** @type {(group: string, name: string, minor: number) => void} */
  add(group, name, minor) {
    const names = this.groups.get(group) ?? new Map();
    this.groups.set(group, names.set(name, names.get(name) ?? minor));
  }

  toJSON() {
    const lines = [...this.groups].map(([group, names]) => {
      // The keys that came with their parent need no mark.
      const oldest = Math.min(...names.values());
      return [
        group,
        [...names]
          .map(([name, minor]) => (minor > oldest ? `${name}@${minor}` : name))
          .sort()
          .join(' '),
      ];
    });
    return Object.fromEntries(lines.sort());
  }
}

/**
 * The Go source has the keys that Talos takes. Its JSON Schema leaves out the deprecated ones, and some kinds.
 * @type {(clone: string, tag: string, add: (path: string, key: string) => void) => void}
 */
function readKeys(clone, tag, add) {
  /** @type {Map<string, string>} */
  const sources = new Map();
  /** @type {(folder: string) => string} */
  const sourceOf = (folder) => {
    const files = [`:(glob)${TYPES}/${folder}/*.go`, ':!*_test.go'];
    if (!sources.has(folder)) sources.set(folder, git(clone, 'grep', '-hvE', '^\\s*//', tag, '--', ...files));
    return sources.get(folder) ?? '';
  };

  /**
   * A list's items have the list's path, and a map's values have `*` for their key. A type of another package has no keys here.
   * @type {(folder: string, type: string, path: string) => void}
   */
  const walk = (folder, type, path) => {
    const [, container, inner = ''] = /^(\*|\[\]|map\[\w+\])(.+)/.exec(type) ?? [];
    if (container) return walk(folder, inner, container.startsWith('map') ? `${path}.*` : path);
    if (type === 'meta.Meta') return ['apiVersion', 'kind'].forEach((key) => add(path, key));
    const declaration = new RegExp(`^type ${type} (?:struct \\{(?: *//.*)?\\n([^]*?)^\\}|(?:= )?(\\S+)$)`, 'm');
    const [, fields = '', alias] = declaration.exec(sourceOf(folder)) ?? [];
    if (alias) return walk(folder, alias, path);
    for (const [, field = '', key] of fields.matchAll(/(\S+) +`.*?yaml:"([^,"]*)/g)) {
      if (key) add(path, key);
      walk(folder, field, key ? `${path}.${key}` : path);
    }
  };

  const files = git(clone, 'grep', '-lF', 'registry.Register(', tag, '--', TYPES).trim().split('\n');
  for (const folder of new Set(files.map((file) => posix.relative(`${tag}:${TYPES}`, posix.dirname(file))))) {
    const source = sourceOf(folder);
    for (const [, constant, type = ''] of source.matchAll(/registry\.Register\("?(\w+)[^]*?return &(\w+)\{/g)) {
      const kind = new RegExp(`\\b${constant} += "(\\w+)"`).exec(source)?.[1] ?? 'v1alpha1';
      add('', kind);
      walk(folder, type, kind);
    }
  }
}

/** @type {(file: string, lists: [name: string, comment: string, value: unknown][]) => Promise<void>} */
async function write(file, lists) {
  const path = join(import.meta.dirname, '..', file);
  const parts = lists.map(
    ([name, comment, value]) => `/** ${comment} */\nexport const ${name} = ${JSON.stringify(value, null, 1)};\n`,
  );
  const text = ['// Written by scripts/names.mjs.\n', ...parts].join('\n');
  writeFileSync(path, await format(text, { ...(await resolveConfig(path)), filepath: path }));
}

const [talos, extensions, cloudInit] = process.argv.slice(2);
if (!talos || !extensions || !cloudInit) throw new Error('usage: node scripts/names.mjs TALOS EXTENSIONS CLOUD_INIT');

const keys = new Names();
for (const [minor, tag] of releases(talos)) readKeys(talos, tag, (path, key) => keys.add(path, key, minor));
const official = new Names();
for (const [minor, tag] of releases(extensions)) {
  const { targets, additionalTargets } = parse(
    git(extensions, 'show', `${tag}:.kres.yaml`).split(/^---$/m)[1] ?? '',
  ).spec;
  for (const name of [targets, Object.values(additionalTargets ?? {})].flat(2)) official.add('siderolabs', name, minor);
}
await write('config/talos/listed-names.ts', [
  ['RELEASES', 'The releases that were read.', releases(talos).map(([, tag]) => tag)],
  ['EXTENSIONS', 'The official extensions. `name@12` came with Talos 1.12.', official],
  [
    'KEYS',
    'The keys at each path of a configuration, in the same form. A path begins with its kind of document.',
    keys,
  ],
]);

const schema = JSON.parse(git(cloudInit, 'show', 'HEAD:cloudinit/config/schemas/schema-cloud-config-v1.json'));
await write('config/cloud-init/listed-names.ts', [
  ['KEYS', 'The keys at the top of a cloud-config.', Object.keys(schema.properties).sort().join(' ')],
]);
