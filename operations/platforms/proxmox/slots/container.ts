import type { Values } from '../../../../clients/engine/formats';
import { parseSizeGb } from '../../../../clients/proxmox/api';
import { ADDRESSES, type Backing, type Family, numbered, type Option, setting, single } from './family';

export const rootDisk: Family = {
  ...single('rootfs'),
  list: 'disk',
  attributes: ['disk[0].size'],
  bareKey: 'file',
  identity: { key: 'file', of: () => undefined },
  store: {
    name: () => 'the root disk',
    backingOf: ({ datastore_id: storage, size }) => ({ storage, sizeGb: size }) as Backing,
    attributes: { storage: 'disk[#].datastore_id', size: 'disk[#].size' },
    movesWhileRunning: false,
  },
  options: {},
};

function mountBacking({ volume = '', size }: Values): Backing {
  if (/[/:]/.test(String(volume))) return { file: String(volume) };
  return { storage: String(volume), sizeGb: parseSizeGb(String(size)) };
}

export const mounts: Family = {
  ...numbered('mp'),
  list: 'mount_point',
  bareKey: 'file',
  identity: { key: 'file', of: (recorded) => mountBacking(recorded).file },
  likeness: ['file', 'size', 'mp'],
  store: {
    name: (slot, { mp = slot }) => mp,
    backingOf: mountBacking,
    attributes: { storage: 'mount_point[#].volume', size: 'mount_point[#].size', file: 'mount_point[#].volume' },
    movesWhileRunning: false,
  },
  isHot: (edit) => edit === 'add',
  mayWait: true,
  options: {
    'mount_point[#].path': { key: 'mp', unset: '' },
    'mount_point[#].read_only': { key: 'ro', unset: false },
    'mount_point[#].backup': { key: 'backup', unset: false },
    'mount_point[#].replicate': { key: 'replicate', unset: true },
    'mount_point[#].shared': { key: 'shared', unset: false },
  },
};

const nics: Family = {
  ...numbered('net'),
  list: 'network_interface',
  attributes: ['network_interface', 'initialization[0].ip_config'],
  identity: { key: 'hwaddr', of: (recorded) => recorded.mac_address },
  likeness: ['bridge', 'tag'],
  isHot: () => true,
  options: {
    'network_interface[#].name': { key: 'name', unset: '' },
    'network_interface[#].bridge': { key: 'bridge', unset: '' },
    'network_interface[#].vlan_id': { key: 'tag', unset: 0 },
    'network_interface[#].mtu': { key: 'mtu', unset: 0, takes: 'restart' },
    'network_interface[#].firewall': { key: 'firewall', unset: false },
    'network_interface[#].mac_address': { key: 'hwaddr', unset: '', omitted: null },
    'network_interface[#].rate_limit': { key: 'rate', unset: 0, omitted: null },
    'network_interface[#].host_managed': { key: 'host-managed', unset: false, omitted: null },
    ...ADDRESSES,
  },
};

const devices: Family = {
  ...numbered('dev'),
  list: 'device_passthrough',
  bareKey: 'path',
  identity: { key: 'path', of: (recorded) => recorded.path },
  likeness: ['path'],
  options: {
    'device_passthrough[#].path': { key: 'path', unset: '' },
    'device_passthrough[#].uid': { key: 'uid', unset: 0 },
    'device_passthrough[#].gid': { key: 'gid', unset: 0 },
    'device_passthrough[#].mode': { key: 'mode', unset: '0660' },
    'device_passthrough[#].deny_write': { key: 'deny-write', unset: false },
  },
};

/** Only root may change a feature other than nesting, even from absent to off. */
function features(isRoot: boolean): Family {
  const ofRoot = (key: string, more?: Partial<Option>): [string, Option] => [
    `features[0].${key}`,
    { key, unset: false, omitted: isRoot ? undefined : null, ...more },
  ];
  const others = [
    ...['keyctl', 'fuse', 'mknod'].map((key) => ofRoot(key)),
    ofRoot('mount', { unset: '', joinedBy: ';' }),
  ];
  return {
    ...single('features'),
    attributes: ['features'],
    mayWait: true,
    options: { 'features[0].nesting': { key: 'nesting', unset: false }, ...Object.fromEntries(others) },
  };
}

/** The provider would reboot a container for any of these, even where Proxmox needs no reboot. */
const SETTINGS: readonly Family[] = [
  { ...setting('memory', 'memory[0].dedicated', { unset: 512 }), attributes: ['memory'] },
  { ...setting('swap', 'memory[0].swap', { unset: 512, omitted: 0 }), attributes: ['memory'] },
  setting('hostname', 'initialization[0].hostname', { unset: '', omitted: null, takes: 'restart' }),
  setting('ostype', 'operating_system[0].type', { unset: '', omitted: null, takes: 'restart' }),
  ...[
    setting('nameserver', 'initialization[0].dns[0].servers', { unset: '', joinedBy: ' ', takes: 'restart' }),
    setting('searchdomain', 'initialization[0].dns[0].domain', { unset: '', takes: 'restart' }),
  ].map((family) => ({ ...family, attributes: ['initialization[0].dns'] })),
];

export function containerFamilies(isRoot: boolean): Family[] {
  return [rootDisk, mounts, nics, devices, features(isRoot), ...SETTINGS];
}
