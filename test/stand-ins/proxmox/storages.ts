import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import type { Cluster } from './cluster';
import type { StorageDescription } from './description';
import { ApiError, die } from './errors';
import { GiB, KiB, MiB, type Properties } from './properties';

export interface Storage {
  id: string;
  type: string;
  content: string[];
  nodes?: string[];
  shared: boolean;
  sizeGb: number;
  /** The rest of its entry in storage.cfg, such as `path` or `disable`. */
  options: Properties;
}

export interface Volume {
  volid: string;
  /** Unset on shared storage. */
  node?: string;
  content: string;
  format: string;
  size: number;
  vmid?: number;
  /** Stands for the data: it survives a move or a resize, and nothing else has it. */
  serial: number;
  /** What a test has written to it. Backups and snapshots carry it. */
  data?: string;
  /** The URL or volume that it is a copy of. */
  source?: string;
  /** A snippet's text. */
  text?: string;
}

/** Stands for a third-party plugin, such as LINSTOR's. What it throws fails the call. */
export interface StoragePlugin {
  /** Returns the volume's name. */
  alloc(config: Properties, disk: { node: string; vmid: number; sizeKib: number; name?: string }): string;
  resize(config: Properties, volume: string, sizeKib: number): void;
  free(config: Properties, volume: string): void;
}

export const DRBD_OPTIONS = 'resourcegroup controller preferlocal statuscache exactsize allowtwoprimaries';
const FILE_BASED = ['dir', 'nfs', 'cifs', 'cephfs'];
const SHARED = ['nfs', 'cifs', 'cephfs', 'rbd', 'drbd', 'pbs'];
const THICK = ['lvm'];
export const FILE_CONTENT = ['iso', 'vztmpl', 'import', 'snippets', 'backup'];

export const storageOf = (volid: string) => volid.split(':')[0]!;
export const isFileBased = (storage: Pick<Storage, 'type'>) => FILE_BASED.includes(storage.type);

/** The storages and what lies on them. */
export class Storages {
  readonly byId = new Map<string, Storage>();
  volumes: Volume[] = [];
  private readonly locked = new Set<string>();

  constructor(private readonly cluster: Cluster) {}

  add(id: string, { type, content = ['images', 'rootdir'], nodes, sizeGb = 2000 }: StorageDescription) {
    const path = id === 'local' ? '/var/lib/vz' : `/mnt/pve/${id}`;
    const options: Properties = isFileBased({ type }) ? { path } : {};
    const storage = { id, type, content: [...content], nodes, shared: SHARED.includes(type), sizeGb, options };
    this.byId.set(id, storage);
    return storage;
  }

  get(id: string) {
    return this.byId.get(id) ?? die(`storage '${id}' does not exist`);
  }

  isOn(storage: Storage, node: string) {
    return storage.nodes?.includes(node) ?? true;
  }

  /** The storage, if the node can use it, and for that content. */
  on(node: string, id: string, content?: string) {
    const storage = this.get(id);
    if (storage.options.disable === '1') die(`storage '${id}' is disabled`);
    if (!this.isOn(storage, node)) die(`storage '${id}' is not available on node '${node}'`);
    if (content && !storage.content.includes(content))
      die(`storage '${id}' does not support content-type '${content}'`);
    return storage;
  }

  list(node: string, id: string) {
    const here = this.volumes.filter((volume) => storageOf(volume.volid) === id && (volume.node ?? node) === node);
    return [...here, ...this.snippetsOnHost(node, this.get(id))];
  }

  find(node: string, volid: string) {
    return this.list(node, storageOf(volid)).find((volume) => volume.volid === volid);
  }

  volume(node: string, volid: string) {
    this.on(node, storageOf(volid));
    return this.find(node, volid) ?? die(`volume '${volid}' does not exist`);
  }

  used(node: string, id: string) {
    return this.list(node, id).reduce((sum, volume) => sum + volume.size, 0);
  }

  /** Puts a file such as `local:iso/router.iso` on a node. An image to import is a disk of 3 GiB. */
  addFile(node: string, volid: string, details: Partial<Volume> = {}) {
    const content = /:(\w+)\//.exec(volid)?.[1] ?? die(`unable to parse volume ID '${volid}'`);
    const format = { iso: 'iso', vztmpl: 'tzst', snippets: 'snippet' }[content] ?? volid.split('.').at(-1)!;
    const size = content === 'import' ? 3 * GiB : 300 * MiB;
    return this.find(node, volid) ?? this.put(node, { volid, content, format, size, ...details });
  }

  /** Allocates a guest's disk, named as that kind of storage names it. */
  allocate(
    node: string,
    id: string,
    disk: Omit<Volume, 'volid' | 'serial' | 'format'>,
    format?: string,
    name?: string,
  ) {
    const storage = this.on(node, id, disk.content);
    if (format && format !== 'raw' && !isFileBased(storage)) die(`unsupported format '${format}'`);
    if (THICK.includes(storage.type) && this.used(node, id) + disk.size > storage.sizeGb * GiB) {
      die(`not enough free space on storage '${id}'`);
    }
    const subvolume = storage.type === 'zfspool' && disk.content === 'rootdir';
    const actual = subvolume ? 'subvol' : (format ?? 'raw');
    const taken = this.list(node, id).filter((volume) => volume.vmid === disk.vmid);
    let index = 0;
    while (taken.some((volume) => new RegExp(`-disk-${index}(\\.|$)`).test(volume.volid))) index++;

    let volname = name ?? `${subvolume ? 'subvol' : 'vm'}-${disk.vmid}-disk-${index}`;
    if (isFileBased(storage)) volname = `${disk.vmid}/${volname}.${actual}`;
    if (storage.type === 'drbd' && !name) {
      volname = `pm-${this.cluster.nextSerial().toString(16).padStart(8, '0')}_${disk.vmid}`;
    }
    const request = { node, vmid: disk.vmid!, sizeKib: disk.size / KiB, name };
    volname = this.withPlugin(id, (plugin, config) => plugin.alloc(config, request)) ?? volname;
    if (this.find(node, `${id}:${volname}`)) die(`volume '${id}:${volname}' already exists`);
    return this.put(node, { ...disk, volid: `${id}:${volname}`, format: actual });
  }

  resize(volume: Volume, size: number) {
    const [id, name] = volume.volid.split(':') as [string, string];
    this.withPlugin(id, (plugin, config) => plugin.resize(config, name, size / KiB));
    volume.size = size;
  }

  free(volume: Volume) {
    const [id, name] = volume.volid.split(':') as [string, string];
    this.withPlugin(id, (plugin, config) => plugin.free(config, name));
    this.volumes = this.volumes.filter((other) => other !== volume);
  }

  /** With `exclusiveClones`, holds the storages for the time of a copy, or fails if another copy holds one. */
  lockForCopy(node: string, ids: string[]) {
    if (!this.cluster.exclusiveClones || !ids.length) return undefined;
    const locks = ids.map((id) => (this.get(id).shared ? id : `${node}/${id}`));
    const busy = ids.find((_, index) => this.locked.has(locks[index]!));
    if (busy) {
      return Promise.reject(
        new ApiError(500, `can't lock file '/var/lock/pve-manager/pve-storage-${busy}' - got timeout`),
      );
    }
    locks.forEach((lock) => this.locked.add(lock));
    return setTimeout(900).then(() => locks.forEach((lock) => this.locked.delete(lock)));
  }

  private withPlugin<T>(id: string, work: (plugin: StoragePlugin, config: Properties) => T) {
    const { type, options } = this.get(id);
    const plugin = this.cluster.storagePlugins[type];
    try {
      return plugin && work(plugin, { ...options, storage: id, type });
    } catch (error) {
      die((error as Error).message);
    }
  }

  private put(node: string, details: Omit<Volume, 'serial'>) {
    const { shared } = this.get(storageOf(details.volid));
    const volume: Volume = { serial: this.cluster.nextSerial(), ...details, node: shared ? undefined : node };
    this.volumes.push(volume);
    return volume;
  }

  private snippetsOnHost(node: string, storage: Storage): Volume[] {
    const root = this.cluster.nodes.get(node)?.root;
    const folder = `${root}${storage.options.path}/snippets`;
    if (!root || !existsSync(folder)) return [];
    return readdirSync(folder).map((name) => {
      const text = readFileSync(`${folder}/${name}`, 'utf8');
      const volid = `${storage.id}:snippets/${name}`;
      return { volid, node, content: 'snippets', format: 'snippet', size: text.length, serial: 0, text };
    });
  }
}
