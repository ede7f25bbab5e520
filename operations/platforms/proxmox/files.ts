// Files on a storage that no state holds.
import type { ProxmoxApi } from '../../../clients/proxmox/api';
import { LiveCluster } from '../../../clients/proxmox/cluster';

/** A node and a volume id, joined by a space. */
export type File = string;

export function partsOf(file: File): { node: string; volume: string; storage: string; content: string; name: string } {
  const [node = '', volume = ''] = file.split(' ');
  const [storage = '', content = '', name = ''] = volume.split(/[:/]/);
  return { node, volume, storage, content, name };
}

export function nameOf(file: File): string {
  const { name, node } = partsOf(file);
  return `${name} on ${node}`;
}

/** Undefined where the token cannot tell, or may not delete it. */
export async function exists(file: File, live: LiveCluster): Promise<boolean | undefined> {
  const { node, volume, storage, content } = partsOf(file);
  const found = (await live.isOnline(node)) && (await live.storage(node, storage));
  if (!found || !found.active || !found.content.includes(content)) return undefined;
  if (!(await live.may(`/storage/${storage}`, 'Datastore.Allocate'))) return undefined;
  return (await live.files(node, storage, content))?.includes(volume);
}

export async function remove(file: File, api: ProxmoxApi): Promise<void> {
  const { node, volume, storage } = partsOf(file);
  // On a shared storage, it has gone with another node's.
  if (!(await exists(file, new LiveCluster(api)))) return;
  await api.delete(`/nodes/${node}/storage/${storage}/content/${encodeURIComponent(volume)}`);
}
