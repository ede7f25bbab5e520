import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const NODES = 10;

/**
 * A site of so many guests, every second one a VM, as a person would write it.
 * @param {string} sitesDir
 * @param {number} count
 * @returns {string} The site's name.
 */
export function generateSite(sitesDir, count) {
  const numbers = (/** @type {number} */ length) => Array.from({ length }, (_, index) => index);
  const guest = (/** @type {number} */ n) =>
    `  guest-${n}: { node: pve${n % NODES}, vmid: ${1000 + n}, memory_mb: ${1024 + (n % 7) * 512}, ip: ${addressOf(n)} }`;
  const lines = [
    'cluster:',
    '  gateway: 10.0.0.1',
    '  lxc_template: local:vztmpl/debian.tar.zst',
    `  templates: { ${numbers(NODES)
      .map((n) => `pve${n}: ${100 + n}`)
      .join(', ')} }`,
    'defaults:',
    '  vms: { storage: fast, cores: 4, disk_gb: 32 }',
    '  containers: { storage: fast, cores: 2, disk_gb: 8 }',
    'vms:',
    ...numbers(count)
      .filter((n) => n % 2 === 0)
      .map(guest),
    'containers:',
    ...numbers(count)
      .filter((n) => n % 2 === 1)
      .map(guest),
  ];
  const name = `guests-${count}`;
  mkdirSync(join(sitesDir, name), { recursive: true });
  writeFileSync(join(sitesDir, name, 'proxmox.yaml'), `${lines.join('\n')}\n`);
  return name;
}

/**
 * @param {number} n
 * @returns {string}
 */
export function addressOf(n) {
  return `10.0.${1 + Math.floor(n / 200)}.${1 + (n % 200)}/16`;
}
