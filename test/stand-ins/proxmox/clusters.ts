import type { ClusterDescription, NodeDescription, PciDevice } from './description';

/** Clusters that fit the example sites, with their hosts already prepared. */

const DEBIAN = 'local:vztmpl/debian-13-standard_13.1-2_amd64.tar.zst';
const HOST_BRIDGE: PciDevice = {
  path: '0000:00:00.0',
  id: '1022:1480',
  subsystemId: '1022:1480',
  iommuGroup: 0,
  class: '0x060000',
};

/** A graphics card and its audio function. */
export function gpu(path: string, id: string, subsystemId: string, iommuGroup: number, name?: string): PciDevice[] {
  return [
    { path: `${path}.0`, id, subsystemId, iommuGroup, name },
    {
      path: `${path}.1`,
      id: '10de:0fbb',
      subsystemId,
      iommuGroup,
      class: '0x040300',
      name: 'High Definition Audio Controller',
    },
  ];
}

const m4000 = gpu('0000:02:00', '10de:13f1', '10de:1153', 31, 'GM204GL [Quadro M4000]');
const p2000 = gpu('0000:03:00', '10de:1c30', '10de:11b3', 32, 'GP106GL [Quadro P2000]');
const x550 = { id: '8086:1563', subsystemId: '8086:0001', class: '0x020000', name: 'Ethernet Controller X550' };

const minimal: ClusterDescription = {
  nodes: {
    pve: {
      address: '192.168.1.2',
      pci: [HOST_BRIDGE, ...gpu('0000:01:00', '10de:2504', '1458:4074', 14, 'GA106 [GeForce RTX 3060]')],
    },
  },
  storages: { 'local-lvm': { type: 'lvmthin' } },
  files: [DEBIAN],
  templates: { 9000: { node: 'pve', storage: 'local-lvm' } },
  anySnippet: true,
};

const homelab: ClusterDescription = {
  nodes: {
    attic: {
      address: '192.168.1.2',
      threads: 4,
      memoryMb: 16384,
      bridges: ['vmbr0', 'vmbr_wan'],
      pci: [HOST_BRIDGE, { ...x550, path: '0000:01:00.0', iommuGroup: 9 }],
    },
    cellar: {
      address: '192.168.1.3',
      threads: 24,
      memoryMb: 131072,
      pci: [
        HOST_BRIDGE,
        {
          path: '0000:05:00.0',
          id: '1000:0072',
          subsystemId: '1028:1f1c',
          iommuGroup: 18,
          class: '0x010700',
          name: 'SAS2008',
        },
        { ...x550, path: '0000:06:00.0', iommuGroup: 19 },
        ...gpu('0000:0a:00', '10de:1e84', '1462:c726', 25, 'TU104 [GeForce RTX 2070 SUPER]'),
      ],
      usb: ['10c4:ea60'],
      paths: ['/dev/disk/by-id/ata-EXAMPLE_SSD_0001', '/dev/dri/renderD128', '/tank/media'],
    },
  },
  storages: { 'local-lvm': { type: 'lvmthin' } },
  files: [DEBIAN, 'local:iso/router.iso', 'local:iso/nas.iso', 'local:iso/windows-11.iso'],
  leases: { 201: '10.0.10.101' },
  anySnippet: true,
};

const gpuLab: ClusterDescription = {
  nodes: {
    pve41: { address: '10.0.10.41', pci: [HOST_BRIDGE, ...m4000] },
    pve42: { address: '10.0.10.42', pci: [HOST_BRIDGE, ...m4000, ...p2000] },
    pve44: { address: '10.0.10.44', pci: [HOST_BRIDGE, ...m4000, ...p2000] },
  },
  storages: { 'local-zfs': { type: 'zfspool', sizeGb: 900 } },
  files: [DEBIAN],
  templates: {
    9041: { node: 'pve41', storage: 'local-zfs' },
    9042: { node: 'pve42', storage: 'local-zfs' },
    9044: { node: 'pve44', storage: 'local-zfs' },
  },
  anySnippet: true,
};

const k3sHa: ClusterDescription = {
  nodes: {
    pve1: { address: '192.168.100.10', threads: 16, memoryMb: 32768, bridges: ['vmbr0', 'k3s'] },
    pve2: { address: '192.168.100.20', threads: 8, memoryMb: 32768, bridges: ['vmbr0', 'k3s'] },
    pve3: { address: '192.168.100.30', threads: 4, memoryMb: 8192, bridges: ['vmbr0', 'k3s'] },
  },
  storages: { 'local-lvm': { type: 'lvmthin', sizeGb: 140 }, linstor_storage: { type: 'drbd', sizeGb: 400 } },
  anySnippet: true,
};

const proxmoxTalos: ClusterDescription = {
  nodes: { pve: { address: '192.168.8.10' } },
  storages: { Images: { type: 'dir', content: ['iso', 'import'] }, nvme1: { type: 'lvmthin' } },
};

export const clusters = { minimal, homelab, gpuLab, k3sHa, proxmoxTalos };

/** What the installer leaves, on ext4 or ZFS: its two storages, and a `vmbr0` that is not VLAN-aware. One node stands alone. */
export function freshlyInstalled(
  nodes: Record<string, string | NodeDescription>,
  { disks = 'lvm', ...more }: Partial<ClusterDescription> & { disks?: 'lvm' | 'zfs' } = {},
): ClusterDescription {
  const described = Object.entries(nodes).map(([name, node]) => [
    name,
    { vlanAware: false, ...(typeof node === 'string' ? { address: node } : node) },
  ]);
  const content = ['iso', 'vztmpl', 'backup', ...(more.version === 8 ? [] : ['import'])];
  const guests: ClusterDescription['storages'] =
    disks === 'zfs'
      ? { 'local-zfs': { type: 'zfspool', sizeGb: 900, options: { sparse: '1' } } }
      : { 'local-lvm': { type: 'lvmthin' } };
  const storages: ClusterDescription['storages'] = { local: { type: 'dir', content }, ...guests, ...more.storages };
  return { ...more, nodes: Object.fromEntries(described), storages };
}

/** For the sites `office` and `two-hosts`. */
export const fresh = {
  office: freshlyInstalled({ ash: '10.20.0.11', elm: '10.20.0.12', oak: '10.20.0.13' }, { disks: 'zfs' }),
  edge: freshlyInstalled({ edge: '192.168.5.2' }),
  store: freshlyInstalled({ store: '192.168.5.3' }),
};

/** The same cluster before any step has run: Proxmox's own content types, and no container template or LINSTOR. */
export function unprepared(cluster: ClusterDescription): ClusterDescription {
  const storages = Object.entries(cluster.storages ?? {}).filter(([, { type }]) => type !== 'drbd');
  return {
    ...cluster,
    storages: { local: { type: 'dir', content: ['iso', 'vztmpl', 'backup'] }, ...Object.fromEntries(storages) },
    files: cluster.files?.filter((volid) => !volid.includes(':vztmpl/')),
    anySnippet: false,
  };
}
