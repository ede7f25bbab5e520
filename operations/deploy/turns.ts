import { kubernetesClusters } from '../../config/kubernetes/clusters';
import type { Machine } from '../../config/machines/model';
import type { Site } from '../../config/model';
import { inCreationOrder } from '../../config/proxmox/model/order';
import { type Change, deletes } from '../review/changes';
import type { Voters } from '../review/quorum';
import type { Things } from '../review/things';

/** One machine's time out of service. No two are out together. */
export interface Turn {
  readonly change: Change;
  readonly machine: Machine;
  /** The running cluster that it is a node of. */
  readonly cluster?: string;
  readonly isVoter: boolean;
}

/** A turn for each change that interrupts a machine, in the order in which they are taken. */
export function turnsOf(changes: readonly Change[], things: Things, voters: Voters, waking: readonly string[]): Turn[] {
  const all = changes.flatMap((change): Turn | [] => {
    const machine = things.site.machines.get(things.at(change.address).declared?.machine ?? '');
    if (!machine) return [];
    const cluster = clusterOf(things.site, machine, voters);
    const isVoter = voters[cluster ?? '']?.includes(machine.name) ?? false;
    return { change, machine, cluster, isVoter };
  });
  const isMachine = ({ change }: Turn): boolean => things.isMachine(change.address);
  const interrupted = all.filter(({ change }) => change.interruption);
  // A voter that is off comes back first, so that the others can be spared.
  const isNeeded = interrupted.some(({ isVoter }) => isVoter) || changes.some(deletes);
  const woken = all.filter(
    (turn) =>
      isNeeded && turn.isVoter && isMachine(turn) && !deletes(turn.change) && waking.includes(turn.machine.name),
  );

  // What stops frees its cards for the rest, but a voter is needed to the last. A node's machine goes before its configuration.
  const rank = (turn: Turn): number =>
    turn.change.interruption === 'stop' ? (turn.isVoter ? 5 : 0) : (isMachine(turn) ? 1 : 3) + (turn.isVoter ? 0 : 1);
  const order: readonly Machine[] = inCreationOrder(things.site);
  const place = ({ machine }: Turn): number => order.indexOf(machine);
  return [...woken, ...interrupted.sort((a, b) => rank(a) - rank(b) || place(a) - place(b))];
}

function clusterOf(site: Site, machine: Machine, running: Voters): string | undefined {
  return kubernetesClusters(site).find(
    ({ name, members }) => name in running && members.some((member) => member.machine === machine),
  )?.name;
}
