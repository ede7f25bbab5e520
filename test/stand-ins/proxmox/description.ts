/** How a test describes a cluster. Everything but the nodes has a default. */
export interface ClusterDescription {
  /** @default 9 */
  version?: 8 | 9;
  /** Of version 9. @default 1 */
  minor?: number;
  nodes: Record<string, NodeDescription>;
  /** Added to `local`, a directory that takes ISOs, container templates, images to import and snippets. */
  storages?: Record<string, StorageDescription>;
  /** Files on every node that has their storage, such as `local:iso/router.iso`. */
  files?: string[];
  /** VM templates by VMID. Each has a 3 GiB `scsi0`, a cloud-init drive, a NIC and the guest agent. */
  templates?: Record<number, { node: string; storage: string; name?: string; config?: Record<string, string> }>;
  /** What DHCP gives a guest, by VMID. @default - the first node's /24, ending in 100 + VMID % 100 */
  leases?: Record<number, string>;
  /** Take any snippet as present and as installing the agent, for tests that leave the hosts' step out. */
  anySnippet?: boolean;
  /** Copying a disk takes most of a second, and a second copy onto the same storage then fails on its lock. */
  exclusiveClones?: boolean;
}

export interface NodeDescription {
  address: string;
  /** @default 16 */
  threads?: number;
  /** @default 65536 */
  memoryMb?: number;
  /** @default ['vmbr0'] */
  bridges?: string[];
  /** The physical ports. The first bridge has the first, and the node's address in a /24. @default ['eno1', 'eno2'] */
  ports?: string[];
  /** Whether `bridges` are. @default true */
  vlanAware?: boolean;
  /** More interfaces, or others in place of those above, as the API takes them: `{ bond0: { type: 'bond', slaves } }`. */
  interfaces?: Record<string, Record<string, string>>;
  /** ZFS pools and datasets, such as `tank/guests`, besides those of the described storages. */
  zfsPools?: string[];
  /** The same for LVM's thin pools, as `group/pool`. */
  thinPools?: string[];
  /** One entry for each function. */
  pci?: PciDevice[];
  /** `vendor:product` of each USB device. */
  usb?: string[];
  /** The disks, devices and folders that guests may be given. */
  paths?: string[];
}

export interface PciDevice {
  /** With its function: `0000:01:00.0`. */
  path: string;
  id: string;
  subsystemId?: string;
  /** -1 without an IOMMU. */
  iommuGroup: number;
  /** @default '0x030000', a graphics card */
  class?: string;
  name?: string;
  mdev?: boolean;
}

export interface StorageDescription {
  type: 'dir' | 'nfs' | 'cifs' | 'cephfs' | 'lvm' | 'lvmthin' | 'zfspool' | 'rbd' | 'drbd' | 'pbs';
  /** @default - images and rootdir */
  content?: string[];
  /** @default - all */
  nodes?: string[];
  /** @default 2000 */
  sizeGb?: number;
  /** More of its entry in storage.cfg, such as `server`. */
  options?: Record<string, string>;
}
