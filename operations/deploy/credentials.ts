import type { Site } from '../../config/model';
import { talosOutputs } from '../../config/talos/outputs';
import { SiteformError } from '../../lib/errors';
import { oneOf } from '../../lib/wording';
import { fetchK3sKubeconfig } from './k3s-kubeconfig';
import { type Outputs, readOutputs } from './outputs';

interface Cluster {
  readonly name: string;
  readonly renamedFrom?: string;
}

/** A cluster's kubeconfig: from the state for Talos, and from a server for k3s. The name may be left out if there is one. */
export async function fetchKubeconfig(site: Site, name?: string, outputs?: Outputs): Promise<string> {
  const k3sClusters = site.k3s?.clusters ?? [];
  const cluster = choose([...(site.talos?.clusters ?? []), ...k3sClusters], name, 'cluster', site);
  const k3s = k3sClusters.find((each) => each === cluster);
  return k3s ? fetchK3sKubeconfig(site, k3s, outputs) : fromState(site, cluster, 'kubeconfig', outputs);
}

export async function fetchTalosconfig(site: Site, name?: string, outputs?: Outputs): Promise<string> {
  return fromState(site, choose(site.talos?.clusters ?? [], name, 'Talos cluster', site), 'talosconfig', outputs);
}

export function choose<T extends Cluster>(
  clusters: readonly T[],
  name: string | undefined,
  kind: string,
  site: Site,
): T {
  if (clusters.length === 0) throw new SiteformError(`the site \`${site.name}\` has no ${kind}`, 2);
  const [chosen, another] = clusters.filter((cluster) => name === undefined || cluster.name === name);
  if (chosen && !another) return chosen;
  const problem = name === undefined ? `has more than one ${kind}` : `has no ${kind} \`${name}\``;
  throw new SiteformError(
    `the site \`${site.name}\` ${problem}: choose ${oneOf(clusters.map((each) => each.name))}`,
    2,
  );
}

async function fromState(
  site: Site,
  { name, renamedFrom = name }: Cluster,
  file: 'kubeconfig' | 'talosconfig',
  outputs?: Outputs,
): Promise<string> {
  const values = outputs ?? (await readOutputs(site));
  const text = values[talosOutputs(name)[file]] ?? values[talosOutputs(renamedFrom)[file]];
  if (typeof text === 'string') return text;
  throw new SiteformError(`the state has no ${file} for \`${name}\` yet: run \`siteform up ${site.name}\` first`);
}
