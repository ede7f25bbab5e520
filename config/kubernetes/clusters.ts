import type { Flux } from '../flux/model';
import type { Declared } from '../format/file';
import type { Machine } from '../machines/model';
import type { Site } from '../model';
import type { TalosCluster } from '../talos/model';
import type { Place } from '../yaml/tree';

export interface Member {
  readonly machine: Machine;
  /** The name or pattern that selected it. */
  readonly at: Place;
}

/** What the rules need of a cluster, be it k3s or Talos. `at` has `pod_cidr`, `service_cidr` and `endpoint.vip`. */
export interface KubernetesCluster extends Declared {
  /** A machine that is listed twice is here twice. */
  readonly members: readonly Member[];
  /** The members of etcd. */
  readonly voters: readonly Member[];
  /** The voters that serve the API, and so may hold the VIP. */
  readonly apiServers: readonly Member[];
  /** Whether every name and pattern selected a machine. If not, a count of the voters means nothing. */
  readonly isComplete: boolean;
  /** Such as `v1.36.3`, with any suffix. */
  readonly kubernetesVersion: string;
  readonly podCidr: string;
  readonly serviceCidr: string;
  readonly vip?: string;
  readonly flux?: Flux;
}

export function kubernetesClusters(site: Site): KubernetesCluster[] {
  return [...(site.k3s?.clusters ?? []), ...(site.talos?.clusters ?? []).map(fromTalos)];
}

function fromTalos(cluster: TalosCluster): KubernetesCluster {
  const controlPlanes = cluster.groups.filter(({ role }) => role === 'controlplane');
  const voters = controlPlanes.flatMap(({ members }) => members);
  return {
    ...cluster,
    members: cluster.groups.flatMap(({ members }) => members),
    voters,
    apiServers: voters,
    isComplete: controlPlanes.every(({ isComplete }) => isComplete),
    vip: cluster.endpoint.vip,
  };
}
