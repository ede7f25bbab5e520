import { type Addons, PROXMOX_CSI } from '../../config/kubernetes/addons';
import type { KubernetesCluster } from '../../config/kubernetes/clusters';
import type { Proxmox } from '../../config/proxmox/model';
import { fromSecret, onControlPlanes, type Setup } from './release';

export function proxmoxCsiSetup(
  { token, storages }: NonNullable<Addons['proxmoxCsi']>,
  { apiTaints }: KubernetesCluster,
  { cluster }: Proxmox,
): Setup {
  const connection = {
    url: `${new URL(cluster.endpoint ?? '').origin}/api2/json`,
    insecure: cluster.insecure ?? false,
    token_id: fromSecret(token, '\\s*(\\S+!\\S+)=\\S+\\s*'),
    token_secret: fromSecret(token, '\\s*\\S+=(\\S+)\\s*'),
    region: PROXMOX_CSI.region,
  };
  return {
    values: {
      config: { clusters: [connection] },
      storageClass: storages.map((storage, index) => ({
        name: `proxmox-${storage.toLowerCase().replace(/[^a-z0-9]+/g, '-')}`,
        storage,
        annotations: { 'storageclass.kubernetes.io/is-default-class': String(index === 0) },
      })),
      tolerations: onControlPlanes(apiTaints),
      node: { tolerations: [{ operator: 'Exists' }] },
    },
  };
}
