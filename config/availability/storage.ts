// What the loss of a node does to replicated data.
import type { Linstor, LinstorStorage } from '../linstor/model';
import { sureHolders } from '../linstor/placement';
import type { Guest } from '../proxmox/model';
import { longestGap } from '../proxmox/schedule';
import type { DataLoss, Quorum } from './outage';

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
