import { covers, networkOf, parseRange, versionOf } from '../addresses';
import type { Cluster, Node } from '../cluster';
import { die } from '../errors';
import { localNetwork } from '../network';
import { interfacesOf } from '../power';
import { isOn, parseProperties, type Properties } from '../properties';
import { clusterSwitch, findAlias, findIpSet, type IpSet, isAliasName, type Scope } from './files';
import { inspectRule, isIcmp, MACROS, portRanges, protocolNumber } from './rules';

/** Whether the first packet of a connection gets through, by the order of the chains in pve-firewall's Firewall.pm. */

/** `address` is for any but its usual one, such as a floating address. */
export type Endpoint = ({ node: string; iface?: string } | { vmid: number; nic?: number | string }) & {
  address?: string;
};

export interface Question {
  /** With a node or a guest in place of an address, its outgoing rules count too. */
  from: string | Endpoint;
  to: Endpoint;
  /** A name or a number. `icmp` is a ping. @default 'tcp' */
  protocol?: string;
  port?: number;
  /** @default 40000 */
  sourcePort?: number;
}

interface Packet {
  source: string;
  dest: string;
  protocol: string;
  port?: number;
  sourcePort: number;
}

type Direction = 'in' | 'out';

const MANAGEMENT_PORTS = { in: '8006,5900:5999,3128,22,60000:60050', out: '8006,22,5900:5999,3128' };

const slotOf = ({ nic = 0 }: { nic?: number | string }) => `net${String(nic).replace('net', '')}`;

/** The most specific entry decides. */
function inSet(scope: Scope, entries: IpSet['entries'], address: string) {
  const hits = entries.flatMap(({ cidr, nomatch }) => {
    const network = isAliasName(cidr) ? findAlias(scope, cidr)?.cidr : cidr;
    const range = network ? parseRange(networkOf(network)) : undefined;
    return range && covers(range, address) ? [{ size: range.last - range.first, nomatch }] : [];
  });
  const [best] = hits.sort((a, b) => Number(a.size - b.size));
  return !!best && !best.nomatch;
}

function names(scope: Scope, text: string | undefined, address: string) {
  if (!text) return true;
  if (text.startsWith('+')) return inSet(scope, findIpSet(scope, text.slice(1))?.entries ?? [], address);
  if (isAliasName(text)) return inSet(scope, [{ cidr: text }], address);
  return text.split(',').some((item) => covers(parseRange(item), address));
}

function fitsService({ proto, dport, sport, 'icmp-type': icmpType }: Properties, packet: Packet) {
  if (proto && protocolNumber(proto) !== protocolNumber(packet.protocol)) return false;
  if (isIcmp(proto)) return ['any', 'echo-request', '8', '128'].includes(icmpType ?? dport ?? 'any');
  const has = (list: string | undefined, port = -1) =>
    !list || portRanges(list).some(([first, last]) => first <= port && port <= last);
  return has(dport, packet.port) && has(sport, packet.sourcePort);
}

/** What the first rule that fits says. Security groups are not played. */
function verdict(scope: Scope, written: Scope, direction: Direction, iface: string | undefined, packet: Packet) {
  const hit = written.file.rules.find((rule) => {
    const { errors, ipversion = versionOf(packet.source) } = inspectRule(written, rule);
    if (errors || rule.enable !== '1' || rule.type !== direction || ipversion !== versionOf(packet.source))
      return false;
    const services = rule.macro ? MACROS[rule.macro]!.map((service) => ({ ...rule, ...service })) : [rule];
    return (
      (rule.iface ?? iface) === iface &&
      services.some((service) => fitsService(service, packet)) &&
      names(scope, rule.source, packet.source) &&
      names(scope, rule.dest, packet.dest)
    );
  });
  return hit && hit.action === 'ACCEPT';
}

const byPolicy = (options: Properties, direction: Direction) =>
  (options[`policy_${direction}`] ?? (direction === 'in' ? 'DROP' : 'ACCEPT')) === 'ACCEPT';

/** The cluster's file as a node compiles it: `management` always holds the local network. */
function compiled({ firewall }: Cluster, node: Node): Scope {
  const [aliases, ipsets] = [new Map(firewall.aliases), new Map(firewall.ipsets)];
  const local = aliases.get('local_network') ?? { name: 'local_network', cidr: localNetwork(node).cidr };
  aliases.set('local_network', local);
  ipsets.set('management', { entries: [...(ipsets.get('management')?.entries ?? []), { cidr: local.cidr }] });
  const file = { ...firewall, aliases, ipsets };
  return { kind: 'cluster', file, shared: file };
}

function passesNode(cluster: Cluster, node: Node, iface: string | undefined, direction: Direction, packet: Packet) {
  const scope = compiled(cluster, node);
  const peer = direction === 'in' ? packet.source : packet.dest;
  if (node.firewall.options.enable === '0' || peer === node.address) return true;
  if (direction === 'in' && names(scope, '+blacklist', peer)) return false;
  if (protocolNumber(packet.protocol) === 2) return true;

  const shared = cluster.firewall;
  const link = iface ?? localNetwork(node).iface;
  const said =
    verdict(scope, { kind: 'host', file: node.firewall, shared }, direction, link, packet) ??
    verdict(scope, { kind: 'cluster', file: shared, shared }, direction, link, packet);
  if (said !== undefined) return said;

  const manages = names(scope, direction === 'in' ? '+management' : 'local_network', peer);
  if (manages && fitsService({ proto: 'tcp', dport: MANAGEMENT_PORTS[direction] }, packet)) return true;
  const members = [...cluster.nodes.values()].map(({ address }) => address);
  const betweenMembers = members.includes(packet.source) && members.includes(packet.dest);
  if (betweenMembers && fitsService({ proto: 'udp', dport: '5404:5405' }, packet)) return true;
  return byPolicy(shared.options, direction);
}

/** The cluster's rules and policies are for hosts alone. Only its `blacklist` reaches guests. */
function passesGuest(cluster: Cluster, vmid: number, slot: string, direction: Direction, packet: Packet) {
  const guest = cluster.guest(vmid);
  const nic = parseProperties(guest.config[slot] ?? die(`guest ${vmid} has no ${slot}`));
  if (!isOn(nic.firewall)) return true;
  const outer = compiled(cluster, cluster.nodes.get(guest.node)!);
  if (direction === 'in' && names(outer, '+blacklist', packet.source)) return false;
  const file = cluster.guestFirewalls.get(vmid);
  if (file?.options.enable !== '1') return true;

  const scope: Scope = { kind: 'guest', file, shared: outer.file };
  const [server, client] = versionOf(packet.source) === 4 ? ['67', '68'] : ['547', '546'];
  const dhcp = direction === 'in' ? { sport: server, dport: client } : { sport: client, dport: server };
  if (file.options.dhcp !== '0' && fitsService({ proto: 'udp', ...dhcp }, packet)) return true;
  const filter = file.ipsets.get(`ipfilter-${slot}`);
  if (direction === 'out' && (filter || file.options.ipfilter === '1')) {
    // Proxmox knows a container's addresses, and not a VM's.
    const own = [nic.ip, nic.ip6].flatMap((cidr) => (cidr?.includes('/') ? { cidr: cidr.split('/')[0]! } : []));
    if (!inSet(scope, [...(filter?.entries ?? []), ...own], packet.source)) return false;
  }
  const written = { ...scope, shared: cluster.firewall };
  return verdict(scope, written, direction, slot, packet) ?? byPolicy(file.options, direction);
}

function addressOf(cluster: Cluster, end: Endpoint, version: number) {
  if (end.address) return end.address;
  if ('node' in end) return version === 4 ? cluster.nodes.get(end.node)!.address : '::';
  const guest = cluster.guest(end.vmid);
  const slots = Object.keys(guest.config).filter((key) => /^net\d+$/.test(key));
  const nic = interfacesOf(cluster, guest).slice(1)[slots.indexOf(slotOf(end))];
  const addresses = (nic?.['ip-addresses'] ?? []).map((each) => each['ip-address']);
  return addresses.find((address) => versionOf(address) === version) ?? (version === 4 ? '0.0.0.0' : '::');
}

export function admits(cluster: Cluster, { from, to, protocol = 'tcp', port, sourcePort = 40000 }: Question) {
  if (!protocolNumber(protocol)) die(`unknown protocol '${protocol}'`);
  if (!clusterSwitch(cluster)) return true;
  const source = typeof from === 'string' ? from : addressOf(cluster, from, versionOf(to.address ?? ''));
  const packet = { source, dest: addressOf(cluster, to, versionOf(source)), protocol, port, sourcePort };
  const passes = (end: Endpoint, direction: Direction) =>
    'node' in end
      ? passesNode(cluster, cluster.nodes.get(end.node)!, end.iface, direction, packet)
      : passesGuest(cluster, end.vmid, slotOf(end), direction, packet);
  return (typeof from === 'string' || passes(from, 'out')) && passes(to, 'in');
}
