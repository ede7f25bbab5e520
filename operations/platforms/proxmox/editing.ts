import { isDeepStrictEqual } from 'node:util';
import { guestPath, type LiveGuest, type ProxmoxApi } from '../../../clients/proxmox/api';
import { COPY_TIMEOUT_S } from '../../../clients/proxmox/backups';
import { SiteformError } from '../../../lib/errors';
import type { Sighting } from './identity';
import { locate, sight } from './observe';
import type { Present } from './roster';
import type { Edit } from './slots/edits';

interface Work {
  readonly reviewed: readonly Edit[];
  readonly site: string;
  editsOf(live: Sighting): readonly Edit[];
}

/** Works each edit out from the configuration as the last has left it, and makes none that was not reviewed. */
export async function makeEdits(api: ProxmoxApi, member: Present, { reviewed, site, editsOf }: Work): Promise<void> {
  const due = [...reviewed];
  for (;;) {
    const live = await sight(api, await locate(api, member.live.vmid));
    // That it was shut down for its turn must not add to what is due.
    const [next] = editsOf({ ...live, status: member.live.status });
    if (!next) return;
    const index = due.findIndex(
      ({ slot, differences }) => slot === next.slot && isDeepStrictEqual(differences, next.differences),
    );
    if (index < 0) {
      throw new SiteformError(
        `${next.slot} of \`${member.name}\` is not as in the review: run \`siteform up ${site}\` again`,
      );
    }
    due.splice(index, 1);
    await makeEdit(api, live, next, live.config.digest?.toString());
  }
}

/** With the `digest` of the configuration that it was worked out from, Proxmox refuses if that has changed. */
function makeEdit(api: ProxmoxApi, guest: LiveGuest, { action, slot, params }: Edit, digest?: string): Promise<void> {
  const [path, isVm, checked] = [guestPath(guest), guest.type === 'qemu', { ...params, digest }];
  if (action === 'migrate') return api.post(`${path}/migrate`, params, COPY_TIMEOUT_S);
  if (action === 'resize') return api.put(`${path}/resize`, checked);
  if (action === 'move') {
    return isVm
      ? api.post(`${path}/move_disk`, { ...checked, disk: slot })
      : api.post(`${path}/move_volume`, { ...checked, volume: slot });
  }
  // Only as a task may a VM's change take as long as a new volume can.
  return isVm ? api.post(`${path}/config`, checked) : api.put(`${path}/config`, checked);
}
