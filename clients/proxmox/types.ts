// What the Proxmox API answers, as far as siteform reads it.

/** A VM, container or template, as `/cluster/resources` lists it. */
export interface LiveGuest {
  readonly type: 'qemu' | 'lxc';
  readonly vmid: number;
  readonly node: string;
  /** Absent on a node that is down. */
  readonly name?: string;
  /** `running`, `stopped`, or `unknown` on a node that is down. */
  readonly status?: string;
  readonly template?: number;
  /** Joined by `;`. */
  readonly tags?: string;
  readonly pool?: string;
  readonly lock?: string;
  /** Present if HA knows it. */
  readonly hastate?: string;
}

/** A guest's options and devices. A device is a property string. */
export type GuestConfig = Readonly<Record<string, string | number | undefined>>;

export type GuestRef = Pick<LiveGuest, 'type' | 'node' | 'vmid'>;

export interface LiveNode {
  readonly node: string;
  readonly status: 'online' | 'offline' | 'unknown';
  readonly maxcpu?: number;
  /** In bytes. */
  readonly maxmem?: number;
}

/** A storage as one node sees it. Sizes are in bytes. */
export interface LiveStorage {
  readonly storage: string;
  readonly type: string;
  /** Joined by commas. */
  readonly content: string;
  readonly enabled?: number;
  readonly active?: number;
  readonly shared?: number;
  readonly total?: number;
  readonly avail?: number;
}

/** One function of a PCI device, with its ids spelt as in a mapping. */
export interface PciFunction {
  readonly path: string;
  readonly id: string;
  readonly subsystemId?: string;
  /** Absent without an IOMMU. */
  readonly iommuGroup?: number;
  /** The first two hex digits of its class: `03` for graphics, `06` for a bridge. */
  readonly kind: string;
  readonly name?: string;
  readonly mdev: boolean;
}

export interface LiveMapping {
  readonly id: string;
  /** A property string for each device. */
  readonly map: readonly string[];
  readonly description?: string;
  readonly mdev?: number;
  readonly 'live-migration-capable'?: number;
}

export interface LivePool {
  readonly poolid: string;
  readonly comment?: string;
}

export interface LiveBackupJob {
  readonly id: string;
  readonly enabled?: number;
  readonly schedule?: string;
  readonly storage?: string;
  readonly mode?: string;
  /** It has one of these three. The lists are joined by commas. */
  readonly vmid?: string;
  readonly pool?: string;
  readonly all?: number;
  readonly exclude?: string;
  /** Limits it to the guests of one node. */
  readonly node?: string;
  readonly script?: string;
  readonly tmpdir?: string;
  readonly dumpdir?: string;
  readonly fleecing?: unknown;
  readonly 'exclude-path'?: unknown;
  readonly 'notes-template'?: string;
  readonly 'prune-backups'?: string | Readonly<Record<string, string | number>>;
}

export interface LiveSnapshot {
  readonly name: string;
  readonly description?: string;
  /** In seconds since 1970. */
  readonly snaptime: number;
}

/** A storage as the cluster defines it. The other keys are those of its type. */
export type StorageEntry = Readonly<Record<string, string | number | undefined>> & {
  readonly storage: string;
  readonly type: string;
};
