// What stands in the way of moving or growing a volume, beyond what its own slot shows.
import { type GuestConfig, guestPath, parseProperties, type ProxmoxApi } from '../../../clients/proxmox/api';
import { LiveCluster } from '../../../clients/proxmox/cluster';
import { obstacleToMigration } from './migration';
import type { Present } from './roster';
import type { Edit } from './slots/edits';

export interface Circumstances {
  /** The configuration without the changes that are pending. */
  readonly current: GuestConfig;
  /** By the storage's name. */
  readonly storageTypes: ReadonlyMap<string, string>;
}

/** Proxmox mirrors no disk that uses io_uring to these. */
const WITHOUT_IO_URING = ['lvm', 'cifs'];

function isOfVolume({ action }: Edit): boolean {
  return action === 'move' || action === 'resize';
}

/** The edits, each with what it takes here and now. */
export async function weigh(api: ProxmoxApi, member: Present, all: readonly Edit[]): Promise<readonly Edit[]> {
  const { live } = member;
  const obstacle = all.some(({ action }) => action === 'migrate') ? await obstacleToMigration(api, member) : undefined;
  const edits = all.map((edit) => (edit.action === 'migrate' ? { ...edit, obstacle } : edit));
  if (!edits.some(isOfVolume)) return edits;
  const [current, storages] = await Promise.all([
    api.get<GuestConfig>(`${guestPath(live)}/config`, { current: true }),
    new LiveCluster(api).storages(live.node),
  ]);
  const storageTypes = new Map(storages.map(({ storage, type }) => [storage, type]));
  return edits.map((edit) => (isOfVolume(edit) ? weighed(edit, live.config, { current, storageTypes }) : edit));
}

export function weighed(edit: Edit, config: GuestConfig, { current, storageTypes }: Circumstances): Edit {
  const { slot, action, params } = edit;
  // Proxmox leaves the pending line as it is. At the next start, the slot would get a volume that the move has deleted.
  if (current[slot] !== config[slot]) {
    return { ...edit, obstacle: { fact: 'has a change pending', help: 'restart the guest from Proxmox first' } };
  }
  if (action !== 'move') return edit;
  if (config.parent !== undefined) {
    return { ...edit, obstacle: { fact: 'may be in a snapshot', help: "delete the guest's snapshots first" } };
  }
  const { aio = 'io_uring' } = parseProperties(config[slot], 'file');
  const isCold = aio === 'io_uring' && WITHOUT_IO_URING.includes(storageTypes.get(String(params.storage)) ?? '');
  return isCold ? { ...edit, takes: 'stop' } : edit;
}
