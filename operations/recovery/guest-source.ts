// What a guest is restored from.
import { type GuestConfig, guestPath } from '../../clients/proxmox/api';
import type { Contents } from '../../clients/proxmox/catalog';
import { SiteformError } from '../../lib/errors';
import type { Backup } from '../platforms/proxmox/archives';
import { isPresent } from '../platforms/proxmox/roster';
import { volumesOf } from '../platforms/proxmox/volumes';
import type { Declared, Guests } from './guests';

export interface Source extends Contents {
  readonly id: string;
  /** In seconds since 1970. */
  readonly time: number;
  /** Absent for a snapshot. */
  readonly backup?: Backup;
}

export async function sourceFor(
  member: Declared,
  from: string | undefined,
  guests: Guests,
  site: string,
): Promise<Source> {
  const { archives, api } = guests;
  const { name, type } = member;
  const lacking = async (what: string): Promise<SiteformError> => {
    const { unread } = await archives.catalog;
    const doubt = unread.length > 0 ? `, and ${unread[0]} cannot be read` : '';
    return new SiteformError(
      `there is no ${what}${doubt}: \`siteform backup ${site} --list\` shows what the token may see`,
    );
  };

  if (from !== undefined && !from.includes(':')) {
    const snapshots = isPresent(member) ? await archives.live.snapshots(member.live) : [];
    const snapshot = snapshots.find((each) => each.name === from);
    if (!snapshot || !isPresent(member)) throw await lacking(`snapshot \`${from}\` of \`${name}\``);
    const config = await api.get<GuestConfig>(`${guestPath(member.live)}/snapshot/${from}/config`);
    const slots = volumesOf({ ...member.live, config }).flatMap(({ slot = '' }) =>
      slot.startsWith('unused') ? [] : slot,
    );
    return { id: from, time: snapshot.snaptime, type, config, slots };
  }

  const named = (await archives.catalog).archives.find(({ volid }) => volid === from);
  const backup = from === undefined ? await archives.best(member) : named && (await archives.open(named));
  if (!backup) throw await lacking(from ? `backup \`${from}\`` : `backup that is known to be of \`${name}\``);
  if (backup.type !== type)
    throw new SiteformError(`${from} is not the backup of a ${type === 'qemu' ? 'VM' : 'container'}`);
  return { ...backup, id: backup.volid, time: backup.ctime, backup };
}
