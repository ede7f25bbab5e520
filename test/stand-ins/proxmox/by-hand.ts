import { ROOT } from './access';
import { backUp, type Backup, restore, type RestoreOptions } from './backups';
import { Cluster, type GuestType } from './cluster';
import { ApiError, explain } from './errors';
import { disksOf, moveGuest, sidOf, volumesOf } from './guest';
import { cutPower, powerOff, start } from './power';
import { GiB } from './properties';
import { dispatch } from './router';
import { toParams } from './server';

/** A guest's VMID or name. */
type Key = number | string;

interface DiskOptions {
  /** @default - that of the guest's first volume */
  storage?: string;
  /** @default 10 */
  sizeGb?: number;
  /** The VMID that the volume is named after. Proxmox's CSI driver uses 9999. @default - the guest's */
  owner?: number;
}

interface GuestOptions {
  name: string;
  /** @default 'qemu' */
  type?: GuestType;
  /** @default - the first */
  node?: string;
  /** @default - the first that takes disks */
  storage?: string;
  config?: Record<string, unknown>;
}

/** A cluster with an administrator at work on it. Nothing that they do is in the log of requests. */
export class AdministeredCluster extends Cluster {
  /** Calls the API directly. A failed task throws too. */
  call(method: string, path: string, params: Record<string, unknown> = {}, who = ROOT): any {
    const before = this.tasks.all.length;
    try {
      const data = dispatch(this, who.split('=')[0]!, method, path, toParams(params));
      const failed = this.tasks.all.slice(before).find(({ exitstatus = 'OK' }) => exitstatus !== 'OK');
      if (failed) throw new ApiError(500, failed.exitstatus!);
      return JSON.parse(JSON.stringify(data));
    } catch (error) {
      throw error instanceof ApiError ? new ApiError(error.status, explain(error), error.errors) : error;
    }
  }

  /** `qm set` or `pct set`. */
  set(key: Key, options: Record<string, unknown>) {
    this.callOn(key, 'PUT', '/config', options);
  }

  /** Puts a new volume in a slot such as `scsi3`, `tpmstate0` or `mp2`, and returns it. */
  attach(key: Key, slot: string, { storage, sizeGb = 10, owner }: DiskOptions = {}) {
    const guest = this.guest(key);
    const id = storage ?? volumesOf(this, guest)[0]!.volume.volid.split(':')[0]!;
    const content = guest.type === 'qemu' ? 'images' : 'rootdir';
    const volume = this.storages.allocate(guest.node, id, { content, vmid: owner ?? guest.vmid, size: sizeGb * GiB });
    const settings = { mp: `,mp=/mnt/${slot}`, tpmstate: ',version=v2.0', efidisk: ',efitype=4m' };
    this.set(key, { [slot]: volume.volid + (settings[slot.replace(/\d+$/, '') as keyof typeof settings] ?? '') });
    return volume;
  }

  /** The volume stays, as `unusedN`. Detaching that deletes it. */
  detach(key: Key, slot: string) {
    this.set(key, { delete: slot });
  }

  /** Empties the drives that hold an ISO. */
  eject(key: Key) {
    const drives = disksOf(this.guest(key)).filter(({ disk }) => disk.file.includes(':iso/'));
    this.set(key, Object.fromEntries(drives.map(({ slot }) => [slot, 'none,media=cdrom'])));
  }

  retag(key: Key, tags: string[]) {
    this.set(key, tags.length ? { tags: tags.join(';') } : { delete: 'tags' });
  }

  /** A full clone, stopped, on its source's node. */
  clone(key: Key, newid: number, name?: string) {
    const named = this.guest(key).type === 'qemu' ? { name } : { hostname: name };
    this.callOn(key, 'POST', '/clone', { newid, full: 1, ...named });
    return this.guest(newid);
  }

  /** A stopped guest with a disk of 8 GiB and a NIC. A container needs a template among the cluster's files. */
  makeGuest(vmid: number, { name, type = 'qemu', node = [...this.nodes.keys()][0]!, storage, config }: GuestOptions) {
    const id = storage ?? [...this.storages.byId.values()].find(({ content }) => content.includes('images'))!.id;
    const bridge = `bridge=${this.node(node).bridges[0]}`;
    const ostemplate = this.storages.volumes.find(({ content }) => content === 'vztmpl')?.volid;
    const hardware =
      type === 'qemu'
        ? { name, scsi0: `${id}:8`, net0: `virtio,${bridge}` }
        : { hostname: name, rootfs: `${id}:8`, net0: `name=eth0,${bridge}`, ostemplate };
    this.call('POST', `/nodes/${node}/${type}`, { vmid, ...hardware, ...config });
    return this.guest(vmid);
  }

  /** Stops a guest and destroys it, with `purge`. */
  delete(key: Key) {
    this.stop(key);
    this.callOn(key, 'DELETE', '', { purge: 1 });
  }

  start(key: Key) {
    this.tellHa(key, 'started');
    start(this, this.guest(key));
  }

  /** Shuts a guest down from inside, so that it is no power cut even if the guest ignores Proxmox. */
  stop(key: Key) {
    this.tellHa(key, 'stopped');
    powerOff(this, this.guest(key));
  }

  /** A running VM moves live, and a running container is restarted. */
  migrate(key: Key, target: string) {
    const how = this.guest(key).type === 'qemu' ? { online: 1, 'with-local-disks': 1 } : { restart: 1 };
    this.callOn(key, 'POST', '/migrate', { target, ...how });
  }

  /** Moves a guest as HA does after the loss of its node: it starts again over there. */
  failover(key: Key, target: string) {
    const guest = this.guest(key);
    const wasRunning = guest.status === 'running';
    cutPower(this, guest);
    moveGuest(this, guest, this.node(target).name);
    if (wasRunning) start(this, guest);
  }

  /** Edits a node's network and does not apply it. Without `settings`, the draft has a new bridge `vmbr99`. */
  leaveDraft(node: string, settings: Record<string, unknown> = { iface: 'vmbr99', type: 'bridge', autostart: 1 }) {
    const { draft, interfaces } = this.node(node);
    if (String(settings.iface) in (draft ?? interfaces))
      this.call('PUT', `/nodes/${node}/network/${settings.iface}`, settings);
    else this.call('POST', `/nodes/${node}/network`, settings);
  }

  lock(key: Key, reason = 'backup') {
    this.guest(key).config.lock = reason;
  }

  unlock(key: Key) {
    delete this.guest(key).config.lock;
  }

  /** As the scheduler would, for a job with a list of VMIDs. */
  runJob(id: string) {
    const { vmid, storage, mode, 'notes-template': notes, 'prune-backups': prune } = this.backupJobs.get(id)!;
    for (const { name } of [...this.nodes.values()].filter(({ online }) => online)) {
      this.call('POST', `/nodes/${name}/vzdump`, {
        vmid,
        storage,
        mode,
        'notes-template': notes,
        'prune-backups': prune,
      });
    }
  }

  backUp(key: Key) {
    return backUp(this, this.guest(key));
  }

  /** The guest is left stopped. */
  restore(backup: Backup, options: RestoreOptions = {}) {
    return restore(this, backup, options);
  }

  private callOn(key: Key, method: string, path: string, params: Record<string, unknown>) {
    const { node, type, vmid } = this.guest(key);
    this.call(method, `/nodes/${node}/${type}/${vmid}${path}`, params);
  }

  private tellHa(key: Key, state: string) {
    const resource = this.ha.resources.get(sidOf(this.guest(key)));
    if (resource && resource.state !== 'ignored') resource.state = state;
  }
}
