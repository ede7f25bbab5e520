import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { parse } from 'yaml';
import { packageRoot } from '../lib/package-root';

export const ANSIBLE_DIR = join(packageRoot, 'ansible');

interface RoleMeta {
  readonly dependencies?: readonly (string | { readonly role: string })[];
}

/** What Python, editors and readers leave in a role, and npm may or may not pack. */
const NOT_RUN = /(^|\/)(\.|__pycache__\/|README\.md$)|~$/;

/** The text of a playbook, and of each playbook and role that it draws in, by their paths from `ansible/`. */
export function filesOf(playbook: string, dir: string = ANSIBLE_DIR): Record<string, string> {
  const files: Record<string, string> = {};
  const parts = new Set([`playbooks/${playbook}`]);
  for (const part of parts) {
    for (const path of filesUnder(dir, part)) {
      const text = readFileSync(join(dir, path), 'utf8');
      files[path] = text;
      for (const other of drawnInBy(path, text)) parts.add(other);
    }
  }
  return files;
}

function drawnInBy(path: string, text: string): string[] {
  if (!path.endsWith('.yml')) return [];
  const all = (pattern: RegExp): string[] => [...text.matchAll(pattern)].map(([, name = '']) => name);
  const meta = path.endsWith('/meta/main.yml') ? (parse(text) as RoleMeta | null) : null;
  const roles = [
    ...all(/(?:\.\.\/roles|role_path }}\/\.\.)\/(\w+)/g),
    ...(meta?.dependencies ?? []).map((role) => posix.basename(typeof role === 'string' ? role : role.role)),
  ];
  return [
    ...roles.map((role) => `roles/${role}`),
    ...all(/import_playbook: ([\w.-]+)/g).map((name) => `playbooks/${name}`),
  ];
}

/** A file, or the files in a folder at any depth. */
export function filesUnder(dir: string, path: string): string[] {
  if (NOT_RUN.test(path)) return [];
  if (!statSync(join(dir, path)).isDirectory()) return [path];
  return readdirSync(join(dir, path)).flatMap((name) => filesUnder(dir, posix.join(path, name)));
}
