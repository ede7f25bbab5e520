// What a change does to a running machine. A plan does not say: this follows the providers' own code.
import { CONTAINER, type ResourceChange, type Values, VM } from '../../clients/engine/formats';
import type { Difference } from './differences';

const VM_RESTARTS_FOR = [
  'acpi',
  'agent',
  'amd_sev',
  'audio_device',
  'bios',
  'boot_order',
  'cpu',
  'efi_disk',
  'hostpci',
  'initialization',
  'keyboard_layout',
  'kvm_arguments',
  'machine',
  'memory',
  'node_name',
  'numa',
  'operating_system',
  'rng',
  'scsi_hardware',
  'serial_device',
  'tablet_device',
  'tpm_state',
  'usb',
  'vga',
  'virtiofs',
  'watchdog',
  'disk\\.\\w+\\.(aio|queues|datastore_id)',
];
const CONTAINER_RESTARTS_FOR = [
  'console',
  'device_passthrough',
  'environment_variables',
  'idmap',
  'initialization',
  'memory',
  'mount_point',
  'network_interface',
  'operating_system',
  'disk\\.0\\.mount_options',
];
const SERVER_RESTARTS_FOR = ['server_type', 'public_net', 'placement_group_id', 'rescue', 'iso'];

const anyOf = (attributes: readonly string[]): RegExp => new RegExp(`^(${attributes.join('|')})(\\.|$)`);
const RESTARTS_FOR: Readonly<Record<string, RegExp>> = {
  [VM]: anyOf(VM_RESTARTS_FOR),
  [CONTAINER]: anyOf(CONTAINER_RESTARTS_FOR),
  hcloud_server: anyOf(SERVER_RESTARTS_FOR),
};

/** How an update interrupts a machine. `reset` cuts the power, where `restart` shuts down first. */
export type Interruption = 'restart' | 'reset' | 'stop';

export function interruptionBy(
  { type, change }: ResourceChange,
  differences: readonly Difference[],
): Interruption | undefined {
  const { before, after } = change;
  if (before?.started === false) return undefined;
  if (after?.started === false) return 'stop';
  if (after?.reboot_after_update === false || !differences.some(({ path }) => RESTARTS_FOR[type]?.test(path)))
    return undefined;
  const canShutDown = type === CONTAINER || blocks(after, 'agent').some(({ enabled }) => enabled);
  return canShutDown ? 'restart' : 'reset';
}

export function blocks(values: Values | null, name: string): readonly Values[] {
  const list = values?.[name];
  return Array.isArray(list) ? list : [];
}

/** The stores of data that a resource has, by name, each with its size in GB if it has one. */
function storesOf(type: string, values: Values | null): Map<string, number | undefined> {
  const size = (block: Values): number | undefined => (typeof block.size === 'number' ? block.size : undefined);
  const named = (name: string, label: (block: Values) => string): [string, number | undefined][] =>
    blocks(values, name).map((block) => [label(block), size(block)]);
  switch (type) {
    case VM:
      return new Map([
        ...named('disk', (disk) => String(disk.interface)),
        ...named('efi_disk', () => 'the EFI disk'),
        ...named('tpm_state', () => 'the TPM'),
      ]);
    case CONTAINER:
      return new Map([...named('disk', () => 'the root disk'), ...named('mount_point', (mount) => String(mount.path))]);
    case 'hcloud_server':
      return new Map(values ? [['its disk', undefined]] : []);
    case 'hcloud_volume':
      return new Map(values ? [['its content', size(values)]] : []);
    case 'talos_machine_secrets':
      return new Map(values ? [["the cluster's keys and certificates", undefined]] : []);
    default:
      return new Map();
  }
}

/** What would be gone afterwards. Some of it goes in an update that the plan calls "in place". */
export function lossesBy({ type, change: { actions, before, after } }: ResourceChange): string[] {
  const kept = storesOf(type, actions.includes('delete') ? null : after);
  return [...storesOf(type, before)].flatMap(([name, size]) => {
    const left = kept.get(name);
    if (!kept.has(name)) return size ? `${name} (${size} GB)` : name;
    return size && left && left < size ? `the end of ${name} (${size} GB shrink to ${left})` : [];
  });
}
