// The site as its author thinks of it.
import { stringify } from 'yaml';
import { PUBLIC_KEY } from '../support/sites';
import { CLUSTER } from '../system/deploy/lab';

export interface Machine {
  name: string;
  readonly type: 'qemu' | 'lxc';
  readonly isVoter: boolean;
  renamedFrom?: string;
  vmid: number;
  node: string;
  memoryMb: number;
  started: boolean;
  /** Sizes in GB by slot, with the boot or root disk. */
  readonly volumes: Record<string, number>;
  /** The VLAN of each NIC after `net0`. */
  readonly vlans: number[];
  /** The slots that the site has declared, since anything was last put there by hand. */
  readonly claimed: Set<string>;
}

export const VAULT = 'vault';
export const NODES = ['pve41', 'pve42', 'pve44'];

export function newMachine(name: string, type: Machine['type'], vmid: number, more: Partial<Machine> = {}): Machine {
  const volumes = { [bootSlotOf({ type })]: 8, ...more.volumes };
  const basics = {
    isVoter: false,
    node: 'pve41',
    memoryMb: 4096,
    started: true,
    vlans: [],
    claimed: new Set<string>(),
  };
  return { name, type, vmid, ...basics, ...more, volumes };
}

export const SITES = {
  'two VMs and a container': () => [
    newMachine('web', 'qemu', 101, { volumes: { scsi2: 8 }, vlans: [11] }),
    newMachine('db', 'qemu', 102, { node: 'pve42' }),
    newMachine('dns', 'lxc', 103, { node: 'pve44', volumes: { mp0: 8 } }),
  ],
  'three voters': () => NODES.map((node, at) => newMachine(`cp-${at + 1}`, 'qemu', 101 + at, { node, isVoter: true })),
};

export function bootSlotOf({ type }: Pick<Machine, 'type'>) {
  return type === 'qemu' ? 'scsi0' : 'rootfs';
}

export function slotsOf({ volumes, vlans }: Machine) {
  return [...Object.keys(volumes), 'net0', ...vlans.map((_, index) => `net${index + 1}`)];
}

export function namesOf({ name, renamedFrom }: Machine) {
  return renamedFrom ? [name, renamedFrom] : [name];
}

/** By their names in the site's folder. */
export function filesOf(machines: readonly Machine[], sections: object = {}): Record<string, string> {
  const section = (type: Machine['type']) =>
    Object.fromEntries(machines.filter((each) => each.type === type).map((each) => [each.name, entryOf(each)]));
  const backups = machines.length > 0 ? { nightly: { storage: VAULT, schedule: 'daily', guests: ['*'] } } : undefined;
  const guests = {
    'proxmox.yaml': CLUSTER + stringify({ ...sections, backups, vms: section('qemu'), containers: section('lxc') }),
  };
  const voters = machines.filter(({ isVoter }) => isVoter).map(({ name }) => name);
  if (voters.length === 0) return guests;
  const home = {
    version: 'v1.36.3+k3s1',
    token: { secret: 'token' },
    endpoint: { vip: '10.0.10.60' },
    servers: { machines: voters },
  };
  return {
    ...guests,
    'k3s.yaml': stringify({ clusters: { home } }),
    'site.yaml': stringify({ steps: false, ssh_keys: [PUBLIC_KEY], secrets: { token: { revision: 1 } } }),
  };
}

function entryOf(machine: Machine) {
  const { type, vmid, node, started, vlans } = machine;
  const { [bootSlotOf(machine)]: diskGb, ...volumes } = machine.volumes;
  const sized = Object.entries(volumes).map(([slot, size]) => [
    slot,
    { size_gb: size, path: type === 'lxc' ? `/mnt/${slot}` : undefined },
  ]);
  const nics = vlans.map((vlan, at) => [`net${at + 1}`, { bridge: 'vmbr0', vlan, ip: `10.1.${vlan}.${vmid}/24` }]);
  return {
    vmid,
    renamed_from: machine.renamedFrom,
    node,
    started,
    ip: `10.0.10.${vmid}/24`,
    memory_mb: machine.memoryMb,
    disk_gb: diskGb,
    [type === 'qemu' ? 'disks' : 'mounts']: Object.fromEntries(sized),
    nics: Object.fromEntries(nics),
  };
}
