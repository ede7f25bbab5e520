import { TerraformOutput, type TerraformStack } from 'cdktf';
import { kubernetesClusters } from '../config/kubernetes/clusters';
import { chartsOf, poolSizesOf } from '../config/kubernetes/records';
import type { Site } from '../config/model';
import { named } from '../constructs/terraform';

/** Records what each cluster has. Once something has left the site, only the state can say that it was there. */
export function addRecords(stack: TerraformStack, site: Site): void {
  const clusters = kubernetesClusters(site);
  const record = (name: string, description: string, entries: readonly (readonly [string, unknown])[]): void => {
    if (entries.length > 0)
      named(new TerraformOutput(stack, name, { description, value: Object.fromEntries(entries) }), name);
  };
  record(
    'voters',
    "The members of each cluster's etcd",
    clusters.map(({ name, voters }) => [name, voters.map(({ machine }) => machine.name)]),
  );
  record(
    'charts',
    "Each cluster's Helm releases, as NAMESPACE/NAME",
    clusters
      .map((cluster) => [cluster.name, chartsOf(cluster)] as const)
      .filter(([, charts]) => charts.length > 0 && site.settings.steps),
  );
  record(
    'autoscaled_pools',
    'The size of each autoscaled pool, and what its servers are',
    Object.entries(poolSizesOf(site)),
  );
}
