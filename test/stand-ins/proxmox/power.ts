import { setTimeout } from 'node:timers/promises';
import { checkPath, type Cluster, type Guest, type Node, pciOf } from './cluster';
import { die } from './errors';
import { disksOf, label } from './guest';
import { applyPending } from './pending';
import { isOn, parseProperties, type Properties } from './properties';
import { storageOf } from './storages';

const slots = (guest: Guest, prefix: string) =>
  Object.entries(guest.config).filter(([key]) => new RegExp(`^${prefix}\\d+$`).test(key));

/** Starts a guest, after the checks that Proxmox leaves until then. The cluster emits `start`. */
export function start(cluster: Cluster, guest: Guest) {
  if (guest.config.template === '1') die("you can't start a vm if it's a template");
  if (guest.status === 'running') die(`${label(guest)} already running`);
  const node = cluster.node(guest.node);
  applyPending(cluster, guest);
  for (const { slot, disk } of disksOf(guest)) {
    if (disk.file.startsWith('/')) checkPath(node, disk.file);
    else if (disk.file.includes(':') && !slot.startsWith('unused')) cluster.storages.volume(node.name, disk.file);
  }
  for (const [, nic] of slots(guest, 'net')) {
    const { bridge, trunks } = parseProperties(nic);
    if (bridge && !node.bridges.includes(bridge)) die(`bridge '${bridge}' does not exist`);
    if (bridge && trunks && !node.interfaces[bridge]?.bridge_vlan_aware)
      die('vlan aware feature need to be enabled to use trunks');
  }
  if (guest.type === 'qemu') prepareVm(cluster, node, guest);
  guest.status = 'running';
  boot(cluster, guest);
}

function boot(cluster: Cluster, guest: Guest) {
  guest.boots++;
  cluster.boots.push(guest.vmid);
  cluster.emit('start', guest);
}

/** The cluster emits `stop`. */
function stop(cluster: Cluster, guest: Guest, log: number[]) {
  if (guest.status === 'stopped') return;
  guest.status = 'stopped';
  guest.cards = [];
  log.push(guest.vmid);
  cluster.emit('stop', guest);
}

/** The guest ends its work and turns itself off. */
export const powerOff = (cluster: Cluster, guest: Guest) => stop(cluster, guest, cluster.shutdowns);

export const cutPower = (cluster: Cluster, guest: Guest) => stop(cluster, guest, cluster.powerCuts);

/** QEMU runs on, so what is pending stays so. */
export function reset(cluster: Cluster, guest: Guest) {
  cluster.powerCuts.push(guest.vmid);
  boot(cluster, guest);
}

/** The time that a shutdown takes, which is none unless the guest ignores it. */
export function waitForShutdown(cluster: Cluster, guest: Guest, seconds: number) {
  if (guest.status === 'stopped' || !guest.ignoresShutdown) return undefined;
  return setTimeout(Math.min(seconds * 1000, cluster.shutdownWaitMs), undefined, { ref: false });
}

/** How a shutdown ends, once its time is up. A VM without an agent is asked through ACPI. */
export function shutDown(cluster: Cluster, guest: Guest, force: boolean) {
  if (guest.status === 'stopped' || !guest.ignoresShutdown) powerOff(cluster, guest);
  else if (force) cutPower(cluster, guest);
  else die(guest.type === 'qemu' ? 'VM quit/powerdown failed - got timeout' : 'container did not stop');
}

function prepareVm(cluster: Cluster, node: Node, vm: Guest) {
  const { sockets = 1, cores = 1, cicustom } = vm.config;
  if (Number(sockets) * Number(cores) > node.threads) die(`MAX ${node.threads} vcpus allowed per VM on this node`);
  for (const [, usb] of slots(vm, 'usb')) {
    const { mapping } = parseProperties(usb, 'host');
    const ids = mapping ? entriesFor(cluster, 'usb', mapping, node).map((entry) => entry.id!) : [];
    if (!ids.every((id) => node.usb.includes(id))) die('USB Mapping invalid (hardware probably changed)');
  }
  const cards: string[] = [];
  for (const [slot, text] of slots(vm, 'hostpci')) {
    const device = parseProperties(text, 'host');
    if (isOn(device.pcie) && !vm.config.machine?.includes('q35')) die('q35 machine model is not enabled');
    cards.push(takeCard(cluster, node, slot, device, cards));
  }
  const hasCloudInit = disksOf(vm).some(({ disk }) => disk.file.includes('cloudinit'));
  for (const volid of Object.values(parseProperties(hasCloudInit ? cicustom : ''))) {
    const found = cluster.storages.find(node.name, volid);
    if (found || !cluster.anySnippet) cluster.storages.on(node.name, storageOf(volid), 'snippets');
    const text = (cluster.anySnippet ? found : cluster.storages.volume(node.name, volid))?.text;
    vm.hasAgent ||= text?.includes('qemu-guest-agent') ?? true;
  }
  vm.cards = cards;
}

function entriesFor(cluster: Cluster, kind: 'pci' | 'usb', name: string, node: Node) {
  const entries = (cluster.mappings[kind].get(name)?.map ?? []).map((entry) => parseProperties(entry));
  const here = entries.filter((entry) => entry.node === node.name);
  return here.length ? here : die(`${kind.toUpperCase()} device mapping not found for '${name}'`);
}

function takeCard(cluster: Cluster, node: Node, slot: string, { mapping, host }: Properties, own: string[]) {
  const entries = mapping ? entriesFor(cluster, 'pci', mapping, node) : [];
  const mdev = cluster.mappings.pci.get(mapping!)?.options.mdev === '1';
  for (const entry of entries) {
    const problem = mappingProblem(node, entry, mdev);
    if (problem) die(`PCI device mapping invalid (hardware probably changed): ${problem}`);
  }
  if (pciOf(node).every((device) => device.iommuGroup < 0)) die('cannot prepare PCI pass-through, IOMMU not present');
  const paths = mapping ? entries.map((entry) => entry.path!) : [/^\w{4}:/.test(host!) ? host! : `0000:${host}`];
  const neighbours = [...cluster.guests.values()].filter((guest) => guest.node === node.name);
  const held = [...own, ...neighbours.flatMap((guest) => guest.cards)];
  const free = paths.find((path) => mdev || !held.some((other) => other.startsWith(path) || path.startsWith(other)));
  return free ?? die(`could not find a free device for '${slot}'`);
}

/** Why a mapping's entry does not fit the node. The comparison is exact: capitals differ. */
export function mappingProblem(node: Node, entry: Properties, mdev: boolean) {
  const path = entry.path!.includes('.') ? entry.path : `${entry.path}.0`;
  const device = pciOf(node).find((other) => other.path === path);
  if (!device) return `pci device '${entry.path}' not found`;
  const group = device.iommuGroup < 0 ? undefined : String(device.iommuGroup);
  for (const [key, actual] of Object.entries({
    id: device.id,
    iommugroup: group,
    'subsystem-id': device.subsystemId,
  })) {
    if (entry[key] === actual) continue;
    if (entry[key] === undefined) return `missing expected property '${key}' for device '${path}'`;
    if (actual === undefined) return `unexpected property '${key}' configured for device '${path}'`;
    return `'${key}' does not match for '${path}' (${actual} != ${entry[key]})`;
  }
  return mdev === Boolean(device.mdev) ? undefined : `'mdev' does not match for '${path}'`;
}

/** What the agent, or a container's own namespace, reports. Loopback comes first. */
export function interfacesOf(cluster: Cluster, guest: Guest) {
  const [v4, v6] = guest.type === 'qemu' ? ['ipv4', 'ipv6'] : ['inet', 'inet6'];
  const describe = (name: string, mac: string, cidrs: string[]) => ({
    name,
    'hardware-address': mac.toLowerCase(),
    'ip-addresses': cidrs.map((cidr) => {
      const [address, prefix] = cidr.split('/') as [string, string];
      return { 'ip-address': address, 'ip-address-type': address.includes(':') ? v6 : v4, prefix: Number(prefix) };
    }),
  });
  const nics = slots(guest, 'net').map(([slot, text]) => {
    const index = Number(slot.slice(3));
    const nic = parseProperties(text);
    const ipconfig = guest.config[`ipconfig${index}`] ?? (index === 0 ? 'ip=dhcp' : '');
    const { ip, ip6 } = guest.type === 'qemu' ? parseProperties(ipconfig) : nic;
    const lease = `${index === 0 ? cluster.lease(guest.vmid) : `10.99.${index}.${guest.vmid % 250}`}/24`;
    const cidrs = [ip === 'dhcp' ? lease : ip, ip6, `fe80::be24:11ff:fe00:${guest.serial.toString(16)}/64`];
    const mac = /(\w\w:){5}\w\w/.exec(nic.hwaddr ?? text)![0];
    return describe(
      nic.name ?? `eth${index}`,
      mac,
      cidrs.filter((cidr): cidr is string => !!cidr?.includes('/')),
    );
  });
  return [describe('lo', '00:00:00:00:00:00', ['127.0.0.1/8', '::1/128']), ...nics];
}
