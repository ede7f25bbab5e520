import { mapRecord } from '../../../lib/records';
import { type Filled, guestDefaults, type GuestOptions, type GuestSpec, type NicOptions, type Slots } from './guest';

export const OS_TYPES = [
  'l26',
  'l24',
  'other',
  'solaris',
  'win11',
  'win10',
  'win8',
  'win7',
  'wvista',
  'wxp',
  'w2k',
  'w2k3',
  'w2k8',
] as const;
export const VGA_TYPES = [
  'std',
  'cirrus',
  'vmware',
  'qxl',
  'qxl2',
  'qxl3',
  'qxl4',
  'virtio',
  'virtio-gl',
  'serial0',
  'none',
] as const;
export const SCSI_CONTROLLERS = [
  'virtio-scsi-single',
  'virtio-scsi-pci',
  'lsi',
  'lsi53c810',
  'megasas',
  'pvscsi',
] as const;
export const NIC_MODELS = ['virtio', 'e1000', 'e1000e', 'rtl8139', 'vmxnet3'] as const;
export const DISK_CACHES = ['none', 'directsync', 'writethrough', 'writeback', 'unsafe'] as const;
export const DISK_FORMATS = ['raw', 'qcow2', 'vmdk'] as const;

/** The keys that say what a VM is made from. It takes one of them. */
export const BOOT_SOURCES = ['template', 'image', 'iso'];
/** What an empty drive holds. */
export const NO_DISC = 'none';
/** Windows sees a SATA drive without a driver, and q35 has no IDE slot left. */
export const DRIVERS_SLOT = 'sata5';
export const MODELS_DISK = 'scsi1';
/** Proxmox's own place for the cloud-init drive. A VM that has it there keeps it there. */
export const IDE_CLOUD_INIT_SLOT = 'ide2';
/** Last first, to keep clear of the disks that people and CSI drivers add. */
const SCSI_CLOUD_INIT_SLOTS = Array.from({ length: 31 }, (_, index) => `scsi${30 - index}`);

export interface DiskOptions {
  readonly sizeGb?: number;
  /** @default - the VM's */
  readonly storage?: string;
  /** A disk of the node to pass through, in place of a size and a storage. */
  readonly device?: string;
  /** @default - the storage's own */
  readonly format?: (typeof DISK_FORMATS)[number];
  /** @default 'none' */
  readonly cache?: (typeof DISK_CACHES)[number];
  /** @default true */
  readonly discard?: boolean;
  /** @default - true, except on `virtio` */
  readonly ssd?: boolean;
  /** @default - true where the controller has I/O threads */
  readonly iothread?: boolean;
  /** @default true */
  readonly backup?: boolean;
  /** @default - true, except for a `device` */
  readonly replicate?: boolean;
  readonly serial?: string;
}

export interface VmNicOptions extends NicOptions {
  /** @default 'virtio' */
  readonly model?: (typeof NIC_MODELS)[number];
  readonly queues?: number;
  /** The tagged VLANs that pass. @default - all */
  readonly trunks?: readonly number[];
}

export interface PciOptions<Mapping> {
  readonly mapping: Mapping;
  /** Whether the VM takes the defaults for a GPU. @default - as `primary` */
  readonly gpu?: boolean;
  /** Make it the primary display. @default false */
  readonly primary?: boolean;
  /** @default - true on q35 */
  readonly pcie?: boolean;
  /** @default true */
  readonly rombar?: boolean;
  readonly mdev?: string;
}

export interface CloudInitOptions {
  /** The user to create. @default - the image's own */
  readonly user?: string;
  /** @default - none */
  readonly password?: string;
  /** The storage for the cloud-init drive. @default - the VM's */
  readonly storage?: string;
  /** Snippets on Proxmox, each as `storage:snippets/name`. */
  readonly vendorData?: string;
  readonly userData?: string;
  readonly networkData?: string;
  readonly metaData?: string;
}

export interface VmOptions<Mapping> extends GuestOptions {
  /** @default 'l26' */
  readonly osType?: (typeof OS_TYPES)[number];
  /** @default 2 */
  readonly cores?: number;
  /** @default 1 */
  readonly sockets?: number;
  /** @default 'host' */
  readonly cpuType?: string;
  readonly cpuFlags?: readonly string[];
  /** @default false */
  readonly numa?: boolean;
  /** @default 2048 */
  readonly memoryMb?: number;
  /** The least memory that ballooning leaves it. @default - no ballooning */
  readonly balloonMb?: number;
  /** @default - `ovmf` with a GPU or a TPM, and otherwise `seabios` */
  readonly bios?: 'seabios' | 'ovmf';
  /** @default - `q35` with a GPU or a TPM, and otherwise Proxmox's `pc` */
  readonly machine?: string;
  /** Enrol Microsoft's keys. NVIDIA's DKMS modules are unsigned, and would not load. @default false */
  readonly secureBoot?: boolean;
  /** @default false */
  readonly tpm?: boolean;
  readonly vga?: (typeof VGA_TYPES)[number];
  /** Debian and Ubuntu cloud images panic after a resize without one. @default true */
  readonly serial?: boolean;
  /** @default 'virtio-scsi-single' */
  readonly scsiController?: (typeof SCSI_CONTROLLERS)[number];
  /** The size of the boot disk. @default 32 */
  readonly diskGb?: number;
  /** @default 'scsi0' */
  readonly bootDisk?: string;
  /** @default - the boot disk, then the ISO */
  readonly bootOrder?: readonly string[];
  /** Adds a raw `scsi1` that is left out of backups and replication. */
  readonly modelsDiskGb?: number;
  /** More disks, or settings for the boot disk and the models disk. */
  readonly disks?: Slots<DiskOptions>;
  /** From `net0` on, without a gap. @default - none */
  readonly nics?: Slots<VmNicOptions>;
  /** Cards to pass through as `hostpci0` and on. @default - none, so the VM can migrate */
  readonly gpus?: readonly Mapping[];
  /** Added as a tag. */
  readonly driverGeneration?: string;
  readonly pci?: Slots<PciOptions<Mapping>>;
  /** An installer on Proxmox, as `storage:iso/name`, or `none` for an empty drive. */
  readonly iso?: string;
  /** @default - on, except with an ISO */
  readonly cloudInit?: CloudInitOptions | false;
}

export type DiskSpec = Filled<DiskOptions, 'cache' | 'discard' | 'ssd' | 'iothread' | 'backup' | 'replicate'>;
export type PciSpec<Mapping> = Filled<PciOptions<Mapping>, 'gpu' | 'primary' | 'pcie' | 'rombar'>;

type Scalars = 'osType' | 'cores' | 'sockets' | 'cpuType' | 'numa' | 'memoryMb' | 'balloonMb' | 'bios' | 'secureBoot';
type Devices = 'tpm' | 'serial' | 'scsiController' | 'bootDisk' | 'bootOrder' | 'nics';

/** A VM with every default applied. `disks` and `pci` are complete: they include what the shorthands stand for. */
export type VmSpec<Mapping> = GuestSpec &
  Filled<Omit<VmOptions<Mapping>, 'disks' | 'gpus' | 'pci' | 'cloudInit'>, Scalars | Devices> & {
    readonly disks: Slots<DiskSpec>;
    readonly pci: Slots<PciSpec<Mapping>>;
    readonly cloudInit: Filled<CloudInitOptions, 'storage'> | false;
  };

/** Applying it to its own result changes nothing. */
export function vmSpec<Mapping>({ gpus = [], ...options }: VmOptions<Mapping>): VmSpec<Mapping> {
  const listed = Object.fromEntries(gpus.map((mapping, index) => [`hostpci${index}`, { mapping, gpu: true }]));
  const pci: Slots<PciOptions<Mapping>> = { ...listed, ...options.pci };
  const hasGpu = Object.values(pci).some(({ gpu, primary }) => gpu ?? primary);
  const isModern = hasGpu || options.tpm;
  const { machine = isModern ? 'q35' : undefined, scsiController = 'virtio-scsi-single', bootDisk = 'scsi0' } = options;
  const { cloudInit = options.iso ? false : {} } = options;
  const guest = guestDefaults(options);

  return {
    ...options,
    ...guest,
    tags: [...new Set([...guest.tags, hasGpu && !options.adopt ? 'gpu' : [], options.driverGeneration ?? []].flat())],
    osType: options.osType ?? 'l26',
    cores: options.cores ?? 2,
    sockets: options.sockets ?? 1,
    cpuType: options.cpuType ?? 'host',
    numa: options.numa ?? false,
    memoryMb: options.memoryMb ?? 2048,
    balloonMb: options.balloonMb ?? 0,
    bios: options.bios ?? (isModern || options.secureBoot ? 'ovmf' : 'seabios'),
    machine,
    secureBoot: options.secureBoot ?? false,
    tpm: options.tpm ?? false,
    serial: options.serial ?? true,
    scsiController,
    bootDisk,
    bootOrder: options.bootOrder ?? (options.iso ? [bootDisk, isoSlot({ cloudInit })] : [bootDisk]),
    disks: diskSpecs({ ...options, scsiController, bootDisk }),
    nics: options.nics ?? {},
    pci: mapRecord(pci, ({ primary = false, gpu = primary, pcie = isQ35(machine), rombar = true, ...device }) => ({
      ...device,
      gpu,
      primary,
      pcie,
      rombar,
    })),
    cloudInit: cloudInit && { ...cloudInit, storage: cloudInit.storage ?? options.storage },
  };
}

function diskSpecs(vm: Filled<VmOptions<unknown>, 'scsiController' | 'bootDisk'>): Record<string, DiskSpec> {
  const disks: Record<string, DiskOptions> = { ...vm.disks };
  const boot = disks[vm.bootDisk];
  if (!boot?.device) disks[vm.bootDisk] = { sizeGb: vm.diskGb ?? 32, ...boot };
  if (vm.modelsDiskGb) {
    disks[MODELS_DISK] = {
      sizeGb: vm.modelsDiskGb,
      format: 'raw',
      backup: false,
      replicate: false,
      ...disks[MODELS_DISK],
    };
  }
  return mapRecord(disks, (disk, slot) => ({
    ...disk,
    storage: disk.storage ?? (disk.device ? undefined : vm.storage),
    cache: disk.cache ?? 'none',
    discard: disk.discard ?? true,
    ssd: disk.ssd ?? !slot.startsWith('virtio'),
    iothread: disk.iothread ?? hasIoThreads(slot, vm.scsiController),
    backup: disk.backup ?? true,
    replicate: disk.replicate ?? !disk.device,
  }));
}

export function hasIoThreads(slot: string, scsiController: string): boolean {
  return slot.startsWith('virtio') || (slot.startsWith('scsi') && scsiController === 'virtio-scsi-single');
}

export function isQ35(machine: string | undefined): boolean {
  return machine?.includes('q35') ?? false;
}

export function isWindows(osType: string): boolean {
  return osType.startsWith('w');
}

/**
 * Where a new VM gets its cloud-init drive. On q35, which a clone may inherit, IDE is really SATA, and Debian 12's cloud
 * kernel has no driver for that. Windows has none for VirtIO SCSI, and no system is sure to have one for the others.
 */
export function cloudInitSlot(vm: Pick<VmSpec<unknown>, 'osType' | 'scsiController' | 'disks'>): string {
  const seesScsi = !isWindows(vm.osType) && vm.scsiController.startsWith('virtio');
  return (seesScsi && SCSI_CLOUD_INIT_SLOTS.find((slot) => !vm.disks[slot])) || IDE_CLOUD_INIT_SLOT;
}

/** The cloud-init drive may have the usual slot of an ISO, and q35 has only one other. */
export function isoSlot({ cloudInit }: { readonly cloudInit: object | false }): string {
  return cloudInit ? 'ide0' : 'ide2';
}
