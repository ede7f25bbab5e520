import { randomUUID } from 'node:crypto';
import { renewIdentity } from './clone';
import type { Cluster, Guest } from './cluster';
import { die } from './errors';
import { copyFirewall, type FirewallFile } from './firewall/files';
import * as guests from './guest';
import { parseSize, type Properties } from './properties';
import { storageOf, type Volume } from './storages';

/** After vzdump, qemu-server's `restore_update_config_line` and pve-container's `restore_configuration`. */

export interface Backup extends Pick<Guest, 'vmid' | 'type' | 'node' | 'config' | 'hasAgent' | 'createdWith'> {
  /** By slot. */
  volumes: Record<string, Volume>;
  firewall?: FirewallFile;
}

export interface RestoreOptions {
  /** @default - the one that it had. A guest that holds it is overwritten, and must be stopped */
  vmid?: number;
  /** @default - that of the guest that is overwritten, or else the one that it was on */
  node?: string;
  /** Gives it new MAC addresses and a new SMBIOS UUID. */
  unique?: boolean;
  /** For every volume. @default - where each was */
  storage?: string;
}

/** A VM's disks are in a backup unless marked, and a container's mount points only if marked. */
const isBackedUp = (slot: string, { backup }: Properties) => (slot.startsWith('mp') ? backup === '1' : backup !== '0');

export function backUp(cluster: Cluster, guest: Guest): Backup {
  const { vmid, type, node, hasAgent, createdWith } = guest;
  const settings = Object.entries(guest.config).filter(([key]) => !/^(lock|parent|unused\d+)$/.test(key));
  const volumes = guests
    .volumesOf(cluster, guest)
    .filter(({ slot, disk }) => !slot.startsWith('unused') && isBackedUp(slot, disk))
    .map(({ slot, volume }) => [slot, { ...volume }]);
  const contents = { config: Object.fromEntries(settings), volumes: Object.fromEntries(volumes) };
  const firewall = cluster.guestFirewalls.get(vmid);
  return {
    vmid,
    type,
    node,
    hasAgent,
    createdWith,
    ...contents,
    ...(firewall && { firewall: copyFirewall(firewall) }),
  };
}

export function restore(
  cluster: Cluster,
  backup: Backup,
  { vmid = backup.vmid, node, unique, storage }: RestoreOptions,
) {
  const { type, hasAgent, createdWith } = backup;
  const old = cluster.guests.get(vmid);
  if (old) clearAway(cluster, old, backup);
  const guest = guests.blankGuest(cluster, type, vmid, node ?? old?.node ?? backup.node);
  Object.assign(guest, { hasAgent, createdWith, pool: old?.pool, config: { ...backup.config } });

  for (const { slot, disk } of guests.disksOf(backup)) {
    const saved = backup.volumes[slot];
    if (!saved && type === 'qemu' && disk.backup === '0') Reflect.deleteProperty(guest.config, slot);
    // A mount point that was left out comes back empty.
    else if (saved || (type === 'lxc' && !disk.file.startsWith('/'))) {
      const content = type === 'qemu' ? 'images' : 'rootdir';
      const data = {
        content,
        vmid,
        size: saved?.size ?? parseSize(disk.size!),
        source: saved?.volid,
        data: saved?.data,
      };
      const name = disk.file.includes('cloudinit') ? `vm-${vmid}-cloudinit` : undefined;
      const { volid } = cluster.storages.allocate(guest.node, storage ?? storageOf(disk.file), data, undefined, name);
      guest.config[slot] = guests.printDisk({ ...disk, file: volid });
    }
  }
  // A VM's restore ends with a search for the volumes that bear its VMID.
  const strays =
    type === 'qemu' ? cluster.storages.volumes.filter((each) => each.vmid === vmid && !each.strandedAt) : [];
  for (const { volid, node = guest.node } of strays) if (node === guest.node) guests.keepAsUnused(guest, volid);
  if (guest.config.vmgenid) guest.config.vmgenid = randomUUID();
  if (unique) renewIdentity(cluster, guest);
  // A backup without a firewall file leaves the present one in place.
  if (backup.firewall) cluster.guestFirewalls.set(vmid, copyFirewall(backup.firewall));
  cluster.guests.set(vmid, guest);
  return guest;
}

export function checkOverwritable(old: Guest, backup: Backup) {
  const action = `unable to restore ${guests.label(old)}`;
  if (old.type !== backup.type) die(`${action} - it is a guest of another type`);
  if (old.status === 'running') die(`${action} - it is running`);
  guests.checkUnprotected(old, action);
  guests.checkUnlocked(old);
}

/** A VM keeps the volumes in slots that the backup lacks. A container keeps none. */
export function clearAway(cluster: Cluster, old: Guest, backup: Backup) {
  checkOverwritable(old, backup);
  for (const { slot, volume } of guests.ownDisks(cluster, old)) {
    if (old.type === 'lxc' || backup.volumes[slot]) cluster.storages.free(volume);
  }
}
