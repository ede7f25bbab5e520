import type { Values } from '../../../../clients/engine/formats';
import { type GuestConfig, splitList } from '../../../../clients/proxmox/api';
import { mapRecord } from '../../../../lib/records';
import { ADDRESSES, type Backing, type Family, numbered, type Option, single } from './family';

const DRIVE_SLOTS = /^(ide|sata|scsi|virtio)\d+$/;

const SPEEDS = {
  read: 'mbps_rd',
  read_burstable: 'mbps_rd_max',
  write: 'mbps_wr',
  write_burstable: 'mbps_wr_max',
  iops_read: 'iops_rd',
  iops_read_burstable: 'iops_rd_max',
  iops_write: 'iops_wr',
  iops_write_burstable: 'iops_wr_max',
};

function plugs({ hotplug = 1 }: GuestConfig, feature: string): boolean {
  return splitList(String(hotplug) === '1' ? 'network,disk,usb' : hotplug).includes(feature);
}

function diskBacking({ datastore_id: storage, path_in_datastore: path, size, file_format: format }: Values): Backing {
  if (path) return { file: storage ? `${storage}:${path}` : String(path) };
  return { storage: String(storage ?? 'local-lvm'), sizeGb: Number(size ?? 8), format: format as string | undefined };
}

export const disks: Family = {
  list: 'disk',
  slots: DRIVE_SLOTS,
  slotOf: (block) => String(block.interface),
  bareKey: 'file',
  fits: ({ media }) => media !== 'cdrom',
  identity: { key: 'file', of: (recorded) => diskBacking(recorded).file },
  likeness: ['file', 'size'],
  store: {
    name: (slot) => slot,
    backingOf: diskBacking,
    attributes: { storage: 'disk[#].datastore_id', size: 'disk[#].size', file: 'disk[#].path_in_datastore' },
    movesWhileRunning: true,
  },
  isHot: (edit, slot, config) => edit === 'change' || (/^(scsi|virtio)/.test(slot) && plugs(config, 'disk')),
  options: {
    'disk[#].cache': { key: 'cache', unset: 'none', takes: 'restart' },
    'disk[#].discard': { key: 'discard', unset: 'ignore', takes: 'restart' },
    'disk[#].ssd': { key: 'ssd', unset: false, takes: 'restart' },
    'disk[#].iothread': { key: 'iothread', unset: false, takes: 'restart' },
    'disk[#].backup': { key: 'backup', unset: true },
    'disk[#].replicate': { key: 'replicate', unset: true },
    'disk[#].serial': { key: 'serial', unset: '', takes: 'restart' },
    'disk[#].aio': { key: 'aio', unset: 'io_uring', omitted: null, takes: 'restart' },
    'disk[#].queues': { key: 'queues', unset: 0, omitted: null, takes: 'restart' },
    ...Object.fromEntries(
      Object.entries(SPEEDS).map(([name, key]) => [`disk[#].speed[0].${name}`, { key, unset: 0, omitted: null }]),
    ),
  },
};

function firmware(slot: string, list: string, name: string, options: Readonly<Record<string, Option>>): Family {
  return {
    ...single(slot),
    list,
    bareKey: 'file',
    // The state does not name its volume.
    identity: { key: 'file', of: () => undefined },
    store: {
      name: () => name,
      backingOf: ({ datastore_id: storage = 'local-lvm', file_format: format }) => ({ storage, format }) as Backing,
      attributes: { storage: `${list}[#].datastore_id` },
      movesWhileRunning: slot === 'efidisk0',
    },
    options: mapRecord(options, (option) => ({ ...option, takes: 'new volume' as const })),
  };
}

const efiDisk = firmware('efidisk0', 'efi_disk', 'the EFI disk', {
  'efi_disk[#].type': { key: 'efitype', unset: '2m' },
  'efi_disk[#].pre_enrolled_keys': { key: 'pre-enrolled-keys', unset: false },
});

const tpm = firmware('tpmstate0', 'tpm_state', 'the TPM', {
  'tpm_state[#].version': { key: 'version', unset: 'v1.2', omitted: 'v2.0' },
});

const installer: Family = {
  list: 'cdrom',
  slots: DRIVE_SLOTS,
  slotOf: (block) => String(block.interface ?? 'ide3'),
  bareKey: 'file',
  fits: ({ media, file }) => media === 'cdrom' && !file?.includes('cloudinit'),
  identity: { key: 'file', of: (recorded) => recorded.file_id },
  isDrive: true,
  isHot: (edit) => edit !== 'add',
  options: { 'cdrom[#].file_id': { key: 'file', unset: 'none', omitted: 'cdrom' } },
};

const nics: Family = {
  ...numbered('net'),
  list: 'network_device',
  bareKey: 'model',
  // Proxmox writes the model as the key of the MAC address.
  read(occupant) {
    const [model, macaddr] = Object.entries(occupant).find(([, value]) => /^(\w\w:){5}\w\w$/.test(`${value}`)) ?? [];
    return model && !occupant.model ? { ...occupant, [model]: undefined, model, macaddr } : occupant;
  },
  identity: { key: 'macaddr', of: (recorded) => recorded.mac_address },
  likeness: ['bridge', 'tag'],
  isHot: (_edit, _slot, config) => plugs(config, 'network'),
  options: {
    'network_device[#].model': { key: 'model', unset: '', omitted: 'virtio' },
    'network_device[#].bridge': { key: 'bridge', unset: '' },
    'network_device[#].vlan_id': { key: 'tag', unset: 0 },
    'network_device[#].mtu': { key: 'mtu', unset: 0 },
    'network_device[#].queues': { key: 'queues', unset: 0 },
    'network_device[#].firewall': { key: 'firewall', unset: false },
    'network_device[#].mac_address': { key: 'macaddr', unset: '', omitted: null },
    'network_device[#].disconnected': { key: 'link_down', unset: false, omitted: null },
    'network_device[#].rate_limit': { key: 'rate', unset: 0, omitted: null },
    'network_device[#].trunks': { key: 'trunks', unset: '', omitted: null },
  },
};

/** cloud-init reads these as the VM starts. */
const addresses: Family = {
  ...numbered('ipconfig'),
  list: 'network_device',
  attributes: ['initialization[0].ip_config'],
  follows: 'net',
  isHot: (edit) => edit === 'remove',
  options: ADDRESSES,
};

const cards: Family = {
  list: 'hostpci',
  slots: /^hostpci\d+$/,
  slotOf: (block) => String(block.device),
  bareKey: 'host',
  identity: { key: 'mapping', of: (recorded) => recorded.mapping },
  likeness: ['mapping', 'host'],
  options: {
    'hostpci[#].mapping': { key: 'mapping', unset: '' },
    'hostpci[#].id': { key: 'host', unset: '' },
    'hostpci[#].pcie': { key: 'pcie', unset: false },
    'hostpci[#].rombar': { key: 'rombar', unset: true },
    'hostpci[#].xvga': { key: 'x-vga', unset: false },
    'hostpci[#].mdev': { key: 'mdev', unset: '' },
    'hostpci[#].rom_file': { key: 'romfile', unset: '', omitted: null },
  },
};

const usb: Family = {
  ...numbered('usb'),
  list: 'usb',
  bareKey: 'host',
  identity: { key: 'mapping', of: (recorded) => recorded.mapping },
  likeness: ['mapping', 'host'],
  options: {
    'usb[#].mapping': { key: 'mapping', unset: '' },
    'usb[#].host': { key: 'host', unset: '' },
    'usb[#].usb3': { key: 'usb3', unset: false },
  },
};

/** The provider reads these back only while the state has them. */
export const READ_IF_RECORDED = [efiDisk, tpm, installer, cards, usb];

export const VM_FAMILIES: readonly Family[] = [disks, efiDisk, tpm, installer, nics, addresses, cards, usb];

/** Devices that the format has no key for, by the provider's attribute. They stay, unless `terraform` sets them. */
export const OTHER_DEVICES = {
  audio_device: /^audio0$/,
  rng: /^rng0$/,
  virtiofs: /^virtiofs\d+$/,
  watchdog: /^watchdog$/,
};

/** What the provider gives a clone after it is made, and never again. */
export const FIRST_BOOT: readonly Family[] = [
  {
    ...single('ciuser'),
    bareKey: 'name',
    options: { 'initialization[0].user_account[0].username': { key: 'name', unset: '', omitted: null } },
  },
  {
    ...single('sshkeys'),
    bareKey: 'keys',
    options: {
      'initialization[0].user_account[0].keys': {
        key: 'keys',
        unset: '',
        omitted: null,
        joinedBy: '\n',
        isEncoded: true,
      },
    },
  },
  {
    ...single('cicustom'),
    options: Object.fromEntries(
      ['vendor', 'user', 'network', 'meta'].map((key) => [
        `initialization[0].${key}_data_file_id`,
        { key, unset: '', omitted: null },
      ]),
    ),
  },
];
