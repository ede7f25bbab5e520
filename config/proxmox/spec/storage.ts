export const CONTENT_TYPES = ['backup', 'images', 'import', 'iso', 'rootdir', 'snippets', 'vztmpl'] as const;
export type ContentType = (typeof CONTENT_TYPES)[number];

/** The types of storage that hold files. */
export const FILE_BASED = ['dir', 'btrfs', 'nfs', 'cifs', 'cephfs', 'glusterfs'];

/** What lies behind a storage. A pool must exist already. */
export type StorageTarget =
  | { readonly type: 'dir'; readonly path: string; readonly shared?: boolean }
  | { readonly type: 'nfs'; readonly server: string; readonly export: string; readonly options?: string }
  | {
      readonly type: 'cifs';
      readonly server: string;
      readonly share: string;
      readonly username: string;
      readonly password: string;
      readonly domain?: string;
      readonly subdirectory?: string;
      readonly options?: string;
    }
  | {
      readonly type: 'pbs';
      readonly server: string;
      readonly datastore: string;
      readonly username: string;
      readonly password: string;
      readonly namespace?: string;
      readonly fingerprint?: string;
      readonly encryptionKey?: string;
    }
  | { readonly type: 'zfspool'; readonly pool: string }
  | { readonly type: 'lvmthin'; readonly volumeGroup: string; readonly pool: string };

interface Creatable {
  readonly needs: readonly string[];
  readonly takes: readonly string[];
  readonly content: readonly ContentType[];
}

const VOLUMES = ['images', 'rootdir'] as const;

/** The types that siteform can add, each with its keys under `create`. */
export const CREATABLE: Readonly<Record<StorageTarget['type'], Creatable>> = {
  dir: { needs: ['path'], takes: [], content: CONTENT_TYPES },
  nfs: { needs: ['server', 'export'], takes: ['options'], content: CONTENT_TYPES },
  cifs: {
    needs: ['server', 'share', 'username', 'password'],
    takes: ['domain', 'subdirectory', 'options'],
    content: CONTENT_TYPES,
  },
  pbs: {
    needs: ['server', 'datastore', 'username', 'password'],
    takes: ['namespace', 'fingerprint', 'encryption_key'],
    content: ['backup'],
  },
  zfspool: { needs: ['pool'], takes: [], content: VOLUMES },
  lvmthin: { needs: ['volume_group', 'pool'], takes: [], content: VOLUMES },
};

export function creatable(type: string): Creatable | undefined {
  return (CREATABLE as Readonly<Record<string, Creatable>>)[type];
}
