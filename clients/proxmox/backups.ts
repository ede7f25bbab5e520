import { ApiError, type ProxmoxApi } from './api';
import type { Archive } from './catalog';
import type { GuestRef } from './types';

/** Copying a large guest takes hours. */
export const COPY_TIMEOUT_S = 48 * 3600;

export type Taken = Pick<Archive, 'volid' | 'ctime' | 'size' | 'notes'>;

/** Backs a guest up without interrupting it, where Proxmox can, and prunes nothing. */
export async function takeBackup(api: ProxmoxApi, guest: GuestRef, storage: string, note: string): Promise<Taken> {
  const { node, vmid } = guest;
  const list = (): Promise<Taken[]> =>
    api.get(`/nodes/${node}/storage/${storage}/content`, { content: 'backup', vmid });
  const before = new Set((await list()).map(({ volid }) => volid));
  const settings = { mode: 'snapshot', compress: 'zstd', 'prune-backups': 'keep-all=1', 'notes-template': note };
  await api.post(`/nodes/${node}/vzdump`, { vmid, storage, ...settings }, COPY_TIMEOUT_S);
  // Proxmox reports success for a guest that has left the node, and does nothing.
  const made = (await list()).find(({ volid }) => !before.has(volid));
  if (!made) throw new ApiError(`\`${storage}\` shows no new backup of VMID ${vmid}`);
  return made;
}
