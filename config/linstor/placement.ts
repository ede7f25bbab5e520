// Where replicas will be, as far as the site decides it. The rest is LINSTOR's choice at the time.
import { sum } from '../../lib/records';
import type { Place } from '../yaml/tree';
import type { Linstor, LinstorPool, LinstorStorage } from './model';

/** A named volume or a guest's disk. */
export interface Allocation {
  readonly label: string;
  readonly at: Place;
  readonly storage: LinstorStorage;
  readonly sizeGb: number;
  /** The nodes that are sure to hold a replica. */
  readonly holders: readonly string[];
}

/** The nodes that are sure to hold a replica of a volume that was made for `node`. */
export function sureHolders({ dataNodes, replicas }: LinstorStorage, node: string | undefined): readonly string[] {
  return replicas >= dataNodes.length ? dataNodes : dataNodes.filter((name) => name === node);
}

export function allocationsIn({ volumes, disks, storages }: Linstor, pool: LinstorPool): Allocation[] {
  return [
    ...disks.map((disk) => ({ ...disk, label: `\`${disk.slot}\` of \`${disk.guest.name}\``, node: disk.guest.node })),
    ...volumes.map((volume) => ({ ...volume, label: `\`${volume.name}\``, at: volume.at.get('size_gb') })),
  ].flatMap(({ label, at, sizeGb, node, storage: name }) => {
    const storage = storages.get(name);
    return storage?.pool === pool.name ? { label, at, sizeGb, storage, holders: sureHolders(storage, node) } : [];
  });
}

/** What a pool holds on one of its nodes: at the least, and if LINSTOR spreads its own choices evenly. */
export function poolUse(linstor: Linstor, pool: LinstorPool, node: string): { sureGb: number; likelyGb: number } {
  const allocations = allocationsIn(linstor, pool);
  const share = ({ holders, storage }: Allocation): number =>
    holders.includes(node) ? 1 : (storage.replicas - holders.length) / (pool.nodes.length - holders.length);
  return {
    sureGb: sum(allocations.filter(({ holders }) => holders.includes(node)).map(({ sizeGb }) => sizeGb)),
    likelyGb: sum(allocations.map((allocation) => allocation.sizeGb * share(allocation))),
  };
}
