// Hetzner's controller and its CSI driver.
import type { Hetzner } from '../../config/hetzner/model';
import { SYSTEM_NAMESPACE, type Values } from '../../config/kubernetes/addons';
import type { KubernetesCluster } from '../../config/kubernetes/clusters';
import { volumeLabels } from '../../config/kubernetes/records';
import type { Settings } from '../../config/settings/model';
import { isPlain, mapRecord } from '../../lib/records';
import { fromEnv, fromSecret, onControlPlanes, ONE_WORD, restartWith, type Setup, tolerating } from './release';

const LUKS_SECRET = 'hcloud-csi-luks';

export function networkOf({ network }: Hetzner): string {
  return String(network.existingId ?? network.name);
}

export function hetznerToken(token: { readonly secret: string } | undefined): Values {
  return token ? fromSecret(token, ONE_WORD) : fromEnv('HCLOUD_TOKEN', ONE_WORD);
}

export function controllerSetup(cluster: KubernetesCluster, settings: Settings, routesPods: boolean): Setup {
  const env = { HCLOUD_NETWORK_ROUTES_ENABLED: routesPods, ...loadBalancerDefaults(cluster) };
  return {
    values: {
      ...restartWith(cluster.hcloudController?.token, settings),
      ...(cluster.apiTaints.length > 0 && { additionalTolerations: tolerating(cluster.apiTaints) }),
      // Without the network it rejects every kubelet that has a private address.
      networking: { enabled: true, clusterCIDR: cluster.podCidr },
      env: mapRecord(env, (value) => ({ value: String(value) })),
    },
  };
}

/** What a Service of type LoadBalancer needs, so that it works with no annotation. */
function loadBalancerDefaults({ apiServers, hcloudController }: KubernetesCluster): Record<string, string | boolean> {
  const [location] = apiServers.flatMap(({ machine }) => (machine.kind === 'server' ? machine.location : [])).sort();
  const { env } = hcloudController?.values ?? {};
  // The controller does not start with both.
  const hasZone = isPlain(env) && 'HCLOUD_LOAD_BALANCERS_NETWORK_ZONE' in env;
  return {
    ...(location && !hasZone && { HCLOUD_LOAD_BALANCERS_LOCATION: location }),
    // The firewall would stop it at a node's public address.
    HCLOUD_LOAD_BALANCERS_USE_PRIVATE_IP: true,
    // A node that took the load balancer's private address for its own would fail every health check.
    HCLOUD_LOAD_BALANCERS_DISABLE_PRIVATE_INGRESS: true,
  };
}

export function hcloudCsiSetup(
  { name, apiTaints, hcloudCsi, hcloudController }: KubernetesCluster,
  hetzner: Hetzner,
  settings: Settings,
): Setup {
  const { encrypt, token = hcloudController?.token } = hcloudCsi ?? {};
  // A class's parameters cannot change, so encryption has a class of its own.
  const encrypted = encrypt && {
    name: 'hcloud-volumes-encrypted',
    defaultStorageClass: true,
    reclaimPolicy: 'Delete',
    extraParameters: {
      'csi.storage.k8s.io/node-publish-secret-name': LUKS_SECRET,
      'csi.storage.k8s.io/node-publish-secret-namespace': SYSTEM_NAMESPACE,
    },
  };
  const plain = { name: 'hcloud-volumes', defaultStorageClass: !encrypt, reclaimPolicy: 'Delete' };
  return {
    values: {
      controller: {
        ...restartWith(token, settings),
        hcloudToken: { existingSecret: { name: 'hcloud-csi-token', key: 'token' } },
        volumeExtraLabels: volumeLabels(name, hetzner),
        tolerations: onControlPlanes(apiTaints),
      },
      node: { tolerations: [{ operator: 'Exists' }] },
      storageClasses: encrypted ? [encrypted, plain] : [plain],
    },
    secrets: [
      { name: 'hcloud-csi-token', data: { token: hetznerToken(token) } },
      // With another passphrase, no volume would open again.
      ...(encrypt
        ? [{ name: LUKS_SECRET, immutable: true, data: { 'encryption-passphrase': fromSecret(encrypt) } }]
        : []),
    ],
  };
}
