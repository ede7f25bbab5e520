import { addressName } from '../../lib/terraform-name';

/** The names of a cluster's Terraform outputs. Users' scripts read them, so they never change. */
export function talosOutputs(cluster: string): Record<'kubeconfig' | 'talosconfig' | 'url' | 'nodes', string> {
  return {
    kubeconfig: addressName(`kubeconfig_${cluster}`),
    talosconfig: addressName(`talosconfig_${cluster}`),
    url: addressName(`kubernetes_url_${cluster}`),
    nodes: addressName(`talos_nodes_${cluster}`),
  };
}

export function userDataOutput(pool: string): string {
  return addressName(`user_data_${pool}`);
}
