import type { Construct } from 'constructs';
import { DataTalosMachineConfiguration } from '../../providers/generated/talos/data-talos-machine-configuration';
import type { MachineSecrets } from '../../providers/generated/talos/machine-secrets';
import { named } from '../terraform';
import { basePatch, type Configured } from './base-patch';
import type { TalosClusterProps } from './props';

export type Cluster = TalosClusterProps & { readonly name: string; readonly secrets: MachineSecrets };

/** Hetzner takes 32,768 bytes of user data. This is that length in base64, which counts bytes where `length` would not. */
const USER_DATA_LIMIT = 43_688;

export function configure(scope: Construct, node: Configured, cluster: Cluster): DataTalosMachineConfiguration {
  const own = basePatch(cluster, node).map((document) => JSON.stringify(document));
  const configuration = new DataTalosMachineConfiguration(scope, 'configuration', {
    clusterName: cluster.name,
    clusterEndpoint: cluster.url,
    machineType: node.role,
    machineSecrets: cluster.secrets.machineSecrets,
    talosVersion: cluster.configVersion,
    kubernetesVersion: cluster.kubernetesVersion,
    docs: false,
    examples: false,
    configPatches: [own.join('\n---\n'), ...(node.patches ?? [])],
  });
  return named(configuration, node.name);
}

/** It is packed if it would not fit. */
export function asUserData({ friendlyUniqueId }: DataTalosMachineConfiguration): string {
  const text = `data.${DataTalosMachineConfiguration.tfResourceType}.${friendlyUniqueId}.machine_configuration`;
  return `\${length(base64encode(${text})) > ${USER_DATA_LIMIT} ? base64gzip(${text}) : ${text}}`;
}
