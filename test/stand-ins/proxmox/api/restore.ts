import { archiveIn } from '../archives';
import { type Backup, checkOverwritable, clearAway, restore } from '../backups';
import type { Guest, GuestType } from '../cluster';
import { normalizeContainerOption, setContainerOption } from '../container-config';
import { badParameter, die } from '../errors';
import * as guests from '../guest';
import { GiB, printSize, type Properties } from '../properties';
import type { Request } from '../request';
import { storageOf } from '../storages';
import { updateVm } from '../vm-config';
import { NEW_DISK } from '../vm-options';

/** The create calls, given an archive. Both clear the old guest away before they write the new one. */

function begin(request: Request, type: GuestType, volid: string) {
  const { cluster, params, node } = request;
  const { backup } = archiveIn(request, volid);
  const old = params.force === '1' ? cluster.guests.get(Number(params.vmid)) : undefined;
  if (backup.type !== type) die(`'${volid}' is not a backup of this type of guest`);
  if (old && old.node !== node.name) die(`${guests.label(old)} already exists on node '${old.node}'`);
  if (old) request.need(`/vms/${old.vmid}`, 'VM.Allocate', 'VM.Backup');
  if (old) checkOverwritable(old, backup);
  const husk = old
    ? guests.blankGuest(cluster, type, old.vmid, old.node)
    : guests.newGuest(request, type, params.vmid!, 'create');
  for (const [key, value] of Object.entries(backup.config))
    if (/^net\d/.test(key)) guests.needBridge(request, params[key] ?? value);
  return { backup, old, husk: Object.assign(husk, { pool: old?.pool, config: { lock: 'create' } as Properties }) };
}

function start(request: Request, { backup, old, husk }: ReturnType<typeof begin>, finish: (guest: Guest) => void) {
  const { cluster, params } = request;
  if (old) clearAway(cluster, old, backup);
  cluster.guests.set(husk.vmid, husk);
  return request.task(guests.taskName(husk, 'restore'), husk.vmid, {
    run() {
      delete husk.config.lock;
      const storage = husk.type === 'qemu' ? params.storage : undefined;
      finish(restore(cluster, backup, { vmid: husk.vmid, unique: params.unique === '1', storage }));
    },
    undo() {
      if (husk.type === 'lxc' || !old) cluster.guests.delete(husk.vmid);
      else husk.config = { memory: '128' };
    },
  });
}

export function restoreVm(request: Request, options: Properties) {
  const drive = Object.keys(options).find((key) => guests.isDisk('qemu', key));
  if (drive) badParameter(drive, "option conflicts with option 'archive'");
  const begun = begin(request, 'qemu', request.params.archive!);
  for (const { volid } of Object.values(begun.backup.volumes)) {
    const storage = request.params.storage ?? storageOf(volid);
    request.cluster.storages.on(request.node.name, storage, 'images');
    request.need(`/storage/${storage}`, 'Datastore.AllocateSpace');
  }
  return start(request, begun, (vm) => updateVm(request.cluster, vm, options));
}

export function restoreContainer(request: Request, options: Properties) {
  const begun = begin(request, 'lxc', request.params.ostemplate!);
  const { cluster, params } = request;
  const mounts = mountsFor(request, begun.backup, options);
  const others = Object.entries(begun.backup.config).filter(([key]) => !guests.isDisk('lxc', key));
  // With VM.Backup alone, the container keeps the firewall file that it has.
  const firewall = begun.old && !request.may(`/vms/${params.vmid}`, 'VM.Allocate') ? undefined : begun.backup.firewall;
  const backup = { ...begun.backup, firewall, config: { ...Object.fromEntries(others), ...mounts } };
  return start(request, { ...begun, backup }, (ct) => {
    for (const [key, value] of Object.entries(options)) {
      // With `unique`, each NIC is the backup's, whatever was given.
      const isOverruled = params.unique === '1' && /^net\d/.test(key) && key in backup.config;
      if (!guests.isDisk('lxc', key) && !isOverruled)
        setContainerOption(cluster, ct, key, normalizeContainerOption(key, value));
    }
  });
}

/** Those that are given, or with none given all that the backup names, on one storage. */
function mountsFor(request: Request, backup: Backup, options: Properties) {
  const given = guests.disksOf({ type: 'lxc', config: options });
  if (given.length > 0 && !options.rootfs) die("mount points configured, but 'rootfs' not set - aborting");
  const mounts = (given.length > 0 ? given : guests.disksOf(backup)).map(({ slot, disk }) => {
    if (disk.file.startsWith('/')) {
      if (!request.isRoot) die(`restoring '${slot}' to bind mount is only possible for root`);
      return [slot, guests.printDisk(disk)];
    }
    const [, storage = request.params.storage ?? 'local', gb] = (given.length > 0 && NEW_DISK.exec(disk.file)) || [];
    request.cluster.storages.on(request.node.name, storage, 'rootdir');
    return [
      slot,
      guests.printDisk({ ...disk, file: `${storage}:new`, size: gb ? printSize(Number(gb) * GiB) : disk.size! }),
    ];
  });
  return Object.fromEntries(mounts);
}
