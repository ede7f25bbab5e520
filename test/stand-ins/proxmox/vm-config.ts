import { execFileSync } from 'node:child_process';
import { checkPath, type Cluster, type Guest } from './cluster';
import { badParameter, die } from './errors';
import {
  checkUnprotected,
  disksOf,
  isDisk,
  keepAsUnused,
  newMac,
  normalizeTags,
  ownDisks,
  parseDisk,
  printDisk,
} from './guest';
import { applyPending, stage, stageRemoval, withPending } from './pending';
import { GiB, KiB, MiB, parseProperties, printProperties, printSize, type Properties, splitList } from './properties';
import { isFileBased, storageOf, type Volume } from './storages';
import { NEW_DISK, NIC_MODELS } from './vm-options';

/** Writes a VM's options in the form in which Proxmox gives them back. */

const isWindows = (ostype = '') => /^w/.test(ostype);

/** Sets and unsets options. `force` frees the volumes of the disks that are unset. */
export function updateVm(cluster: Cluster, vm: Guest, options: Properties, unset: string[] = [], force = false) {
  const before = withPending(vm);
  const memory = parseProperties(options.memory ?? before.memory, 'current').current ?? 512;
  if (Number(options.balloon ?? before.balloon) > Number(memory)) {
    die('balloon value too large (must be smaller than assigned memory)');
  }
  for (const key of unset) unsetOption(cluster, vm, key, force);
  for (const [key, value] of Object.entries(options).sort()) {
    const text = normalize(cluster, vm, key, value);
    if (text !== vm.pending[key]) dropPendingDrive(cluster, vm, key);
    stage(vm, key, text);
  }
  if (isWindows(options.ostype) && !isWindows(before.ostype)) pinMachine(cluster, vm);
  for (const device of splitList(parseProperties(options.boot).order)) {
    if (!withPending(vm)[device] && !vm.config.lock) die(`invalid bootorder: device '${device}' does not exist`);
  }
  applyPending(cluster, vm, [...unset, ...Object.keys(options)]);
}

function normalize(cluster: Cluster, vm: Guest, key: string, value: string) {
  if (isDisk('qemu', key)) return printDisk(prepareDrive(cluster, vm, key, value));
  if (/^net\d/.test(key)) return printNic(cluster, value);
  if (key === 'cipassword') return storedPassword(vm, value);
  if (key === 'tags') return normalizeTags(value);
  return key === 'description' ? value.trimEnd() : value;
}

/** Only a later change is hashed: the password that a VM is created with, and Windows', stay as they are. */
function storedPassword({ config }: Guest, password: string) {
  if (!password || config.lock === 'create' || isWindows(config.ostype) || /^\$([156]|2[ay])(\$.+){2}/.test(password))
    return password;
  return execFileSync('openssl', ['passwd', '-5', '-stdin'], { input: password, encoding: 'utf8' }).trim();
}

function unsetOption(cluster: Cluster, vm: Guest, key: string, force: boolean) {
  if (!(key in vm.config || key in vm.pending)) return;
  const order = splitList(parseProperties(withPending(vm).boot).order);
  if (isDisk('qemu', key)) checkUnprotected(vm, `can't remove drive '${key}'`);
  dropPendingDrive(cluster, vm, key);
  stageRemoval(vm, key, force);
  if (order.includes(key)) stage(vm, 'boot', printBootOrder(order.filter((device) => device !== key)));
}

/** A pending disk has its volume already, which stays as unused when something else takes its place. */
function dropPendingDrive(cluster: Cluster, vm: Guest, key: string) {
  const volume = ownDisks(cluster, { ...vm, config: vm.pending }).find(({ slot }) => slot === key)?.volume;
  Reflect.deleteProperty(vm.pending, key);
  if (volume) keepAsUnused(vm, volume.volid);
}

const printBootOrder = (devices: string[]) => (devices.length ? `order=${devices.join(';')}` : ' ');

/** The first disk, the first CD-ROM and the first NIC. */
export function defaultBootOrder(vm: Guest) {
  const drives = disksOf(vm).filter(({ slot }) => /^(ide|sata|scsi|virtio)/.test(slot));
  const disk = drives.find(({ disk }) => disk.media !== 'cdrom');
  const cdrom = drives.find(({ disk }) => disk.media === 'cdrom');
  const nic = Object.keys(vm.config).find((key) => /^net\d/.test(key));
  return printBootOrder([disk?.slot, cdrom?.slot, nic].filter((device) => device !== undefined));
}

function pinMachine(cluster: Cluster, vm: Guest) {
  const machine = parseProperties(withPending(vm).machine, 'type');
  const chipset = { pc: 'i440fx', q35: 'q35' }[machine.type ?? 'pc'];
  const type = `pc-${chipset}-${cluster.version === 9 ? '10.1' : '9.2+pve1'}`;
  if (chipset) stage(vm, 'machine', printProperties({ ...machine, type }, 'type'));
}

export function printNic(cluster: Cluster, text: string, fresh = false) {
  const { model: named, macaddr, ...rest } = parseProperties(text, 'model');
  const model = named ?? NIC_MODELS.find((name) => name in rest) ?? badParameter('net', 'model: property is missing');
  const mac = (!fresh && (macaddr ?? rest[model])) || newMac(cluster);
  if (!/^[0-9a-f][02468ace](:[0-9a-f]{2}){5}$/i.test(mac))
    badParameter('net', 'value does not look like a valid unicast MAC address');
  return printProperties({ ...rest, [model]: mac }, '', [model]);
}

/** Allocates the drive's volume, if it asks for a new one. Protection does not keep a drive from being replaced. */
function prepareDrive(cluster: Cluster, vm: Guest, slot: string, text: string) {
  const { 'import-from': source, ...drive } = parseDisk(text) as Properties;
  const file = drive.file!;
  const store = storageOf(file);
  const allocate = (details: Partial<Volume> & { size: number }, format = drive.format, name?: string) => {
    const volume = cluster.storages.allocate(
      vm.node,
      store,
      { content: 'images', vmid: vm.vmid, ...details },
      format,
      name,
    );
    delete drive.format;
    drive.file = volume.volid;
    return volume;
  };
  const old = vm.config[slot] && parseDisk(vm.config[slot]);
  if (slot === 'tpmstate0' && old && old.file === file && (old.version ?? 'v1.2') !== (drive.version ?? 'v1.2'))
    die('cannot change TPM state version after creation');

  if (file.endsWith(':cloudinit')) {
    const other = disksOf(vm).find((other) => other.slot !== slot && other.disk.file.includes('cloudinit'));
    if (other) die(`${slot} - cloud-init drive is already attached at '${other.slot}'`);
    const format = isFileBased(cluster.storages.get(store)) ? 'qcow2' : 'raw';
    allocate({ size: 4 * MiB }, drive.format ?? format, `vm-${vm.vmid}-cloudinit`);
    drive.media = 'cdrom';
  } else if (NEW_DISK.test(file)) {
    checkReplicable(cluster, vm, drive);
    const image = source ? cluster.storages.volume(vm.node, source) : undefined;
    if (image) cluster.storages.on(vm.node, storageOf(image.volid), image.content);
    drive.size = printSize(allocate({ size: image?.size ?? newSize(cluster, slot, drive), source }).size);
    vm.hasAgent ||= bringsAgent(image);
  } else if (file.startsWith('/')) {
    checkPath(cluster.node(vm.node), file);
    drive.size = '976762584K';
  } else if (file !== 'none' && file !== 'cdrom') {
    const volume = cluster.storages.volume(vm.node, file);
    cluster.storages.on(vm.node, store, volume.content);
    if (volume.content === 'iso' && drive.media !== 'cdrom')
      badParameter(slot, "explicit 'media=cdrom' is required for iso images");
    drive.size = printSize(volume.size);
    vm.hasAgent ||= bringsAgent(volume);
  }
  return drive;
}

/** Cloud images lack the agent. Talos's, from the image factory, are taken to have its extension. */
const bringsAgent = (image: Volume | undefined) => /talos/.test(`${image?.volid} ${image?.source}`);

function newSize(cluster: Cluster, slot: string, drive: Properties) {
  if (slot === 'tpmstate0') return 4 * MiB;
  if (slot !== 'efidisk0') return Number(NEW_DISK.exec(drive.file!)![2]) * GiB;
  const storage = cluster.storages.get(storageOf(drive.file!));
  if (isFileBased(storage)) return (drive.efitype === '4m' ? 528 : 128) * KiB;
  return storage.type === 'zfspool' ? MiB : 4 * MiB;
}

export function canReplicate(cluster: Cluster, disk: Properties) {
  return !disk.file!.startsWith('/') && cluster.storages.get(storageOf(disk.file!)).type === 'zfspool';
}

function checkReplicable(cluster: Cluster, vm: Guest, drive: Properties) {
  const replicated = [...cluster.replication.values()].some((job) => Number(job.guest) === vm.vmid);
  const skipped = drive.replicate === '0' || cluster.storages.get(storageOf(drive.file!)).shared;
  if (replicated && !skipped && !canReplicate(cluster, drive))
    die('cannot add non-replicatable volume to a replicated VM');
}
