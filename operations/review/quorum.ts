import type { Site } from '../../config/model';
import type { Change } from './changes';
import type { Things } from './things';

/** The members of each cluster's etcd, by the cluster's name. */
export type Voters = Readonly<Record<string, readonly string[]>>;

/** What a plan does to the voters of one cluster's etcd. */
export interface Disruption {
  readonly cluster: string;
  readonly voters: number;
  readonly restarted: readonly Change[];
  /** Whether a step makes all of those restarts, which takes the voters one at a time under any deploy. */
  readonly isByStep: boolean;
  /** Those that are stopped, replaced or destroyed, or that leave the cluster. */
  readonly gone: readonly string[];
  /** Those of them that will not come back as the members that they were. */
  readonly leaving: readonly string[];
  /** Those that are down already. */
  readonly down: readonly string[];
  /** Those of them whose machines are gone, and are made anew. */
  readonly remade: readonly string[];
  /** How many voters may be down together. */
  readonly tolerated: number;
}

export interface Electorate {
  readonly before: Voters;
  readonly after: Voters;
  /** The machines that are not running. */
  readonly down: readonly string[];
}

/** Reads the output `voters`, with each cluster and voter under the name that it has now. */
export function votersIn(output: unknown, { talos, machines }: Site): Voters {
  const nameOf = (former: string, things: Iterable<{ name: string; renamedFrom?: string }>): string =>
    [...things].find(({ renamedFrom }) => renamedFrom === former)?.name ?? former;
  return Object.fromEntries(
    Object.entries((output ?? {}) as Voters).map(([cluster, voters]) => [
      nameOf(cluster, talos?.clusters ?? []),
      voters.map((voter) => nameOf(voter, machines.values())),
    ]),
  );
}

export function toleratedOf(voters: number): number {
  return Math.floor((voters - 1) / 2);
}

/** For the clusters that exist both before and after the changes. */
export function disruptionsBy(changes: readonly Change[], things: Things, electorate: Electorate): Disruption[] {
  const machines = new Map(
    changes.filter(({ address }) => things.isMachine(address)).map((change) => [change.name, change]),
  );

  return Object.entries(electorate.before).flatMap(([cluster, voters]) => {
    const staying = electorate.after[cluster];
    if (!staying) return [];
    const isLeaving = (voter: string): boolean => !staying.includes(voter) || machines.get(voter)?.action === 'replace';
    const isGone = (voter: string): boolean => isLeaving(voter) || machines.get(voter)?.interruption === 'stop';
    const restartOf = (voter: string): Change | undefined =>
      changes.find(({ name, interruption }) => interruption && name === voter);
    const restarted = voters.filter((voter) => !isGone(voter)).flatMap((voter) => restartOf(voter) ?? []);
    const remade = voters.filter((voter) => machines.get(voter)?.action === 'create');
    return {
      cluster,
      voters: voters.length,
      restarted,
      isByStep: restarted.every(({ address }) => things.at(address).kind.role === 'step'),
      gone: voters.filter(isGone),
      leaving: voters.filter(isLeaving),
      down: voters.filter((voter) => electorate.down.includes(voter) || remade.includes(voter)),
      remade,
      tolerated: toleratedOf(voters.length),
    };
  });
}
