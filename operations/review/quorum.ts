import type { Plan } from '../../clients/engine/formats';
import type { Change } from './changes';

/** What a plan does to the voters of one cluster's etcd. */
export interface Disruption {
  readonly cluster: string;
  readonly voters: number;
  readonly restarted: readonly Change[];
  /** Those that are stopped, replaced or destroyed, or that leave the cluster. */
  readonly gone: readonly string[];
  /** Those of them that will not come back as the members that they were. */
  readonly leaving: readonly string[];
  /** How many voters may be down together. */
  readonly tolerated: number;
}

const MACHINES = ['VM', 'container', 'server'];

/** For the clusters that exist both before and after the plan. */
export function disruptionsBy(plan: Plan, changes: readonly Change[]): Disruption[] {
  const { before, after } = plan.output_changes?.voters ?? {};
  const next = new Map(Object.entries((after ?? {}) as Record<string, string[]>));
  const machines = new Map(
    changes.filter(({ kind }) => MACHINES.includes(kind)).map((change) => [change.formerName ?? change.name, change]),
  );

  return Object.entries((before ?? {}) as Record<string, string[]>).flatMap(([cluster, voters]) => {
    const staying = next.get(cluster);
    if (!staying) return [];
    const isLeaving = (voter: string): boolean => {
      const { name = voter, action } = machines.get(voter) ?? {};
      return !staying.includes(name) || action === 'replace';
    };
    const isGone = (voter: string): boolean => isLeaving(voter) || machines.get(voter)?.interruption === 'stop';
    const restarted = voters.filter((voter) => !isGone(voter)).flatMap((voter) => machines.get(voter) ?? []);
    return {
      cluster,
      voters: voters.length,
      restarted: restarted.filter(({ interruption }) => interruption),
      gone: voters.filter(isGone),
      leaving: voters.filter(isLeaving),
      tolerated: Math.floor((voters.length - 1) / 2),
    };
  });
}
