import { TerraformOutput, type TerraformStack } from 'cdktf';
import { kubernetesClusters } from '../config/kubernetes/clusters';
import type { Site } from '../config/model';
import { named } from '../constructs/terraform';

/** Records the members of each cluster's etcd. Once a voter has left the site, only the state can say that it was one. */
export function addVoters(stack: TerraformStack, site: Site): void {
  const clusters = kubernetesClusters(site);
  if (clusters.length === 0) return;
  const value = Object.fromEntries(
    clusters.map(({ name, voters }) => [name, voters.map(({ machine }) => machine.name)]),
  );
  named(new TerraformOutput(stack, 'voters', { description: "The members of each cluster's etcd", value }), 'voters');
}
