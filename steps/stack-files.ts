import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { Site } from '../config/model';
import { packageRoot } from '../lib/package-root';
import { inventoryOf, knownHostsOf } from './inventory';
import { ANSIBLE_DIR, ansibleFiles, filesUnder } from './playbooks';
import { INVENTORY_DIR } from './runner/inventory';
import type { SavedManifest } from './runner/main';
import type { Manifest } from './runner/manifest';

/** What a provisioner runs, from the stack's folder. */
export const RUNNER = ['node', 'steps/main.js'];

export function writeInventory(stackDir: string, site: Site, manifest: Manifest): void {
  const knownHosts = `${INVENTORY_DIR}/${relative(stackDir, knownHostsOf(site))}`;
  writeFileSync(join(stackDir, 'inventory.json'), asJson(inventoryOf(site, { manifest, knownHosts })));
}

/** Copies the runner and the playbooks beside the stack, which then needs no path to where siteform lies. */
export function writeRunner(stackDir: string, site: Site, manifest: Manifest): void {
  const saved: SavedManifest = { manifest, knownHosts: relative(stackDir, knownHostsOf(site)) };
  const files = new Map([
    ['steps.json', asJson(saved)],
    ['main.js', readFileSync(join(packageRoot, 'dist/runner.js'), 'utf8')],
    // The user's own package.json may say otherwise.
    ['package.json', asJson({ type: 'commonjs' })],
    ['ansible/ansible.cfg', readFileSync(join(ANSIBLE_DIR, 'ansible.cfg'), 'utf8')],
  ]);
  for (const [path, text] of ansibleFiles()) files.set(`ansible/${path}`, text);
  mirror(join(stackDir, 'steps'), files);
}

/** Touches only what differs, since a deploy may be running from the folder. */
function mirror(dir: string, files: ReadonlyMap<string, string>): void {
  for (const [path, text] of files) {
    const file = join(dir, path);
    if (existsSync(file) && readFileSync(file, 'utf8') === text) continue;
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  for (const path of filesUnder(dir, 'ansible').filter((path) => !files.has(path))) rmSync(join(dir, path));
}

function asJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
