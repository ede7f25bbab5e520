import { createHash } from 'node:crypto';
import type { Cluster, Guest, GuestType } from './cluster';
import { badParameter, die } from './errors';
import { parseProperties, printProperties, type Properties, splitList } from './properties';
import type { Request } from './request';
import { storageOf } from './storages';

/** What VMs and containers have in common. */

const DISK = { qemu: /^(ide|sata|scsi|virtio|efidisk|tpmstate|unused)\d+$/, lxc: /^(rootfs|(mp|unused)\d+)$/ };
const DNS_NAME = /^([a-z0-9]([a-z0-9-]*[a-z0-9])?\.)*[a-z0-9]([a-z0-9-]*[a-z0-9])?$/i;

export const label = ({ type, vmid }: Pick<Guest, 'type' | 'vmid'>) => `${type === 'qemu' ? 'VM' : 'CT'} ${vmid}`;
export const sidOf = ({ type, vmid }: Guest) => `${type === 'qemu' ? 'vm' : 'ct'}:${vmid}`;
export const taskName = ({ type }: Guest, verb: string) => `${type === 'qemu' ? 'qm' : 'vz'}${verb}`;
export const digestOf = (value: unknown) => createHash('sha1').update(JSON.stringify(value)).digest('hex');
export const isDisk = (type: GuestType, key: string) => DISK[type].test(key);

/** A drive or mount point. Its volume is under `file`, however it was written. */
export function parseDisk(text: string): Properties & { file: string } {
  const { volume, file, ...rest } = parseProperties(text, 'file');
  return { ...rest, file: volume ?? file ?? '' };
}

export function printDisk(disk: Properties) {
  return printProperties(disk, 'file', disk.mp ? ['mp'] : []);
}

export function disksOf({ type, config }: Pick<Guest, 'type' | 'config'>) {
  const slots = Object.keys(config).filter((key) => isDisk(type, key));
  return slots.sort().map((slot) => ({ slot, disk: parseDisk(config[slot]!) }));
}

/** The disks that are volumes, whichever guest they are named after: no ISO, host disk or bind mount. */
export function volumesOf(cluster: Cluster, guest: Pick<Guest, 'type' | 'config' | 'node'>) {
  return disksOf(guest).flatMap(({ slot, disk }) => {
    const isDefined = /^[^/]+:/.test(disk.file) && cluster.storages.byId.has(storageOf(disk.file));
    const volume = isDefined ? cluster.storages.find(guest.node, disk.file) : undefined;
    return volume?.vmid ? [{ slot, disk, volume }] : [];
  });
}

/** The disks whose volumes belong to the guest. */
export function ownDisks(cluster: Cluster, guest: Guest) {
  return volumesOf(cluster, guest).filter(({ volume }) => volume.vmid === guest.vmid);
}

/** All that is in the guest's file, which is what its digest covers. */
export const contentsOf = ({ config, pending, pendingRemovals }: Guest) => [config, pending, [...pendingRemovals]];

const isReferenced = ({ type, config, pending }: Guest, volid: string) =>
  [config, pending].some((config) => disksOf({ type, config }).some(({ disk }) => disk.file === volid));

export function keepAsUnused(guest: Guest, volid: string) {
  if (isReferenced(guest, volid)) return;
  let index = 0;
  while (guest.config[`unused${index}`]) index++;
  guest.config[`unused${index}`] = volid;
}

/**
 * Unsets an option. A disk's volume stays, as `unusedN`, unless it holds only cloud-init data.
 * One that belongs to another VMID is neither listed nor freed.
 */
export function detach(cluster: Cluster, guest: Guest, slot: string, destroy = false) {
  const volume = ownDisks(cluster, guest).find((own) => own.slot === slot)?.volume;
  const text = guest.config[slot]!;
  Reflect.deleteProperty(guest.config, slot);
  if (!volume) return;
  if (volume.volid.includes('cloudinit')) return cluster.storages.free(volume);
  if (!destroy && !slot.startsWith('unused')) return keepAsUnused(guest, volume.volid);
  const isInSnapshot = guest.snapshots.some(({ data }) => volume.volid in data);
  if (!isReferenced(guest, volume.volid) && !isInSnapshot) return cluster.storages.free(volume);
  guest.config[slot] = text;
  die(`unable to delete '${volume.volid}' - volume is still in use (snapshot?)`);
}

/** Puts a disk in its slot, in place of any other. Nothing stops one volume from being in two slots. */
export function attach(cluster: Cluster, guest: Guest, slot: string, disk: Properties) {
  const old = guest.config[slot];
  if (old && parseDisk(old).file !== disk.file) detach(cluster, guest, slot);
  for (const other of disksOf(guest)) {
    if (other.slot.startsWith('unused') && other.disk.file === disk.file)
      Reflect.deleteProperty(guest.config, other.slot);
  }
  guest.config[slot] = printDisk(disk);
}

export function checkUnlocked(guest: Guest) {
  if (guest.config.lock) die(`${guest.type === 'qemu' ? 'VM' : 'CT'} is locked (${guest.config.lock})`);
}

export function checkUnprotected(guest: Guest, action: string) {
  if (guest.config.protection === '1') die(`${action} - protection mode enabled`);
}

export function checkName(key: string, name: string | undefined) {
  if (name !== undefined && !DNS_NAME.test(name)) {
    badParameter(key, 'invalid format - value does not look like a valid DNS name');
  }
}

export function checkDigest(given: string | undefined, value: unknown) {
  if (given && given !== digestOf(value))
    die('detected modified configuration - file changed by other user? Try again.');
}

/** Lowercased, without repeats and sorted, as by Proxmox's default tag style. */
export function normalizeTags(text: string) {
  const tags = splitList(text.toLowerCase());
  if (tags.some((tag) => !/^[a-z0-9_][a-z0-9_+.-]*$/.test(tag))) badParameter('tags', 'invalid characters in tag');
  return [...new Set(tags)].sort().join(';');
}

export function newMac(cluster: Cluster) {
  const digits = (0x100000 + cluster.nextSerial()).toString(16).toUpperCase();
  return `BC:24:11:${digits.match(/../g)!.join(':')}`;
}

export function needBridge(request: Request, nic: string | undefined) {
  const { bridge, tag } = parseProperties(nic);
  if (bridge) request.need(`/sdn/zones/localnetwork/${bridge}${tag ? `/${tag}` : ''}`, 'SDN.Use');
}

/** Who may name a volume that exists already. */
export function needVolume(request: Request, volid: string) {
  if (volid.startsWith('/')) {
    if (!request.isRoot) die('Only root can pass arbitrary filesystem paths.');
  } else if (!request.may(`/storage/${storageOf(volid)}`, 'Datastore.Allocate')) {
    const owner = /(?:vm-|base-|subvol-|pm-\w+_)(\d+)/.exec(volid)?.[1];
    if (owner) request.need(`/vms/${owner}`, 'VM.Config.Disk');
    else request.need(`/storage/${storageOf(volid)}`, 'Datastore.AllocateSpace', 'Datastore.Audit');
  }
}

/** Checks that a new guest may be made, and returns it, locked and not yet in the cluster. */
export function newGuest(request: Request, type: GuestType, id: string, lock: string): Guest {
  const { cluster, params } = request;
  const vmid = Number(id);
  if (!/^[1-9]\d{2,8}$/.test(id)) badParameter('vmid', 'invalid format - value does not look like a valid VM ID');
  if (params.pool && !cluster.pools.has(params.pool)) die(`pool '${params.pool}' does not exist`);
  if (!params.pool || !request.may(`/pool/${params.pool}`, 'VM.Allocate')) request.need(`/vms/${id}`, 'VM.Allocate');
  const other = cluster.guests.get(vmid);
  if (other) {
    const reason =
      lock === 'clone' ? ': config file already exists' : ` - ${label(other)} already exists on node '${other.node}'`;
    die(`unable to create ${label({ type, vmid })}${reason}`);
  }
  return { ...blankGuest(cluster, type, vmid, request.node.name), pool: params.pool || undefined, config: { lock } };
}

export function blankGuest(cluster: Cluster, type: GuestType, vmid: number, node: string): Guest {
  const inside = { boots: 0, hasAgent: false, ignoresShutdown: false, cards: [] };
  const file = { config: {}, pending: {}, pendingRemovals: new Map(), snapshots: [] };
  return { vmid, type, node, status: 'stopped', serial: cluster.nextSerial(), ...file, ...inside };
}

export function removeGuest(cluster: Cluster, guest: Guest) {
  for (const config of [guest.config, guest.pending]) {
    const volumes = new Set(ownDisks(cluster, { ...guest, config }).map(({ volume }) => volume));
    for (const volume of volumes) cluster.storages.free(volume);
  }
  cluster.guests.delete(guest.vmid);
  cluster.guestFirewalls.delete(guest.vmid);
}

/** Makes a template of a guest, and base images of its disks. */
export function convertToTemplate(cluster: Cluster, guest: Guest) {
  for (const { slot, disk, volume } of ownDisks(cluster, guest)) {
    volume.volid = volume.volid.replace(
      /(vm|subvol)(-\d+-disk)/,
      (_, kind, rest) => `${kind === 'vm' ? 'base' : 'basevol'}${rest}`,
    );
    guest.config[slot] = printDisk({ ...disk, file: volume.volid });
  }
  guest.config.template = '1';
}

/** Moves a guest with its local disks. A replication job to the new node turns round. */
export function moveGuest(cluster: Cluster, guest: Guest, target: string) {
  for (const { volume } of ownDisks(cluster, guest)) if (volume.node) volume.node = target;
  for (const job of cluster.replication.values()) {
    if (Number(job.guest) !== guest.vmid) continue;
    if (job.target === target) job.target = guest.node;
    job.source = target;
  }
  guest.node = target;
}
