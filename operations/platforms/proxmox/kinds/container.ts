import { CONTAINER } from '../../../../clients/engine/formats';
import { keysIn, type KeyTable, type Kind, touches } from '../../../review/kind';
import { GUEST, GUEST_KEYS, storesIn } from '../guest-kind';

const RESTARTS_FOR = [
  ...['console', 'device_passthrough', 'environment_variables', 'idmap', 'initialization', 'memory', 'mount_point'],
  ...['network_interface', 'operating_system', 'disk\\.0\\.mount_options'],
];

const KEYS: KeyTable = [
  [/^memory\.0\.swap$/, 'swap_mb'],
  [/^disk\.0\.size$/, 'disk_gb'],
  [/^disk\.0\.datastore_id$/, 'storage'],
  [/^mount_point\.(\d+)\.size$/, 'mounts.mp$1.size_gb'],
  [/^mount_point\.(\d+)\.volume$/, 'mounts.mp$1.storage', 'mounts.mp$1.host_path', 'storage'],
  [/^mount_point\.(\d+)\.(\w+)$/, 'mounts.mp$1.$2'],
  [/^mount_point\.(\d+)$/, 'mounts.mp$1'],
  [/^device_passthrough\.(\d+)$/, 'devices.dev$1'],
  [/^device_passthrough\.(\d+)\.deny_write$/, 'devices.dev$1.read_only'],
  [/^device_passthrough\.(\d+)\.(\w+)$/, 'devices.dev$1.$2'],
  [/^initialization\.0\.hostname$/, 'name'],
  [/^features\.0\.(\w+)$/, 'features.$1'],
  [/^start_on_boot$/, 'on_boot'],
  ...GUEST_KEYS,
];

export const container: Kind = {
  ...GUEST,
  type: CONTAINER,
  label: 'container',
  holds: (values) => [
    ...storesIn(values, 'disk', () => 'the root disk'),
    ...storesIn(values, 'mount_point', (mount) => mount.path),
  ],
  interruptionBy({ before, after, differences }) {
    if (before.started === false) return undefined;
    if (after.started === false) return 'stop';
    return touches(differences, RESTARTS_FOR) ? 'restart' : undefined;
  },
  keysFor: (attribute) => keysIn(KEYS, attribute),
};
