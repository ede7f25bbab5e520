import type { Values } from '../../../../clients/engine/formats';
import { isKeyOf, targetOf } from '../../../../clients/proxmox/storage-entry';
import type { StorageEntry } from '../../../../clients/proxmox/types';
import { HARMLESS } from '../../../review/kind';
import { onEachConnection, type ProxmoxKind, type Search } from '../kind';

export const ENCRYPTION_KEY = "Proxmox's copy of its encryption key";

const KEYS: Readonly<Record<string, string>> = {
  zfs_pool: 'create.pool',
  thin_pool: 'create.pool',
  nodes: 'nodes',
  shared: 'shared',
};

/** Its data stays when it goes. It has no place for a mark, so it is known by its id together with what lies behind it. */
function storageKind(type: string, providerName = type): ProxmoxKind {
  const entryLike = async (values: Values, { list }: Search): Promise<StorageEntry | undefined> =>
    (await list('/storage'))?.find(
      (entry): entry is Record<string, string> & StorageEntry =>
        entry.storage === values.id && targetOf(`${entry.type}`, entry) === targetOf(type, values),
    );
  return {
    ...HARMLESS,
    type: `proxmox_storage_${providerName}`,
    label: 'storage',
    declaredIn: onEachConnection(({ storages }) => [...storages.values()].filter(({ create }) => create)),
    holds: ({ encryption_key: key }) => (key ? [{ name: ENCRYPTION_KEY }] : []),
    keysFor: (attribute) => [KEYS[attribute] ?? `create.${attribute}`],
    outline: (values) => targetOf(type, values),
    async find(planned, search) {
      const entry = search.isClaimed(String(planned.id)) ? await entryLike(planned, search) : undefined;
      if (!entry) return undefined;
      const { encryption_key: key } = planned;
      const hasKey = entry['encryption-key'] && isKeyOf(entry, key, undefined);
      return { id: planned.id, ...(type === 'pbs' && !hasKey && { encryption_key: null }) };
    },
    isGone: async (recorded, search) =>
      (await search.list('/storage')) !== undefined && !(await entryLike(recorded, search)),
  };
}

export const storages: readonly ProxmoxKind[] = [
  storageKind('dir', 'directory'),
  ...['nfs', 'cifs', 'pbs', 'zfspool', 'lvmthin'].map((type) => storageKind(type)),
];
