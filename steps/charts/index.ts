// A cluster's add-ons as the work of the role `charts`, the same for k3s and Talos.
import { RELEASES, type Values } from '../../config/kubernetes/addons';
import type { KubernetesCluster } from '../../config/kubernetes/clusters';
import type { Site } from '../../config/model';
import { autoscalerSetup, type Recipe } from './autoscaler';
import { controllerSetup, hcloudCsiSetup, networkOf } from './hetzner';
import { proxmoxCsiSetup } from './proxmox';
import { overlay, type Release, type Secret, secretsIn, type Setup, withSecrets } from './release';

interface Known {
  readonly repository: string;
  readonly version: string;
  readonly values: Values;
}

/** What differs between the two. */
export interface Particulars {
  readonly recipes: readonly Recipe[];
  readonly cilium?: Known & { readonly setup: Setup; readonly nativeRouting: boolean };
}

export interface ChartWork {
  /** Those in `kube-system`, which may need each other to start. */
  readonly system: readonly Release[];
  readonly own: readonly Release[];
  readonly secrets: readonly Secret[];
  /** For the Secret of Hetzner's controller. */
  readonly hcloud: { readonly network?: string; readonly tokenSecret?: string };
  /** The site's secrets that all this reads. */
  readonly secretNames: readonly string[];
}

export function chartWork(cluster: KubernetesCluster, site: Site, { recipes, cilium }: Particulars): ChartWork {
  const { hcloudController, hcloudCsi, proxmoxCsi, autoscaler } = cluster;
  const { hetzner, proxmox, settings } = site;
  const known = (name: string, { repository, version, values }: Known, setup: Setup): Release & Setup => ({
    name,
    repository,
    version,
    secrets: setup.secrets,
    values: overlay(setup.values, withSecrets(values, settings)),
  });
  const routesPods = cilium?.nativeRouting ?? false;
  const addons = [
    cilium && known(RELEASES.cilium, cilium, cilium.setup),
    hcloudController &&
      known(RELEASES.hcloud_controller, hcloudController, controllerSetup(cluster, settings, routesPods)),
    hcloudCsi && hetzner && known(RELEASES.hcloud_csi, hcloudCsi, hcloudCsiSetup(cluster, hetzner, settings)),
    proxmoxCsi && proxmox && known(RELEASES.proxmox_csi, proxmoxCsi, proxmoxCsiSetup(proxmoxCsi, cluster, proxmox)),
    autoscaler &&
      hetzner &&
      known(RELEASES.autoscaler, autoscaler, autoscalerSetup(cluster, recipes, hetzner, cilium !== undefined)),
  ].filter((each) => each !== undefined);
  const own = cluster.charts.map(({ name, chart, repository, version, namespace, values }) => ({
    ...{ name, chart, repository, version, namespace },
    values: withSecrets(values, settings),
  }));
  const tokenSecret = hcloudController?.token?.secret;
  return {
    system: addons.map(({ secrets: _, ...release }) => release),
    own,
    secrets: addons.flatMap(({ secrets = [] }) => secrets),
    hcloud: { network: hcloudController && hetzner && networkOf(hetzner), tokenSecret },
    secretNames: [...new Set([...(tokenSecret ? [tokenSecret] : []), ...secretsIn([addons, own])])],
  };
}
