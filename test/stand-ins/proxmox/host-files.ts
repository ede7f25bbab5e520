import { existsSync, readdirSync, readFileSync } from 'node:fs';
import type { Node } from './cluster';
import { GiB, MiB } from './properties';
import type { Storage, Volume } from './storages';

/** The files that a real host, playing a node, has in a storage's folders. Other names there are not listed. */

const FOLDERS = [
  { content: 'snippets', folder: 'snippets', names: /^/ },
  { content: 'import', folder: 'import', names: /^[ \w.+=-]+\.(ova|ovf|qcow2|raw|vmdk)$/ },
  { content: 'iso', folder: 'template/iso', names: /\.(iso|img)$/i },
];

/** An image to import is a disk of 3 GiB, whatever the file holds. */
export function describeFile(content: string, name: string) {
  const ending = name.split('.').at(-1)!;
  const format = { iso: 'iso', vztmpl: ending === 'tar' ? 'tar' : `t${ending}`, snippets: 'snippet' }[content];
  return { content, format: format ?? ending, size: content === 'import' ? 3 * GiB : 300 * MiB };
}

export function filesOnHost({ name: node, root }: Node, { id, options }: Storage): Volume[] {
  if (!root || !options.path) return [];
  return FOLDERS.flatMap(({ content, folder, names }) => {
    const place = `${options.path}/${folder}`;
    const found = existsSync(root + place) ? readdirSync(root + place) : [];
    return found
      .filter((name) => names.test(name))
      .map((name) => {
        const path = `${place}/${name}`;
        const text = content === 'snippets' ? readFileSync(root + path, 'utf8') : undefined;
        const details = { ...describeFile(content, name), ...(text !== undefined && { text, size: text.length }) };
        return { volid: `${id}:${content}/${name}`, node, serial: 0, path, ...details };
      });
  });
}
