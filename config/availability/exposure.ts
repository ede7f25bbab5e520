// How much of each guest would be lost if its node were, disks and all.
import type { Site } from '../model';
import { type Guest, jobsOf, slotsLeftOut, volumesOf } from '../proxmox/model';
import { storageOf } from '../proxmox/rules/rule';
import { longestGap } from '../proxmox/schedule';
import { mayHoldOnlyReplica } from './storage';

export interface Exposure {
  readonly machine: string;
  readonly node: string;
  /** `writes`: those since the last run of a schedule. */
  readonly loses: 'nothing' | 'writes' | 'everything';
  /** What then has the rest. */
  readonly savedBy?: 'shared-storage' | 'replication' | 'backup';
  readonly schedule?: string;
  /** The longest time between two runs. Absent for a schedule that depends on the date. */
  readonly minutes?: number;
  /** The slots of the disks and mounts that no backup holds. */
  readonly notBackedUp: readonly string[];
  /** The slots of the volumes that have no copy elsewhere, and so are lost whatever `loses` says. */
  readonly lostWhole: readonly string[];
}

export function exposuresOf(site: Site): Exposure[] {
  return (site.proxmox?.guests ?? []).map((guest) => exposureOf(guest, site));
}

function exposureOf(guest: Guest, site: Site): Exposure {
  const { name: machine, node, replication } = guest;
  const outlasts = (name: string): boolean => {
    const drbd = site.linstor?.storages.get(name);
    return drbd ? !mayHoldOnlyReplica(drbd, node, node) : (storageOf(name, site)?.shared ?? false);
  };
  const jobs = jobsOf(guest, site.proxmox?.backups ?? []);
  const disks = volumesOf(guest).filter(({ kind }) => kind === 'disk');
  const leftOut = slotsLeftOut(guest);
  const notBackedUp = jobs.length > 0 ? leftOut : [...new Set([...disks.map(({ slot }) => slot), ...leftOut])];

  const backups = jobs.filter(({ storage }) => outlasts(storage));
  const local = disks.filter(({ storage }) => !outlasts(storage));
  // For each disk, the copy that is least behind.
  const best = local.map(({ slot, replicate }) => {
    const copies = [
      ...(replication && replicate ? [{ savedBy: 'replication', schedule: replication.schedule } as const] : []),
      ...(leftOut.includes(slot) ? [] : backups.map(({ schedule }) => ({ savedBy: 'backup', schedule }) as const)),
    ].map((copy) => ({ ...copy, minutes: longestGap(copy.schedule) }));
    return { slot, copy: copies.sort(byGap)[0] };
  });
  const lostWhole = best.flatMap(({ slot, copy }) => (copy ? [] : slot));
  const worst = best
    .flatMap(({ copy }) => copy ?? [])
    .sort(byGap)
    .at(-1);
  const common = { machine, node, notBackedUp, lostWhole };
  if (worst) return { ...common, loses: 'writes', ...worst };
  return lostWhole.length === disks.length
    ? { ...common, loses: 'everything' }
    : { ...common, loses: 'nothing', savedBy: 'shared-storage' };
}

function byGap(a: { minutes?: number }, b: { minutes?: number }): number {
  return (a.minutes ?? Number.MAX_SAFE_INTEGER) - (b.minutes ?? Number.MAX_SAFE_INTEGER);
}
