import type { Proxmox as Model } from '../../../config/proxmox/model';
import { grantsFor } from '../../../steps/proxmox-privileges';
import type { Proxmox } from '../../stand-ins/proxmox';
import type { Project } from '../../support/terraform';

/** A token with what the step `pve-token` would grant, and no more. */
export function leastToken(pve: Proxmox, connection: Model) {
  const held: Record<string, string[]> = {};
  for (const { paths, privileges, version = pve.version } of grantsFor(connection)) {
    for (const path of version === pve.version ? paths : []) (held[path] ??= []).push(...privileges);
  }
  return pve.access.addToken(held);
}

/** As `proxmox-backup-client key create --kdf none` writes one. */
export function backupKey(byte: string) {
  const data = Buffer.alloc(32, byte, 'hex').toString('base64');
  const stamp = '2026-01-01T00:00:00+00:00';
  return JSON.stringify({
    kdf: null,
    created: stamp,
    modified: stamp,
    data,
    fingerprint: Array(32).fill(byte).join(':'),
  });
}

export async function reviewOf(project: Project, site: string, ...flags: string[]) {
  const { stdout, stderr } = await project.siteform(['plan', site, '--format', 'json', ...flags], { reject: false });
  if (!stdout) throw new Error(stderr);
  return JSON.parse(stdout);
}

export const SETTLED = { changes: [], refusals: [], warnings: [] };
