import { withoutPrefix } from '../../../lib/addresses';
import { mapRecord } from '../../../lib/records';
import { byName, camelKeys, type Declared, indexByName } from '../../format/file';
import type { MachineBase } from '../../machines/model';
import type { PlatformContext } from '../../model';
import type { Place } from '../../yaml/tree';
import type { ContainerSettings } from '../schema/container';
import type { HaSettings } from '../schema/guest';
import type { VmSettings } from '../schema/vm';
import { type GuestOptions, isStatic, type Slots } from '../spec/guest';
import type { VmNicOptions } from '../spec/vm';
import { type Infrastructure, resolveAdoption } from './cluster';
import type { One } from './count';
import { isFiltered } from './firewall';

export interface Ha {
  /** The only nodes that the guest may run on, by name. The higher priority is preferred. */
  readonly nodes: readonly { readonly name: string; readonly priority: number; readonly at: Place }[];
  readonly apartFrom: readonly string[];
  readonly failback: boolean;
  readonly maxRestart: number;
  readonly maxRelocate: number;
}

export interface Replication {
  readonly to: readonly string[];
  readonly schedule: string;
  readonly rateMbS?: number;
}

export interface Nic extends VmNicOptions {
  /** The name in `networks`, if it has one. */
  readonly network?: string;
}

/** What a guest has beyond its hardware. */
export interface GuestBase extends MachineBase {
  readonly pool?: string;
  readonly ha?: Ha;
  readonly replication?: Replication;
  readonly nics: Slots<Nic>;
}

export interface GuestContext extends PlatformContext, Infrastructure {
  /** The names on either side of an `apart_from`. */
  readonly keptApart: ReadonlySet<string>;
}

type Settings = One<VmSettings> | One<ContainerSettings>;

/** The part of a guest that is resolved in the same way for VMs and containers. */
export function resolveGuest(
  guest: Settings,
  defaultUser: string,
  context: GuestContext,
): GuestOptions & Omit<GuestBase, 'takesSshKeys'> {
  const { settings, cluster } = context;
  const nics = resolveNics(guest, context);
  const { ip, network: networkName } = nics.net0 ?? {};
  const network = networkName === undefined ? undefined : context.networks.get(networkName);
  return {
    name: guest.name,
    at: guest.at,
    node: guest.node,
    vmid: guest.vmid,
    adopt: resolveAdoption(guest.adopt),
    storage: guest.storage,
    tags: [...settings.tags, ...(guest.tags ?? [])],
    protect: guest.protect ?? false,
    startup: guest.startup && camelKeys(guest.startup),
    nics,
    address: isStatic(ip) ? withoutPrefix(ip) : undefined,
    dns: guest.dns ?? network?.dns ?? cluster.dns,
    searchDomain: guest.search_domain ?? network?.searchDomain ?? cluster.searchDomain,
    sshKeys: settings.sshKeys,
    ssh: { ...settings.ssh, user: defaultUser, ...guest.ssh },
    ha: guest.ha && resolveHa(guest.ha, guest, context),
    replication: guest.replication && camelKeys(guest.replication),
  };
}

function resolveNics(guest: Settings, { cluster, networks, ...context }: GuestContext): Slots<Nic> {
  const { network, bridge, vlan, mtu, mac, ip = 'dhcp', gateway, ipv6, gateway6, firewall } = guest;
  const own = { bridge, vlan, mtu, mac, ip, gateway, ipv6, gateway6, firewall };
  const nics: Slots<Partial<Nic>> =
    network === false ? (guest.nics ?? {}) : { ...guest.nics, net0: { network, ...own, ...guest.nics?.net0 } };

  const filtered = isFiltered(guest.name, context.firewall) || undefined;
  return mapRecord(nics, (nic, slot) => {
    // A network stands for itself: of the cluster's settings it inherits only the bridge.
    const inherited: Partial<Nic> = nic.network === undefined ? cluster : (networks.get(nic.network) ?? {});
    const routes: Partial<Nic> = slot === 'net0' ? inherited : {};
    return {
      ...nic,
      bridge: nic.bridge ?? inherited.bridge ?? cluster.bridge,
      vlan: nic.vlan ?? inherited.vlan,
      mtu: nic.mtu ?? inherited.mtu,
      firewall: nic.firewall ?? filtered,
      gateway: isStatic(nic.ip) ? (nic.gateway ?? routes.gateway) : undefined,
      gateway6: isStatic(nic.ipv6) ? (nic.gateway6 ?? routes.gateway6) : undefined,
    };
  });
}

function resolveHa(
  { nodes, apart_from: apartFrom = [], ...ha }: HaSettings,
  guest: Settings,
  context: GuestContext,
): Ha {
  const at = guest.at.get('ha', 'nodes');
  // Proxmox refuses to keep guests apart if they prefer one node to another.
  const preferred = context.keptApart.has(guest.name) ? undefined : guest.node;
  const allowed = Array.isArray(nodes)
    ? nodes.map((name, index) => ({ name, priority: name === preferred ? 2 : 1, at: at.get(index) }))
    : Object.entries(nodes).map(([name, priority]) => ({ name, priority, at: at.get(name) }));
  // HA fails back by a live migration, which a device of the node's rules out. It would try again for ever.
  const { gpus = [], pci, usb } = guest as Partial<VmSettings>;
  const failback = ha.failback ?? (Boolean(guest.adopt) || Object.keys({ ...gpus, ...pci, ...usb }).length === 0);
  return { ...camelKeys(ha), failback, apartFrom, nodes: [...indexByName(allowed).values()].sort(byName) };
}

/** Where a setting of a NIC was written. The guest's own keys describe `net0`. */
export function nicPlace({ at }: Declared, slot: string, key: string): Place {
  return slot === 'net0' && !at.has('nics', slot, key) ? at.get(key) : at.get('nics', slot, key);
}

/** The nodes that a guest may run on: its own first. */
export function possibleNodes({ node, ha }: Pick<GuestOptions & GuestBase, 'node' | 'ha'>): string[] {
  return [...new Set([node, ...(ha?.nodes.map(({ name }) => name) ?? [])])];
}
