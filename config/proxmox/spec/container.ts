import { mapRecord } from '../../../lib/records';
import { type Filled, guestDefaults, type GuestOptions, type GuestSpec, type NicOptions, type Slots } from './guest';

export const CONTAINER_OS_TYPES = [
  'debian',
  'ubuntu',
  'devuan',
  'alpine',
  'archlinux',
  'centos',
  'fedora',
  'gentoo',
  'nixos',
  'opensuse',
  'unmanaged',
] as const;

export interface MountOptions {
  /** Where it appears in the container. */
  readonly path: string;
  readonly sizeGb?: number;
  /** @default - the container's */
  readonly storage?: string;
  /** A folder of the node to bind, in place of a size and a storage. */
  readonly hostPath?: string;
  /** @default false */
  readonly readOnly?: boolean;
  /** @default - true for a volume */
  readonly backup?: boolean;
  /** @default - true for a volume */
  readonly replicate?: boolean;
  /** Whether every node has this `hostPath`. @default false */
  readonly shared?: boolean;
}

export interface DeviceOptions {
  readonly path: string;
  readonly uid?: number;
  readonly gid?: number;
  /** @default '0660' */
  readonly mode?: string;
  /** @default false */
  readonly readOnly?: boolean;
}

export interface FeatureOptions {
  /** @default - true, unless the container is privileged */
  readonly nesting?: boolean;
  readonly keyctl?: boolean;
  readonly fuse?: boolean;
  readonly mknod?: boolean;
  readonly mount?: readonly ('nfs' | 'cifs')[];
}

export interface ContainerOptions extends GuestOptions {
  /** As `storage:vztmpl/name`. Empty for one that is adopted. */
  readonly template: string;
  /** @default 'debian' */
  readonly osType?: (typeof CONTAINER_OS_TYPES)[number];
  /** @default false */
  readonly privileged?: boolean;
  readonly features?: FeatureOptions;
  /** @default 1 */
  readonly cores?: number;
  /** @default 512 */
  readonly memoryMb?: number;
  /** @default 512 */
  readonly swapMb?: number;
  /** The size of the root disk. @default 8 */
  readonly diskGb?: number;
  /** From `net0` on, without a gap. @default - none */
  readonly nics?: Slots<NicOptions>;
  /** From `mp0` on, without a gap. */
  readonly mounts?: Slots<MountOptions>;
  /** From `dev0` on, without a gap. */
  readonly devices?: Slots<DeviceOptions>;
}

export type MountSpec = Filled<MountOptions, 'readOnly' | 'backup' | 'replicate' | 'shared'>;

type Settled = 'osType' | 'privileged' | 'features' | 'cores' | 'memoryMb' | 'swapMb' | 'diskGb' | 'nics' | 'devices';

/** A container with every default applied. */
export type ContainerSpec = GuestSpec &
  Filled<Omit<ContainerOptions, 'mounts'>, Settled> & { readonly mounts: Slots<MountSpec> };

/** Applying it to its own result changes nothing. */
export function containerSpec(options: ContainerOptions): ContainerSpec {
  const { privileged = false } = options;
  return {
    ...options,
    ...guestDefaults(options),
    osType: options.osType ?? 'debian',
    privileged,
    features: { ...options.features, nesting: options.features?.nesting ?? !privileged },
    cores: options.cores ?? 1,
    memoryMb: options.memoryMb ?? 512,
    swapMb: options.swapMb ?? 512,
    diskGb: options.diskGb ?? 8,
    nics: options.nics ?? {},
    devices: options.devices ?? {},
    mounts: mapRecord(options.mounts, (mount) => ({
      ...mount,
      storage: mount.storage ?? (mount.hostPath ? undefined : options.storage),
      readOnly: mount.readOnly ?? false,
      backup: mount.backup ?? !mount.hostPath,
      replicate: mount.replicate ?? !mount.hostPath,
      shared: mount.shared ?? false,
    })),
  };
}

/** Proxmox respells `1024G` as `1T`, and the provider takes any other spelling for a change. */
export function volumeSize(sizeGb: number): string {
  return sizeGb % 1024 === 0 ? `${sizeGb / 1024}T` : `${sizeGb}G`;
}
