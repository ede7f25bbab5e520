import { autoscaledFirewall, isPublic } from '../../config/hetzner/firewalls';
import type { Hetzner } from '../../config/hetzner/model';
import type { KubernetesCluster } from '../../config/kubernetes/clusters';
import type { NodePool } from '../../config/kubernetes/pools';
import type { Taint } from '../../config/kubernetes/schema';
import { addressName } from '../../lib/terraform-name';
import { minorOf } from '../../lib/versions';
import { hetznerToken, networkOf } from './hetzner';
import { asJson, onControlPlanes, restartWithSecret, type Setup } from './release';

const SECRET = 'cluster-autoscaler-hetzner';
const FOLDER = '/etc/hetzner';

/** A pool, with what makes one of its servers a node. */
export interface Recipe extends NodePool {
  /** An image's name or id, or a selector of snapshots. */
  readonly image: string;
  readonly userData: unknown;
  /** For the autoscaler's forecast of what would fit. The node gets its own by `userData`. */
  readonly labels: Readonly<Record<string, string>>;
  readonly taints: readonly Taint[];
}

export function autoscalerSetup(
  cluster: KubernetesCluster,
  recipes: readonly Recipe[],
  hetzner: Hetzner,
  hasCilium: boolean,
): Setup {
  const token = cluster.autoscaler?.token ?? cluster.hcloudController?.token;
  const nodeConfigs = Object.fromEntries(recipes.map((recipe) => [recipe.group, nodeConfigOf(recipe, hetzner)]));
  const secret = { name: SECRET, data: { token: hetznerToken(token), config: asJson({ nodeConfigs }) } };
  // A rule has made sure that all pools agree in these.
  const { publicIpv4 = true, publicIpv6 = true } = recipes[0]?.template ?? {};
  const isGuarded = recipes.some(({ template }) => isPublic(template));
  return {
    values: {
      ...restartWithSecret(secret),
      cloudProvider: 'hetzner',
      image: { tag: `v1.${minorOf(cluster.kubernetesVersion)}.0` },
      autoscalingGroups: recipes.map(({ group, min, max, template }) => ({
        name: group,
        minSize: min,
        maxSize: max,
        instanceType: template.serverType,
        region: template.location,
      })),
      extraArgs: {
        'enforce-node-group-min-size': true,
        'startup-taint': hasCilium ? 'node.cilium.io/agent-not-ready' : undefined,
      },
      extraEnv: {
        HCLOUD_CLUSTER_CONFIG_FILE: `${FOLDER}/config`,
        HCLOUD_NETWORK: networkOf(hetzner),
        HCLOUD_FIREWALL: isGuarded ? hetzner.prefix + autoscaledFirewall(cluster.name) : undefined,
        HCLOUD_SSH_KEY: hetzner.existingSshKeys[0],
        HCLOUD_PUBLIC_IPV4: String(publicIpv4),
        HCLOUD_PUBLIC_IPV6: String(publicIpv6),
      },
      extraEnvSecrets: { HCLOUD_TOKEN: { name: SECRET, key: 'token' } },
      extraVolumeSecrets: { hetzner: { name: SECRET, mountPath: FOLDER } },
      // Never on a node that it may remove.
      affinity: {
        nodeAffinity: {
          requiredDuringSchedulingIgnoredDuringExecution: {
            nodeSelectorTerms: [
              { matchExpressions: [{ key: 'node-role.kubernetes.io/control-plane', operator: 'Exists' }] },
            ],
          },
        },
      },
      tolerations: onControlPlanes(cluster.apiTaints),
    },
    secrets: [secret],
  };
}

function nodeConfigOf({ template, image, userData, labels, taints }: Recipe, { prefix }: Hetzner): object {
  return {
    cloudInit: userData,
    // Its own forecast lacks this one, for which many charts ask.
    labels: { 'kubernetes.io/os': 'linux', ...labels },
    taints,
    imagesForArch: { [template.architecture === 'arm' ? 'arm64' : 'amd64']: image },
    subnetIPRange: template.subnet,
    placementGroup: template.placementGroup && prefix + template.placementGroup,
    serverLabels: template.labels,
  };
}

/** The addresses of what must exist before the autoscaler starts. */
export function autoscalerNeeds({ name: cluster, pools }: KubernetesCluster): string[] {
  return pools.flatMap(({ name, template }) => [
    `hcloud_network_subnet.${addressName(name)}`,
    `hcloud_firewall.${addressName(autoscaledFirewall(cluster))}`,
    ...(template.placementGroup ? [`hcloud_placement_group.${addressName(template.placementGroup)}`] : []),
    ...(template.gateway ? ['hcloud_network_route.nat'] : []),
  ]);
}
