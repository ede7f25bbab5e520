// Kubernetes clusters, as far as the loss of their machines concerns them.
import type { Machine } from '../machines/model';
import type { Site } from '../model';
import type { Place } from '../yaml/tree';
import type { ClusterState, Domain, Quorum } from './outage';

export interface Cluster {
  readonly name: string;
  readonly at: Place;
  readonly kind: 'k3s' | 'talos';
  readonly version: string;
  readonly members: readonly Machine[];
  readonly voters: readonly Machine[];
  readonly apiServers: readonly Machine[];
  /** The members that run pods. */
  readonly workers: readonly Machine[];
  readonly vip?: string;
  /** What its users' kubeconfig depends on, where that is one machine or a load balancer in one location. */
  readonly entry?: { readonly machine?: Machine; readonly location?: string };
}

/** The state of each machine after a failure. */
export interface Fates {
  readonly domain: Domain;
  readonly down: ReadonlySet<string>;
  readonly restarted: ReadonlySet<string>;
}

function machinesOf(members: readonly { readonly machine: Machine }[]): Machine[] {
  return [...new Set(members.map(({ machine }) => machine))];
}

/** The server that an endpoint names. A name that is no server's is taken to be the operator's own load balancer. */
function entryMachine(apiServers: readonly Machine[], host: string | undefined): Machine | undefined {
  if (host === undefined) return apiServers[0];
  return apiServers.find(
    (machine) =>
      host === machine.address || host.split('.')[0] === ('hostname' in machine ? machine.hostname : machine.name),
  );
}

export function clustersOf({ k3s, talos, hetzner }: Site): Cluster[] {
  const locationOf = (balancer?: string): string | undefined =>
    hetzner?.loadBalancers.find(({ name }) => name === balancer)?.location;
  const k3sClusters = (k3s?.clusters ?? []).map(({ name, at, version, vip, endpoint, ...cluster }): Cluster => {
    const apiServers = machinesOf(cluster.apiServers);
    const location = locationOf(cluster.loadBalancer?.name);
    return {
      name,
      at,
      kind: 'k3s',
      version,
      vip,
      members: machinesOf(cluster.members),
      voters: machinesOf(cluster.voters),
      apiServers,
      workers: machinesOf(cluster.members.filter(({ role }) => role !== 'witness')),
      entry: vip ? undefined : location ? { location } : { machine: entryMachine(apiServers, endpoint) },
    };
  });
  const talosClusters = (talos?.clusters ?? []).map(({ name, at, endpoint, ...cluster }): Cluster => {
    const [members, voters] = [machinesOf(cluster.nodes), machinesOf(cluster.controlPlanes)];
    const location = locationOf(endpoint.loadBalancer);
    return {
      name,
      at,
      kind: 'talos',
      version: cluster.talosVersion,
      vip: endpoint.vip,
      members,
      voters,
      apiServers: voters,
      workers: members.filter((machine) => cluster.schedulable || !voters.includes(machine)),
      entry:
        (endpoint.vip ?? endpoint.floatingIp)
          ? undefined
          : location
            ? { location }
            : { machine: entryMachine(voters, endpoint.host) },
    };
  });
  return [...k3sClusters, ...talosClusters];
}

export function clusterAfter(cluster: Cluster, fates: Fates): { state: ClusterState; quorums: Quorum[] } {
  const { name, voters, apiServers, workers, entry } = cluster;
  const isBack = (machine: Machine): boolean => !fates.down.has(machine.name);
  const isUntouched = (machine: Machine): boolean => isBack(machine) && !fates.restarted.has(machine.name);
  const hasQuorum = (isUp: typeof isBack): boolean => 2 * voters.filter(isUp).length > voters.length;
  const serves = (isUp: typeof isBack): boolean => hasQuorum(isUp) && apiServers.some(isUp);
  const isReached = (isUp: typeof isBack): boolean =>
    entry?.machine ? isUp(entry.machine) : fates.domain.kind !== 'location' || entry?.location !== fates.domain.name;

  let api: ClusterState['api'] = 'up';
  if (!serves(isBack)) api = 'down';
  else if (!isReached(isBack)) api = 'unreachable';
  else if (!serves(isUntouched) || !isReached(isUntouched)) api = 'interrupted';

  const left = voters.filter(isUntouched).length;
  const state = hasQuorum(isUntouched) ? 'kept' : hasQuorum(isBack) ? 'regained' : 'lost';
  return {
    state: { name, api, workers: workers.length, workersLeft: workers.filter(isBack).length },
    quorums: left < voters.length ? [{ system: 'etcd', name, votes: voters.length, left, state }] : [],
  };
}
