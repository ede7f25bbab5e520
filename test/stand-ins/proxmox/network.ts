import { networkOf } from './addresses';
import type { Node } from './cluster';
import type { NodeDescription } from './description';
import { die } from './errors';
import { type Properties, splitList } from './properties';

/** A node's /etc/network/interfaces, after pve-common's Network/Interfaces.pm. Open vSwitch is not installed. */

/** By name, with the keys that the API takes. An address is under `cidr` or `cidr6`. */
export type Interfaces = Record<string, Properties>;

export const portsOf = ({ bridge_ports, slaves }: Properties) => splitList(bridge_ports ?? slaves);

const dotted = (name: string) => /^(\S+)\.(\d+)$/.exec(name)?.slice(1) as [string, string] | undefined;

/** The first bridge has the first port and the node's address, as the installer leaves it. */
export function installedInterfaces({ address, bridges, ports, vlanAware, interfaces }: Required<NodeDescription>) {
  const all: Interfaces = Object.fromEntries(ports.map((name) => [name, { type: 'eth' }]));
  const uplink = { bridge_ports: ports[0]!, cidr: `${address}/24`, gateway: address.replace(/\d+$/, '1') };
  for (const [index, name] of bridges.entries()) {
    all[name] = { type: 'bridge', autostart: '1', ...(vlanAware && { bridge_vlan_aware: '1' }), ...(!index && uplink) };
  }
  return written({ ...all, ...interfaces }, ports);
}

function checkMtu(all: Interfaces, parent: string, child: string) {
  const { mtu } = all[child]!;
  const limit = all[parent]!.mtu ?? (all[parent]!.type === 'bond' ? mtu : 1500);
  if (Number(mtu) > Number(limit)) die(`interface '${parent}' - mtu ${limit} is lower than '${child}' - mtu ${mtu}`);
}

function checkBond(all: Interfaces, name: string, bond: Properties) {
  for (const port of portsOf(bond)) {
    const slave = all[port];
    if (!slave || !['eth', 'bond'].includes(slave.type!))
      die(`bond '${name}' - wrong interface type on slave '${port}'`);
    slave.autostart = '1';
    checkMtu(all, name, port);
  }
  if (bond['bond-primary'] && !portsOf(bond).includes(bond['bond-primary']))
    die(`bond '${name}' - bond-primary interface is not a slave`);
  Object.assign(bond, { bond_miimon: '100', bond_mode: bond.bond_mode ?? 'balance-rr' });
}

/** A name such as `eno1.5` or `vlan5` overrules what was given. */
function checkVlan(all: Interfaces, name: string, vlan: Properties) {
  const [parent, id] = dotted(name) ?? [vlan['vlan-raw-device'], /^vlan(\d+)$/.exec(name)?.[1] ?? vlan['vlan-id']];
  if (!parent) die('missing vlan-raw-device option');
  if (!id) die('missing vlan-id option');
  if (Number(id) > 4094) die(`vlan '${name}' - vlan-id ${id} should be <= 4094`);
  if (!all[parent]) die(`vlan '${name}' - unable to find parent '${parent}'`);
  checkMtu(all, parent, name);
  Object.assign(vlan, { 'vlan-raw-device': parent, 'vlan-id': id });
}

/** A port such as `eno2.30` needs no entry of its own, and its parent is not looked for. */
function checkBridge(all: Interfaces, name: string, bridge: Properties) {
  for (const port of portsOf(bridge)) {
    const parent = dotted(port)?.[0];
    const entry =
      all[port] ?? (parent ? { type: 'vlan', ...(all[parent]?.mtu && { mtu: all[parent].mtu }) } : undefined);
    if (!entry) die(`bridge '${name}' - unable to find bridge port '${port}'`);
    if (entry.cidr ?? entry.cidr6) die(`iface ${port} - ip address can't be set on interface if bridged in ${name}`);
    checkMtu({ ...all, [port]: entry }, port, name);
  }
  Object.assign(bridge, { bridge_ports: portsOf(bridge).sort().join(' '), bridge_stp: 'off', bridge_fd: '0' });
  // Being given at all turns it on, even as 0.
  if (bridge.bridge_vlan_aware === undefined) delete bridge.bridge_vids;
  else
    Object.assign(bridge, { bridge_vlan_aware: '1', bridge_vids: splitList(bridge.bridge_vids ?? '2-4094').join(' ') });
}

const CHECKS = { bond: checkBond, vlan: checkVlan, bridge: checkBridge };

/** Checks the whole file, and returns it as it is read back. A physical port is always there. */
export function written(interfaces: Interfaces, ports: string[]) {
  const all: Interfaces = Object.fromEntries(ports.map((name) => [name, { type: 'eth' }]));
  for (const [name, entry] of Object.entries(interfaces)) {
    const set = Object.entries(entry).filter(([key, value]) => value && !(key === 'autostart' && value === '0'));
    all[name] = Object.fromEntries(set);
    if (entry.comments) all[name].comments = `${entry.comments.trim()}\n`;
  }
  for (const [name, entry] of Object.entries(all)) CHECKS[entry.type as keyof typeof CHECKS]?.(all, name, entry);
  return all;
}

function lowerOf(all: Interfaces, name: string) {
  const parent = all[name]?.['vlan-raw-device'] ?? dotted(name)?.[0];
  return parent ? [parent] : portsOf(all[name] ?? {});
}

/** An interface, and all that its packets pass through. */
function stackOf(all: Interfaces, name: string, seen = new Set<string>()) {
  if (!seen.has(name)) for (const lower of (seen.add(name), lowerOf(all, name))) stackOf(all, lower, seen);
  return seen;
}

/** What `ifreload -a` brings up: those with `autostart`, and what they stand on. */
export function activeIn(all: Interfaces) {
  return new Set(Object.keys(all).flatMap((name) => (all[name]!.autostart ? [...stackOf(all, name)] : [])));
}

export const bridgesIn = (all: Interfaces) => [...activeIn(all)].filter((name) => all[name]?.type === 'bridge');

const holderOf = (all: Interfaces, address: string) =>
  [...activeIn(all)].find((name) => all[name]?.cidr?.split('/')[0] === address);

/** The network that the firewall detects, and the interface that is in it. */
export function localNetwork({ interfaces, address }: Node) {
  const iface = holderOf(interfaces, address);
  return { iface, cidr: iface ? networkOf(interfaces[iface]!.cidr!) : '127.0.0.0/8' };
}

/** All that a connection to the node rests on: its address and gateway, its VLANs and its physical ports. */
function wayIn(all: Interfaces, { address, ports }: Node) {
  const holder = holderOf(all, address);
  const stack = holder ? [...stackOf(all, holder)] : [];
  const links = stack.flatMap(
    (name) => all[name]?.['vlan-id'] ?? dotted(name)?.[1] ?? (ports.includes(name) ? name : []),
  );
  const own = holder ? all[holder]! : {};
  return [own.cidr, own.gateway, ...links].filter((part) => part !== undefined);
}

/** Makes the draft the applied file. Says whether that cut the way to the address, and which device is `missing`. */
export function reload(node: Node) {
  const before = wayIn(node.interfaces, node);
  node.interfaces = node.draft ?? node.interfaces;
  node.draft = undefined;
  node.bridges = bridgesIn(node.interfaces);
  const parents = node.bridges.flatMap((name) => [...stackOf(node.interfaces, name)]);
  const missing = parents.find((name) => !node.interfaces[name] && !dotted(name));
  const after = wayIn(node.interfaces, node);
  const vlans = (parts: string[]) => parts.filter((part) => /^\d+$/.test(part)).join();
  return { missing, cutOff: before.some((part) => !after.includes(part)) || vlans(before) !== vlans(after) };
}

/** The draft against the applied file, in the manner of `diff -u`. Unset if they are the same. */
export function changesOf({ interfaces, draft = interfaces }: Node) {
  const stanza = (name: string, entry?: Properties) =>
    entry
      ? [
          `iface ${name}`,
          ...Object.entries(entry)
            .map((pair) => `\t${pair.join(' ').trim()}`)
            .sort(),
        ]
      : [];
  const lines = Object.keys({ ...interfaces, ...draft }).flatMap((name) => {
    const [old, next] = [stanza(name, interfaces[name]), stanza(name, draft[name])];
    return old.join() === next.join() ? [] : [...old.map((line) => `-${line}`), ...next.map((line) => `+${line}`)];
  });
  return lines.length
    ? ['--- /etc/network/interfaces', '+++ /etc/network/interfaces.new', ...lines, ''].join('\n')
    : undefined;
}
