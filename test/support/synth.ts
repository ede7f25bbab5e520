import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Site } from '../../config/model';
import { stackFolder } from '../../config/state/stack-folder';
import { stackFile, synthesize } from '../../stacks/synth';

/** Where a site from `siteOf` is synthesized to. */
export const outDirOf = (site: Site) => join(site.dir, '../../cdktf.out');

/** The path of a file that `synth` writes into the stack's folder. */
export const writtenPath = (site: Site, file: string) => join(stackFolder(outDirOf(site), site.name), file);

/** Synthesizes a site from `siteOf` into its scratch project, and returns the stack's JSON. */
export function synth(site: Site) {
  const out = outDirOf(site);
  synthesize([{ name: site.name, site, diagnostics: [] }], out);
  return JSON.parse(readFileSync(stackFile(out, site.name), 'utf8'));
}

/** The text of the inventory that `synth` has written beside the stack. */
export function writtenInventory(site: Site) {
  return readFileSync(writtenPath(site, 'inventory.json'), 'utf8');
}

/** The text of each file that `synth` has made from the site, by its path. */
export function writtenFiles(site: Site) {
  const dir = stackFolder(outDirOf(site), site.name);
  const files = readdirSync(dir, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.json'));
  return Object.fromEntries(files.map((file) => [file, readFileSync(join(dir, file), 'utf8')]));
}
