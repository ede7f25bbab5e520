// What the loss of a node does to replicated data.
import type { Linstor, LinstorStorage } from '../linstor/model';
import { sureHolders } from '../linstor/placement';
import type { Guest } from '../proxmox/model';
import { parseSchedule } from '../proxmox/schedule';
import type { DataLoss, Quorum } from './outage';

const DAY = 24 * 60;

/** For the volume that is worst off, since LINSTOR chooses where each one's members are. */
export function drbdQuorums(linstor: Linstor | undefined, lost: string): Quorum[] {
  return [...(linstor?.storages.values() ?? [])].flatMap(({ name, replicas, nodes, dataNodes }): Quorum[] => {
    const hasTiebreaker = replicas % 2 === 0 && nodes.length > replicas;
    if (!(hasTiebreaker ? nodes : dataNodes).includes(lost) || replicas === 1) return [];
    const votes = replicas + Number(hasTiebreaker);
    return [{ system: 'drbd', name, votes, left: votes - 1, state: votes === 2 ? 'unguarded' : 'kept' }];
  });
}

/** Whether `lost` may hold the only replica of something that was made for `node`. */
export function mayHoldOnlyReplica(storage: LinstorStorage, node: string | undefined, lost: string): boolean {
  const sure = sureHolders(storage, node);
  return storage.replicas === 1 && (sure.length > 0 ? sure : storage.dataNodes).includes(lost);
}

export function drbdStoragesOf(linstor: Linstor | undefined, guest: Guest): LinstorStorage[] {
  const disks = linstor?.disks.filter((disk) => disk.guest === guest) ?? [];
  return disks.flatMap(({ storage }) => linstor?.storages.get(storage) ?? []);
}

export function dataLossOf({ name, replication }: Guest): DataLoss[] {
  return replication
    ? [{ machine: name, schedule: replication.schedule, minutes: longestGap(replication.schedule) }]
    : [];
}

/** In minutes, over a week. */
function longestGap(text: string): number | undefined {
  const schedule = parseSchedule(text);
  if (!schedule || schedule.dated) return undefined;
  const { weekdays, hours, minutes } = schedule;
  const runs = weekdays.flatMap((day) =>
    hours.flatMap((hour) => minutes.map((minute) => day * DAY + hour * 60 + minute)),
  );
  const nextWeek = (runs[0] ?? 0) + 7 * DAY;
  return runs.reduce((longest, run, index) => Math.max(longest, (runs[index + 1] ?? nextWeek) - run), 0);
}
