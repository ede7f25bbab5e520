// The backups that a cluster's storages hold.
import { unescape } from 'node:querystring';
import type { LiveCluster } from './cluster';
import { isOn, parseProperties, splitList } from './properties';
import type { GuestConfig, LiveBackupJob, LiveGuest } from './types';

export interface Archive {
  readonly volid: string;
  readonly storage: string;
  /** A node that can read it. */
  readonly node: string;
  readonly isShared: boolean;
  readonly vmid: number;
  /** In seconds since 1970. */
  readonly ctime: number;
  /** In bytes. */
  readonly size?: number;
  readonly notes?: string;
  /** Only a Proxmox Backup Server verifies. */
  readonly verification?: { readonly state: string };
}

export interface Contents {
  readonly type: LiveGuest['type'];
  /** The guest's, at the time. */
  readonly config: GuestConfig;
  /** The slots whose data it holds. */
  readonly slots: readonly string[];
}

export interface Catalog {
  /** The newest first. Proxmox leaves out those that the credentials may not restore. */
  readonly archives: readonly Archive[];
  /** The storages that did not answer. */
  readonly unread: readonly string[];
}

export async function catalogOf(live: LiveCluster): Promise<Catalog> {
  const nodes = await live.onlineNodes();
  const all = await Promise.all(
    nodes.map(async (node) => (await live.storages(node)).map((each) => ({ ...each, node }))),
  );
  const places = all
    .flat()
    .filter(({ content }) => splitList(content).includes('backup'))
    .sort((a, b) => Number(a.active) - Number(b.active));
  const once = new Map(places.map((place) => [`${place.storage} ${place.shared ? '' : place.node}`, place]));

  const unread: string[] = [];
  const lists = [...once.values()].map(async ({ node, storage, shared }) => {
    try {
      const found = await live.get<Archive[]>(`/nodes/${node}/storage/${storage}/content`, { content: 'backup' });
      return found.map((each) => ({ ...each, vmid: Number(each.vmid), node, storage, isShared: Boolean(shared) }));
    } catch (error) {
      if (!(error as { status?: number }).status) throw error;
      unread.push(storage);
      return [];
    }
  });
  return { archives: (await Promise.all(lists)).flat().sort((a, b) => b.ctime - a.ctime), unread };
}

export async function contentsOf(live: LiveCluster, { node, volid }: Archive): Promise<Contents> {
  const text = await live.get<string>(`/nodes/${node}/vzdump/extractconfig`, { volume: volid });
  const settings = [...text.matchAll(/^([a-z][\w.-]*): *(.*)$/gm)].map(([, key, value]) => [key, value]);
  const comments = [...text.matchAll(/^#(?!qmdump#)(.*)$/gm)].map(([, line = '']) => unescape(line));
  const config: GuestConfig = { ...Object.fromEntries(settings), description: comments.join('\n') };
  if (!('rootfs' in config)) {
    return { type: 'qemu', config, slots: [...text.matchAll(/^#qmdump#map:(\w+):/gm)].map(([, slot = '']) => slot) };
  }
  const isSaved = ({ backup, volume = '' }: Record<string, string | undefined>): boolean =>
    isOn(backup) && !volume.startsWith('/');
  const mounts = Object.keys(config).filter(
    (key) => /^mp\d+$/.test(key) && isSaved(parseProperties(config[key], 'volume')),
  );
  return { type: 'lxc', config, slots: ['rootfs', ...mounts] };
}

/** Whether a job selects a guest, where that is now. */
export function covers(job: LiveBackupJob, guest: Pick<LiveGuest, 'vmid' | 'node' | 'pool'>): boolean {
  const isIn = (list: string | undefined): boolean => splitList(list).includes(String(guest.vmid));
  if (job.node && job.node !== guest.node) return false;
  return job.pool ? job.pool === guest.pool : isOn(job.all) ? !isIn(job.exclude) : isIn(job.vmid);
}

/** Whether it is for a list of guests, and has no setting that the provider cannot read or a token send again. */
export function isPlainJob(job: LiveBackupJob): boolean {
  const beyond = [job.node, job.pool, job.all, job.script, job.tmpdir, job.dumpdir, job.fleecing, job['exclude-path']];
  return Boolean(job.vmid) && !beyond.some(Boolean);
}
