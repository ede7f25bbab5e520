import type { Guest, GuestType } from '../cluster';
import { die } from '../errors';
import { attach, checkDigest, checkUnlocked, contentsOf, printDisk, volumesOf } from '../guest';
import { parseSize, printSize } from '../properties';
import { type Request, route } from '../request';
import { storageOf } from '../storages';

/** Growing a guest's volumes, and moving them to another storage. */

function diskIn({ cluster }: Request, guest: Guest, slot?: string) {
  return volumesOf(cluster, guest).find((own) => own.slot === slot) ?? die(`disk '${slot}' does not exist`);
}

function resize(request: Request, type: GuestType) {
  const { cluster, params } = request;
  const guest = request.guest(type, 'VM.Config.Disk');
  const { slot, disk, volume } = diskIn(request, guest, params.disk);
  request.need(`/storage/${storageOf(disk.file)}`, 'Datastore.AllocateSpace');
  const size = parseSize(params.size!.replace('+', '')) + (params.size!.startsWith('+') ? volume.size : 0);
  return request.task('resize', guest.vmid, () => {
    checkUnlocked(guest);
    checkDigest(params.digest, contentsOf(guest));
    if (size < volume.size) die(type === 'qemu' ? 'shrinking disks is not supported' : 'unable to shrink disk size');
    cluster.storages.resize(volume, size);
    guest.config[slot] = printDisk({ ...disk, size: printSize(size) });
  });
}

function move(request: Request, type: GuestType) {
  const { cluster, params } = request;
  const guest = request.guest(type, 'VM.Config.Disk');
  request.need(`/storage/${params.storage}`, 'Datastore.AllocateSpace');
  checkUnlocked(guest);
  checkDigest(params.digest, contentsOf(guest));
  const { slot, disk, volume } = diskIn(request, guest, params.disk ?? params.volume);
  if (type === 'lxc' && guest.status === 'running') die('cannot move volumes of a running container');
  if (type === 'lxc' && slot.startsWith('unused'))
    die(`cannot move volume '${slot}', only configured volumes can be moved to another storage`);
  if (type === 'lxc' && params.delete === '1' && guest.snapshots.some(({ data }) => volume.volid in data))
    die("you can't move a volume with snapshots and delete the source");
  if (slot === 'tpmstate0' && guest.status === 'running') die('cannot move TPM state while VM is running');
  const sameFormat = (params.format ?? volume.format) === volume.format;
  if (type === 'qemu' && storageOf(volume.volid) === params.storage && sameFormat)
    die("you can't move to the same storage with same format");

  return request.task(type === 'qemu' ? 'qmmove' : 'move_volume', guest.vmid, () => {
    const { volid, format, node, ...data } = { ...volume, vmid: guest.vmid };
    const name = volid.includes('cloudinit') ? `vm-${guest.vmid}-cloudinit` : undefined;
    const copy = cluster.storages.allocate(guest.node, params.storage!, data, params.format, name);
    if (params.delete === '1') cluster.storages.free(volume);
    else volume.serial = cluster.nextSerial();
    const { format: _, ...settings } = disk;
    attach(cluster, guest, slot, { ...settings, file: copy.volid });
  });
}

const VM = '/nodes/{node}/qemu/{vmid}';
const CT = '/nodes/{node}/lxc/{vmid}';

export const diskRoutes = [
  route(`PUT ${VM}/resize`, 'disk! size! digest', (request) => resize(request, 'qemu')),
  route(`PUT ${CT}/resize`, 'disk! size! digest', (request) => resize(request, 'lxc')),
  route(`POST ${VM}/move_disk`, 'disk! storage! bwlimit delete digest format', (request) => move(request, 'qemu')),
  route(`POST ${CT}/move_volume`, 'volume! storage! bwlimit delete digest', (request) => move(request, 'lxc')),
];
