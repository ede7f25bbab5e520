// What a deploy notes of its clusters, in outputs and labels. Later releases read these, so their form never changes.
import { asLabelValue, type Hetzner, type Labels } from '../hetzner/model';
import type { Site } from '../model';
import { RELEASES, SYSTEM_NAMESPACE } from './addons';
import type { KubernetesCluster } from './clusters';

/** Each release as `namespace/name`, in the order in which they are installed. */
export function chartsOf({ at, charts }: KubernetesCluster): string[] {
  return [
    ...Object.entries(RELEASES).flatMap(([key, name]) =>
      at.textAt(key, 'version') ? `${SYSTEM_NAMESPACE}/${name}` : [],
    ),
    ...charts.map(({ namespace, name }) => `${namespace}/${name}`),
  ];
}

export interface PoolSize {
  readonly min: number;
  readonly max: number;
  readonly server_type: string;
  readonly location: string;
  readonly public_ipv4: boolean;
}

export function poolSizesOf({ hetzner }: Site): Record<string, PoolSize> {
  return Object.fromEntries(
    (hetzner?.autoscaled ?? []).map(({ name, min, max, template: { serverType, location, publicIpv4 } }) => [
      name,
      { min, max, server_type: serverType, location, public_ipv4: publicIpv4 },
    ]),
  );
}

/** What tells the volumes of a cluster's CSI driver from all others in the project. */
export function volumeLabels(cluster: string, { labels, network }: Hetzner): Labels {
  return { site: labels.site ?? '', network: asLabelValue(network.name), cluster: asLabelValue(cluster) };
}
