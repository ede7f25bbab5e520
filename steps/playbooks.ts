import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { digest } from '../lib/digest';
import { packageRoot } from '../lib/package-root';
import type { Step } from './step';

export const ANSIBLE_DIR = join(packageRoot, 'ansible');

/** What Python, editors and readers leave in a role, and npm may or may not pack. */
const NOT_RUN = /(^|\/)(\.|__pycache__\/|README\.md$)|~$/;

/** A role by its path, and the `tasks_from` that follows it at once. */
const ROLE = /(?:\.\.\/roles|role_path }}\/\.\.)\/(\w+)["']?(?:,?\s+tasks_from: (\w+))?/g;

/** The text of every playbook and role, by its path from `ansible/`. */
export function ansibleFiles(dir: string = ANSIBLE_DIR): Map<string, string> {
  const paths = ['playbooks', 'roles'].flatMap((folder) => filesUnder(dir, folder));
  return new Map(paths.map((path) => [path, readFileSync(join(dir, path), 'utf8')]));
}

/** Works out which of those files a run of each playbook uses. */
export class Playbooks {
  constructor(private readonly files: ReadonlyMap<string, string> = ansibleFiles()) {}

  /** Changes when code that the step uses does, and only then. */
  digestOf({ playbook, copiesRoles }: Pick<Step, 'playbook' | 'copiesRoles'>): string {
    const paths = [...this.usedBy(playbook), ...(copiesRoles ? this.under('roles') : [])];
    return digest(Object.fromEntries(paths.map((path) => [path, this.files.get(path)])));
  }

  /** The playbook, and each file that it names, at any depth and under any condition. */
  usedBy(playbook: string): string[] {
    const used = new Set([`playbooks/${playbook}`]);
    for (const path of used) for (const other of this.namedIn(path)) used.add(other);
    return [...used].sort();
  }

  private namedIn(path: string): string[] {
    const text = this.files.get(path);
    if (text === undefined) throw new Error(`There is no ansible/${path}.`);
    const code = text.replace(/^[ \t]*#.*/gm, '');
    const all = (pattern: RegExp): string[] => [...code.matchAll(pattern)].map(([, name = '']) => name);
    const [, role = '', folder] = path.split('/');

    if (path.endsWith('.py')) return this.plugins('module_utils', all(/ansible\.module_utils\.(\w+)/g));
    if (folder === 'meta') {
      const dependencies = all(/^dependencies: \[(.*)\]/gm).flatMap((list) => list.match(/\w+/g) ?? []);
      return dependencies.flatMap((other) => this.entry(other));
    }
    const hasTasks = folder === undefined || folder === 'tasks' || folder === 'handlers';
    const words = new Set(all(/([\w.-]+)/g));
    return [
      ...all(/import_playbook: ([\w.-]+)/g).map((name) => `playbooks/${name}`),
      ...[...code.matchAll(ROLE)].flatMap(([, other = '', tasks]) => this.entry(other, tasks)),
      ...this.plugins('library', hasTasks ? all(/^[ -]*(\w+):/gm) : []),
      ...this.filters(words),
      ...['tasks', 'templates', 'files']
        .flatMap((own) => this.under(`roles/${role}/${own}`))
        .filter((other) => words.has(posix.basename(other))),
    ];
  }

  /** What Ansible loads of a role unasked. It checks the variables only on the way to `main`. */
  private entry(role: string, tasks = 'main'): string[] {
    const main = ['meta', 'defaults', 'vars', 'handlers'].map((folder) => `${folder}/main.yml`);
    return [...main, `tasks/${tasks}.yml`, ...(tasks === 'main' ? ['meta/argument_specs.yml'] : [])]
      .map((file) => `roles/${role}/${file}`)
      .filter((path) => this.files.has(path));
  }

  /** Ansible keeps one list of these for all roles. */
  private plugins(folder: 'library' | 'module_utils', names: readonly string[]): string[] {
    return this.under('roles').filter(
      (path) => path.includes(`/${folder}/`) && names.includes(posix.basename(path, '.py')),
    );
  }

  /** A filter is a function whose name begins with its role's. */
  private filters(words: ReadonlySet<string>): string[] {
    return this.under('roles').filter((path) => {
      if (!path.includes('/filter_plugins/')) return false;
      const names = this.files.get(path)?.match(new RegExp(`(?<=^def )${path.split('/')[1]}_\\w+`, 'gm'));
      return names?.some((name) => words.has(name));
    });
  }

  private under(folder: string): string[] {
    return [...this.files.keys()].filter((path) => path.startsWith(`${folder}/`));
  }
}

/** A file, or the files in a folder at any depth. */
export function filesUnder(dir: string, path: string): string[] {
  if (NOT_RUN.test(path)) return [];
  if (!statSync(join(dir, path)).isDirectory()) return [path];
  return readdirSync(join(dir, path)).flatMap((name) => filesUnder(dir, posix.join(path, name)));
}
