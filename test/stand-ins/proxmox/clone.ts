import { randomUUID } from 'node:crypto';
import type { Cluster, Guest, GuestType } from './cluster';
import { die } from './errors';
import { copyFirewall } from './firewall/files';
import * as guests from './guest';
import { MiB, parseProperties, printProperties, printSize } from './properties';
import type { Request } from './request';
import { isFileBased, storageOf } from './storages';
import { printNic } from './vm-config';

/** While the task runs, the clone exists with its name and description, locked and without disks. */
export function cloneGuest(request: Request, type: GuestType) {
  const { cluster, params } = request;
  const source = request.guest(type, 'VM.Clone');
  const clone = guests.newGuest(request, type, params.newid!, 'clone');
  const full = (params.full ?? (source.config.template === '1' ? '0' : '1')) === '1';
  const disks = guests.volumesOf(cluster, source).filter(({ slot }) => !slot.startsWith('unused'));
  const targets = [...new Set(disks.map(({ disk }) => params.storage ?? storageOf(disk.file)))];

  guests.checkUnlocked(source);
  guests.checkName('name', params.name ?? params.hostname);
  if (!full && source.config.template !== '1')
    die('Linked clone feature is not supported for a guest that is no template');
  if (source.status === 'running' && type === 'lxc')
    die('Full clone of a running container is only possible from a snapshot');
  if (source.status === 'running' && source.config.tpmstate0) die('cannot clone TPM state while VM is running');
  for (const key of ['storage', 'format'])
    if (!full && params[key]) die(`parameter '${key}' not allowed for linked clones`);
  for (const id of targets) {
    request.need(`/storage/${id}`, 'Datastore.AllocateSpace');
    const { type } = cluster.storages.on(source.node, id);
    if (!full && ['lvm', 'drbd'].includes(type)) die(`Linked clone feature is not supported for storage '${id}'`);
  }
  if (params.target && params.target !== source.node) {
    clone.node = cluster.node(params.target).name;
    const local = targets.find((id) => !cluster.storages.on(clone.node, id).shared);
    if (disks.some(({ volume }) => volume.node)) die(`can't clone VM to node '${clone.node}' (VM uses local storage)`);
    if (local) die(`can't clone to non-shared storage '${local}'`);
  }

  copySettings(
    request,
    source,
    clone,
    disks.map(({ slot }) => slot),
  );
  cluster.guests.set(clone.vmid, clone);
  const firewall = cluster.guestFirewalls.get(source.vmid);
  if (firewall) cluster.guestFirewalls.set(clone.vmid, copyFirewall(firewall));
  else cluster.guestFirewalls.delete(clone.vmid);
  return request.task(guests.taskName(source, 'clone'), clone.vmid, {
    after: cluster.storages.lockForCopy(clone.node, full ? targets : []),
    run() {
      for (const { slot, disk, volume } of disks) {
        const id = params.storage ?? storageOf(disk.file);
        const name = disk.file.includes('cloudinit') ? `vm-${clone.vmid}-cloudinit` : undefined;
        const format =
          isFileBased(cluster.storages.get(id)) && type === 'qemu' ? (params.format ?? volume.format) : undefined;
        const data = {
          content: volume.content,
          size: name ? 4 * MiB : volume.size,
          vmid: clone.vmid,
          source: volume.volid,
        };
        const copy = cluster.storages.allocate(clone.node, id, data, format, name);
        if (!full && !name && cluster.storages.get(id).type !== 'lvmthin') {
          copy.volid = `${volume.volid}/${copy.volid.slice(id.length + 1)}`;
        }
        clone.config[slot] = guests.printDisk({ ...disk, file: copy.volid, size: printSize(copy.size) });
      }
      delete clone.config.lock;
    },
    undo: () => guests.removeGuest(cluster, clone),
  });
}

function copySettings(request: Request, source: Guest, clone: Guest, copiedLater: string[]) {
  const { cluster, params } = request;
  const { config } = clone;
  for (const [key, value] of Object.entries(source.config)) {
    if (key === 'template' || key.startsWith('unused') || copiedLater.includes(key)) continue;
    config[key] = value;
    if (/^net\d/.test(key)) guests.needBridge(request, value);
  }
  renewIdentity(cluster, clone);
  if (clone.type === 'qemu') config.name = params.name ?? `Copy-of-VM-${source.config.name ?? source.vmid}`;
  else if (params.hostname) config.hostname = params.hostname;
  if (params.description) config.description = params.description.trimEnd() + (clone.type === 'lxc' ? '\n' : '');
  clone.hasAgent = source.hasAgent;
}

/** Gives a copy new MAC addresses, and a VM new UUIDs. */
export function renewIdentity(cluster: Cluster, { type, config }: Guest) {
  for (const [key, value] of Object.entries(config).filter(([key]) => /^net\d/.test(key))) {
    config[key] =
      type === 'qemu'
        ? printNic(cluster, value, true)
        : printProperties({ ...parseProperties(value), hwaddr: guests.newMac(cluster) }, '', ['name']);
  }
  if (type === 'lxc') return;
  config.smbios1 = printProperties({ ...parseProperties(config.smbios1), uuid: randomUUID() });
  if (config.vmgenid) config.vmgenid = randomUUID();
}
