// What Proxmox does with its guests when one node is lost.
import { sum } from '../../lib/records';
import type { Linstor } from '../linstor/model';
import { sureHolders } from '../linstor/placement';
import type { Guest, Proxmox } from '../proxmox/model';
import { haId } from '../proxmox/spec/guest';
import type { Cause, Down, Quorum, Restart } from './outage';
import { drbdStoragesOf, mayHoldOnlyReplica } from './storage';

export interface Failover {
  readonly quorums: readonly Quorum[];
  readonly restarts: readonly Restart[];
  readonly down: readonly Down[];
  readonly linstorControllerDown: boolean;
}

/** None for a standalone host, or where the site does not declare its nodes. */
function proxmoxQuorum({ nodes, cluster }: Proxmox): Quorum[] {
  if (nodes.size < 2) return [];
  // With an odd number of nodes, a QDevice has as many votes as all the nodes but one.
  const votes = nodes.size + (cluster.qdevice ? (nodes.size % 2 === 0 ? 1 : nodes.size - 1) : 0);
  return [{ system: 'proxmox', votes, left: votes - 1, state: 2 * (votes - 1) > votes ? 'kept' : 'lost' }];
}

/** The memory of the guests that a node runs. */
export function memoryInUse({ guests }: Proxmox, node: string): number {
  return sum(guests.filter((guest) => guest.started && guest.node === node).map(({ memoryMb }) => memoryMb));
}

function areKeptApart(a: Guest, b: Guest): boolean {
  return Boolean(a.ha?.apartFrom.includes(b.name) || b.ha?.apartFrom.includes(a.name));
}

/** The default scheduler looks at priority, then at the number of HA guests, then at the name. Never at memory. */
function rankNodes(guest: Guest, lost: string, running: ReadonlyMap<Guest, string>): string[] {
  const neighbours = (node: string): Guest[] => [...running.keys()].filter((g) => g.ha && running.get(g) === node);
  return (guest.ha?.nodes ?? [])
    .filter(({ name }) => name !== lost)
    .map((node) => ({ ...node, others: neighbours(node.name) }))
    .filter(({ others }) => !others.some((other) => areKeptApart(guest, other)))
    .sort((a, b) => b.priority - a.priority || a.others.length - b.others.length)
    .map(({ name }) => name);
}

export function failOver(proxmox: Proxmox, linstor: Linstor | undefined, lost: string): Failover {
  const quorums = proxmoxQuorum(proxmox);
  const hasQuorum = quorums.every(({ state }) => state === 'kept');
  const controller = linstor?.controller;
  // HA goes by id. The controller comes first here, since others may need it and HA tries a failed start again.
  const turn = (guest: Guest): string => (guest === controller?.guest ? '' : haId(guest));
  const guests = proxmox.guests.filter(({ started }) => started).sort((a, b) => (turn(a) < turn(b) ? -1 : 1));
  const fenced = new Set(guests.filter(({ ha }) => ha && !hasQuorum).map(({ node }) => node));
  const running = new Map(guests.filter(({ node }) => node !== lost).map((guest) => [guest, guest.node]));
  const isControllerDown = (): boolean =>
    controller?.guest
      ? !running.has(controller.guest)
      : controller?.name === lost || fenced.has(controller?.name ?? '');

  function fateOf(guest: Guest): { node: string } | { cause: Cause } {
    const storages = drbdStoragesOf(linstor, guest);
    const hasNoData = storages.some((storage) => mayHoldOnlyReplica(storage, guest.node, lost));
    if (guest.node !== lost) {
      return fenced.has(guest.node)
        ? { cause: 'fenced' }
        : hasNoData
          ? { cause: 'only-replica' }
          : { node: guest.node };
    }
    if (!guest.ha) return { cause: 'not-ha' };
    if (!hasQuorum) return { cause: 'no-quorum' };
    if (hasNoData) return { cause: 'only-replica' };
    const ranked = rankNodes(guest, lost, running);
    const node = ranked
      .slice(0, 1 + guest.ha.maxRelocate)
      .find((name) => !isControllerDown() || storages.every((storage) => sureHolders(storage, lost).includes(name)));
    return node ? { node } : { cause: ranked.length > 0 ? 'no-controller' : 'no-node' };
  }

  const down: Down[] = [];
  for (const guest of guests) {
    const fate = fateOf(guest);
    if ('node' in fate) {
      running.set(guest, fate.node);
    } else {
      running.delete(guest);
      down.push({ machine: guest.name, cause: fate.cause });
    }
  }

  const restarts = [...running]
    .filter(([guest]) => guest.node === lost)
    .map(([guest, node]) => {
      const has = proxmox.nodes.get(node)?.memoryMb;
      const needed = sum([...running].map(([other, on]) => (on === node ? other.memoryMb : 0)));
      return { machine: guest.name, node, shortMb: has && Math.max(0, needed - has) };
    });
  return { quorums, restarts, down, linstorControllerDown: isControllerDown() };
}
