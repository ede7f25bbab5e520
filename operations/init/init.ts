import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { parse } from 'yaml';
import { SITE_FILES } from '../../config/format/files';
import { SiteformError } from '../../lib/errors';
import { packageRoot } from '../../lib/package-root';
import { oneOf } from '../../lib/wording';
import { schemaFile, schemaFiles } from '../reference/json-schema';

export type Files = Record<string, string>;

export interface Scaffolded {
  readonly written: readonly string[];
  /** Files that were there already, and are as they were. */
  readonly kept: readonly string[];
  readonly warnings: readonly string[];
}

const IGNORED = ['node_modules/', 'cdktf.out/', '.env', 'terraform.tfstate*', '.terraform.tfstate*', '.known_hosts.*'];
/** What a deploy leaves in a site's folder, which is no part of an example. */
const LEFTOVER = /(^|\/)(\.|terraform\.tfstate|known_hosts)/;

const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

/** Starts a repository in `dir` from an example, or completes one. */
export function init(dir: string, example: string): Scaffolded {
  const examples = readdirSync(join(packageRoot, 'sites'));
  if (!examples.includes(example))
    throw new SiteformError(`there is no example \`${example}\`: choose ${oneOf(examples)}`, 2);
  return scaffold(dir, exampleFiles(example, dir));
}

/** Writes a site's files, and all that a repository needs. It overwrites nothing but the editor schemas, which are siteform's. */
export function scaffold(dir: string, site: Files): Scaffolded {
  const files: Files = {
    ...site,
    ...filesIn('templates', '.github', '.forgejo'),
    'package.json': json({ private: true, dependencies: { siteform: ownSource(dir) } }),
    'cdktf.json': json({
      language: 'typescript',
      app: 'npx --no siteform synth',
      projectId: 'siteform',
      sendCrashReports: false,
    }),
    '.vscode/settings.json': json({
      'yaml.schemas': Object.fromEntries(
        Object.keys(SITE_FILES).map((stem) => [
          `./${schemaFile(stem)}`,
          [`sites/*/${stem}.yaml`, `sites/*/${stem}.yml`],
        ]),
      ),
    }),
  };
  const kept = Object.keys(files).filter((file) => existsSync(join(dir, file)));
  const fresh: Files = {
    ...Object.fromEntries(Object.entries(files).filter(([file]) => !kept.includes(file))),
    ...schemaFiles(),
    ...completedGitignore(dir),
  };
  writeFiles(dir, fresh);
  return { written: Object.keys(fresh).sort(), kept, warnings: sourceWarnings(dir) };
}

/** With those of the example that it extends. Files added to a site of the user's own would change it. */
function exampleFiles(example: string, dir: string): Files {
  if (existsSync(join(dir, 'sites', example))) return {};
  const own = filesIn(join('sites', example));
  const base: string | undefined = parse(own['site.yaml'] ?? '')?.extends;
  const kept = Object.entries(own).filter(([file]) => !LEFTOVER.test(file));
  return {
    ...(base && exampleFiles(basename(base), dir)),
    ...Object.fromEntries(kept.map(([file, text]) => [`sites/${example}/${file}`, text])),
  };
}

/** The files under one of the package's folders, or under some of its subfolders, by their path from it. */
function filesIn(folder: string, ...only: string[]): Files {
  const root = join(packageRoot, folder);
  const files = readdirSync(root, { recursive: true, encoding: 'utf8' })
    .filter((file) => statSync(join(root, file)).isFile())
    .filter((file) => only.length === 0 || only.some((subfolder) => file.startsWith(subfolder)));
  return Object.fromEntries(files.map((file) => [file, readFileSync(join(root, file), 'utf8')]));
}

/** State and `.env` hold secrets, so an existing `.gitignore` is added to. */
function completedGitignore(dir: string): Files {
  const file = join(dir, '.gitignore');
  const text = existsSync(file) ? readFileSync(file, 'utf8') : '';
  const missing = IGNORED.filter((line) => !text.split(/\r?\n/).includes(line));
  return missing.length > 0 ? { '.gitignore': [text.trimEnd() || [], missing, ''].flat().join('\n') } : {};
}

/** This very copy. A version number would have npm look for a package of that name, which need not be this one. */
function ownSource(dir: string): string {
  return `file:${relative(resolve(dir), packageRoot)}`;
}

function sourceWarnings(dir: string): string[] {
  const [, path] = /"siteform"\s*:\s*"file:([^"]*)"/.exec(readFileSync(join(dir, 'package.json'), 'utf8')) ?? [];
  if (path === undefined || relative(dir, resolve(dir, path)).split(sep)[0] !== '..') return [];
  return [
    `package.json takes siteform from ${path}, outside this repository, where no workflow or other checkout finds it. ` +
      'Install it from its Git URL, or commit the file that `npm pack` makes and install that',
  ];
}

export function writeFiles(dir: string, files: Files): void {
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, file)), { recursive: true });
    writeFileSync(join(dir, file), text);
  }
}
