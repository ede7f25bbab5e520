import { camelKeys, type CamelKeys, type Declared, declared, indexByName, type Parsed } from '../../format/file';
import type { Ssh } from '../../machines/schema';
import type { PlatformContext } from '../../model';
import type { Generation } from '../../nvidia/cards';
import type { Place } from '../../yaml/tree';
import type { ProxmoxFile } from '../schema';
import type { STORAGE_TYPES } from '../schema/cluster';
import type { VmSettings } from '../schema/vm';
import type { Adoption } from '../spec/adoption';

export interface ProxmoxNode extends Declared {
  /** Where Ansible reaches it. A node without one gets no steps. */
  readonly address?: string;
  readonly threads?: number;
  readonly memoryMb?: number;
  readonly bridges?: readonly string[];
  readonly ssh: Ssh & { readonly user: string };
}

export interface Storage extends Declared {
  readonly type: (typeof STORAGE_TYPES)[number];
  readonly sizeGb?: number;
  /** Absent if every node has it. */
  readonly nodes?: readonly string[];
  readonly shared: boolean;
}

export type Network = CamelKeys<NonNullable<ProxmoxFile['networks']>[string]> & Declared;

export interface Image extends Declared {
  readonly url: string;
  readonly storage?: string;
  /** Its name on the storage. */
  readonly fileName: string;
  /** `<algorithm>:<digest>` */
  readonly checksum?: string;
}

export interface PciDevice {
  readonly at: Place;
  readonly node: string;
  readonly path: string;
  readonly id: string;
  readonly subsystemId: string;
  readonly iommuGroup: number;
}

export interface PciMapping extends Declared {
  readonly adopt?: Pick<Adoption, 'readOnly'>;
  readonly description?: string;
  readonly mdev: boolean;
  readonly generation?: Generation;
  readonly vramMb?: number;
  readonly devices: readonly PciDevice[];
}

export interface UsbMapping extends Declared {
  readonly adopt?: Pick<Adoption, 'readOnly'>;
  readonly description?: string;
  readonly devices: readonly {
    readonly at: Place;
    readonly node: string;
    readonly id: string;
    readonly path?: string;
  }[];
}

/** Everything in `proxmox.yaml` but the guests. An empty `nodes` or `storages` means that none are declared. */
export interface Infrastructure {
  readonly at: Place;
  readonly cluster: CamelKeys<ProxmoxFile['cluster']> & { readonly at: Place; readonly ownerTag: string };
  readonly nodes: ReadonlyMap<string, ProxmoxNode>;
  readonly storages: ReadonlyMap<string, Storage>;
  readonly networks: ReadonlyMap<string, Network>;
  readonly images: ReadonlyMap<string, Image>;
  readonly pciMappings: ReadonlyMap<string, PciMapping>;
  readonly usbMappings: ReadonlyMap<string, UsbMapping>;
}

const SHARED_TYPES = new Set([
  'nfs',
  'cifs',
  'cephfs',
  'glusterfs',
  'rbd',
  'iscsi',
  'iscsidirect',
  'zfs',
  'drbd',
  'pbs',
]);

export function resolveInfrastructure({ value, at }: Parsed<ProxmoxFile>, context: PlatformContext): Infrastructure {
  const { cluster } = value;
  const { user: _guestUser, ...siteSsh } = context.settings.ssh;
  const ownerTag = cluster.owner_tag ?? `siteform-${slug(context.siteName)}`;

  const nodes = declared(value.nodes, at.get('nodes')).map((node) => ({
    ...camelKeys(node),
    ssh: { user: 'root', ...siteSsh, ...node.ssh },
  }));
  const storages = declared(value.storages, at.get('storages')).map((storage) => ({
    ...camelKeys(storage),
    shared: storage.shared ?? SHARED_TYPES.has(storage.type),
  }));
  const images = declared(value.images, at.get('images')).map(({ format, ...image }) => ({
    ...image,
    storage: image.storage ?? cluster.storage_iso,
    // The tag keeps two sites that share a cluster from claiming one file.
    fileName: `${ownerTag}-${image.name}.${format ?? /\.(raw|vmdk)$/.exec(new URL(image.url).pathname)?.[1] ?? 'qcow2'}`,
  }));
  const pciMappings = declared(value.pci_mappings, at.get('pci_mappings')).map((mapping) => ({
    name: mapping.name,
    at: mapping.at,
    adopt: resolveAdoption(mapping.adopt),
    description: mapping.description,
    mdev: mapping.mdev,
    generation: mapping.generation,
    vramMb: mapping.vram_mb,
    devices: ('devices' in mapping ? mapping.devices : [mapping]).map((device, index) => ({
      at: mapping.at.get('devices', index),
      node: device.node,
      path: device.path,
      id: device.id,
      subsystemId: device.subsystem_id,
      iommuGroup: device.iommu_group,
    })),
  }));
  const usbMappings = declared(value.usb_mappings, at.get('usb_mappings')).map((mapping) => ({
    name: mapping.name,
    at: mapping.at,
    adopt: resolveAdoption(mapping.adopt),
    description: mapping.description,
    devices: ('devices' in mapping ? mapping.devices : [mapping]).map(({ node, id, path }, index) => ({
      at: mapping.at.get('devices', index),
      node,
      id,
      path,
    })),
  }));

  return {
    at,
    cluster: { ...camelKeys(cluster), at: at.get('cluster'), ownerTag },
    nodes: indexByName(nodes),
    storages: indexByName(storages),
    networks: indexByName(declared(value.networks, at.get('networks')).map(camelKeys)),
    images: indexByName(images),
    pciMappings: indexByName(pciMappings),
    usbMappings: indexByName(usbMappings),
  };
}

export function resolveAdoption(adopt: VmSettings['adopt']): Adoption | undefined {
  if (!adopt) return undefined;
  const { read_only: readOnly = false, ignore = [], name } = adopt === true ? {} : adopt;
  return { readOnly, ignore, name };
}

/** A site's folder may have any name, and a tag takes few characters. Others are spelt as their code points. */
function slug(name: string): string {
  return name
    .normalize('NFC')
    .toLowerCase()
    .replace(/[^a-z0-9_.-]/gu, (char) => `_${char.codePointAt(0)?.toString(16)}`);
}
