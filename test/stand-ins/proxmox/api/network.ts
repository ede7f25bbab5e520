import * as ipaddr from 'ipaddr.js';
import { isCidr, versionOf } from '../addresses';
import type { Node } from '../cluster';
import { badParameter, die } from '../errors';
import { activeIn, changesOf, type Interfaces, portsOf, reload, written } from '../network';
import { type Properties, splitList, withNumbers } from '../properties';
import { type Request, route } from '../request';

/** A node's interfaces, after pve-manager's API2/Network.pm. Every call reads and writes the draft, if there is one. */

const NETWORK = '/nodes/{node}/network';
const SETTINGS = `type! address address6 autostart bond-primary bond_mode bond_xmit_hash_policy bridge_ports bridge_vids
  bridge_vlan_aware cidr cidr6 comments comments6 gateway gateway6 mtu netmask netmask6 slaves vlan-id vlan-raw-device`;

const current = (node: Node) => node.draft ?? node.interfaces;

/** Numbers that come from the file, such as `mtu` and `vlan-id`, are strings. */
function show(node: Node, name: string) {
  const entry = current(node)[name] ?? badParameter('iface', 'interface does not exist');
  const [[address, netmask], [address6, netmask6]] = [entry.cidr?.split('/') ?? [], entry.cidr6?.split('/') ?? []];
  const families = [...(address || !address6 ? ['inet'] : []), ...(address6 ? ['inet6'] : [])];
  return {
    ...withNumbers(entry, 'autostart bridge_vlan_aware'),
    ...{ address, netmask, address6, netmask6, families },
    type: entry.type!,
    method: address ? 'static' : 'manual',
    method6: address6 ? 'static' : 'manual',
    priority: Object.keys(current(node)).indexOf(name) + 3,
    active: activeIn(node.interfaces).has(name) ? 1 : undefined,
    exists: node.ports.includes(entry['vlan-raw-device'] ?? name) ? 1 : undefined,
  };
}

/** Only the bridges that the caller may use, or audit, are listed. */
function list(request: Request) {
  const { node, params } = request;
  const wanted = params.type?.replace(/^any(_local)?_/, '').replace('include_sdn', '');
  request.attributes.changes = changesOf(node);
  return Object.keys(current(node))
    .map((iface) => ({ ...show(node, iface), iface }))
    .filter(({ type }) => !wanted || type === wanted)
    .filter(
      ({ type, iface }) => type !== 'bridge' || request.may(`/sdn/zones/localnetwork/${iface}`, 'SDN.Use', 'SDN.Audit'),
    );
}

function writable(request: Request) {
  request.need(`/nodes/${request.node.name}`, 'Sys.Modify');
  return request.node;
}

function checkAgainstOthers(all: Interfaces, name: string, params: Properties) {
  for (const [other, entry] of Object.entries(all).filter(([other]) => other !== name)) {
    for (const [key, text] of Object.entries({ gateway: 'Default gateway', gateway6: 'Default ipv6 gateway' }))
      if (params[key] && entry[key]) badParameter(key, `${text} already exists on interface '${other}'.`);
    const taken = portsOf(params).find((port) => portsOf(entry).includes(port));
    if (taken)
      badParameter(params.slaves ? 'slaves' : 'bridge_ports', `${taken} is already used on interface '${other}'.`);
  }
}

/** The settings, with each address in the form of a CIDR. */
function settingsOf({ iface, delete: unset, address, address6, netmask, netmask6, ...settings }: Properties) {
  if (settings.type!.startsWith('OVS')) die("Open VSwitch is not installed (need package 'openvswitch-switch')");
  for (const [suffix, given, mask = ''] of [
    ['', address, netmask],
    ['6', address6, netmask6],
  ] as const) {
    const key = `cidr${suffix}`;
    if (given && settings[key]) badParameter(`address${suffix}`, `address${suffix} conflicts with ${key}`);
    if (given)
      settings[key] = `${given}/${mask.includes('.') ? ipaddr.parse(mask).prefixLengthFromSubnetMask() : mask}`;
    for (const [name, parts] of [
      [key, 2],
      [`gateway${suffix}`, 1],
    ] as const) {
      const value = settings[name];
      if (value && !(isCidr(value) && value.split('/').length === parts && versionOf(value) === (suffix ? 6 : 4)))
        badParameter(name, 'invalid format - value does not look like a valid address');
    }
  }
  return settings;
}

function save(node: Node, name: string, entry: Properties) {
  node.draft = written({ ...current(node), [name]: entry }, node.ports);
}

function create(request: Request) {
  const [node, name] = [writable(request), request.params.iface!];
  if (!/^[a-z][a-z0-9_]{1,20}([:.]\d+)?$/i.test(name))
    badParameter('iface', `invalid format - invalid network interface name '${name}'`);
  if (current(node)[name]) badParameter('iface', 'interface already exists');
  checkAgainstOthers(current(node), name, request.params);
  save(node, name, settingsOf(request.params));
}

/** What is left out stays as it is. */
function update(request: Request) {
  const [node, name] = [writable(request), request.path.iface!];
  const old = current(node)[name] ?? badParameter('iface', 'interface does not exist');
  const removed = splitList(request.params.delete);
  checkAgainstOthers(current(node), name, request.params);
  const kept = Object.entries(old).filter(([key]) => !removed.includes(key));
  save(node, name, { ...Object.fromEntries(kept), ...settingsOf(request.params) });
}

/** Nothing asks whether a guest uses it. */
function remove(request: Request) {
  const node = writable(request);
  const { [request.path.iface!]: gone, ...rest } = current(node);
  if (!gone) badParameter('iface', 'interface does not exist');
  node.draft = written(rest, node.ports);
}

function apply(request: Request) {
  const node = writable(request);
  const run = () => {
    const { cutOff, missing } = reload(node);
    if (cutOff) request.cluster.lockouts.push(node.name);
    if (missing) die("command 'ifreload -a' failed: exit code 1");
  };
  return request.task('srvreload', undefined, run, 'networking');
}

export const networkRoutes = [
  route(`GET ${NETWORK}`, 'type', list),
  route(`POST ${NETWORK}`, `iface! ${SETTINGS}`, create),
  route(`PUT ${NETWORK}`, 'regenerate-frr@9', apply),
  route(`DELETE ${NETWORK}`, '', (request) => {
    writable(request).draft = undefined;
  }),
  route(`GET ${NETWORK}/{iface}`, '', (request) => {
    request.need(`/nodes/${request.node.name}`, 'Sys.Audit');
    return show(request.node, request.path.iface!);
  }),
  route(`PUT ${NETWORK}/{iface}`, `delete ${SETTINGS}`, update),
  route(`DELETE ${NETWORK}/{iface}`, '', remove),
];
