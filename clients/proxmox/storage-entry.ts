import type { StorageEntry } from './types';

/** Proxmox's keys for what lies behind a storage. */
const TARGET_KEYS = [
  'path',
  'server',
  'export',
  'share',
  'subdir',
  'datastore',
  'namespace',
  'pool',
  'vgname',
  'thinpool',
];

/** Proxmox's key for each of the site's and the provider's, where they differ. */
const SPELLINGS: Readonly<Record<string, string>> = {
  subdirectory: 'subdir',
  zfs_pool: 'pool',
  volume_group: 'vgname',
  thin_pool: 'thinpool',
};

/** What lies behind a storage, in words that are the same whether the site, the provider or Proxmox describes it. */
export function targetOf(type: string, values: Readonly<Record<string, unknown>>): string {
  const spelt = (key: string): string => (key === 'pool' && type === 'lvmthin' ? 'thinpool' : (SPELLINGS[key] ?? key));
  const byKey = new Map(Object.entries(values).map(([key, value]) => [spelt(key), value]));
  // Proxmox gives a share a mount point of its own.
  const keys = TARGET_KEYS.filter((key) => byKey.get(key) && (key !== 'path' || type === 'dir'));
  return [type, ...keys.map((key) => byKey.get(key))].join(' ');
}

/** Whether a key's text is that of the key that a backup server's storage has. Proxmox shows `1` for one without a fingerprint. */
export function isKeyOf(entry: StorageEntry, text: unknown, recorded: unknown): boolean {
  const shown = String(entry['encryption-key']);
  if (typeof text !== 'string') return false;
  return shown === '1' ? text.trim() === recorded : /"fingerprint"\s*:\s*"([^"]*)"/.exec(text)?.[1] === shown;
}
