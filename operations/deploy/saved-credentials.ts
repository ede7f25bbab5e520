// The kubeconfig and talosconfig files that `up` keeps in the user's home folder.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Site } from '../../config/model';

const FOLDERS = { kubeconfig: '.kube', talosconfig: '.talos' } as const;

/** The first line of a file that `up` wrote. Two sites may each have a cluster called `home`. */
function signature(site: Site): string {
  return `# Written by siteform for the site in ${JSON.stringify(site.dir)}\n`;
}

function isOurs(file: string, site: Site): boolean {
  return readFileSync(file, 'utf8').startsWith(signature(site));
}

/** Says what it did. A file that this site did not write is left alone. */
export function saveCredentials(site: Site, kind: keyof typeof FOLDERS, cluster: string, text: string): string {
  const file = join(homedir(), FOLDERS[kind], `${cluster}.yaml`);
  if (existsSync(file) && !isOurs(file, site)) {
    return `Left ${file} alone, as this site did not write it. \`siteform ${kind} ${site.name} ${cluster}\` prints the new one.`;
  }
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const draft = `${file}.${process.pid}`;
  writeFileSync(draft, signature(site) + text, { mode: 0o600 });
  renameSync(draft, file);
  return `Saved ${file}`;
}

/** Returns the files that it removed, which include those of clusters that the site no longer has. */
export function removeCredentials(site: Site): string[] {
  const files = Object.values(FOLDERS)
    .map((folder) => join(homedir(), folder))
    .filter((dir) => existsSync(dir))
    .flatMap((dir) =>
      readdirSync(dir, { withFileTypes: true })
        .filter((entry) => entry.isFile() && entry.name.endsWith('.yaml'))
        .map(({ name }) => join(dir, name)),
    )
    .filter((file) => isOurs(file, site));
  for (const file of files) rmSync(file);
  return files;
}
