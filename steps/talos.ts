import { hasCharts } from '../config/kubernetes/addons';
import { fromTalos } from '../config/kubernetes/clusters';
import type { Site } from '../config/model';
import {
  diskImageUrl,
  imageName,
  installerImage,
  shortId,
  snapshotLabels,
  snapshotSelector,
} from '../config/talos/image';
import { nodesAndTemplates, type TalosCluster, type TalosNode } from '../config/talos/model';
import { talosOutputs, userDataOutput } from '../config/talos/outputs';
import { byKey } from '../lib/records';
import { addressName } from '../lib/terraform-name';
import { chartWork } from './charts';
import { autoscalerNeeds, type Recipe } from './charts/autoscaler';
import { fromEnv } from './charts/release';
import { ciliumObjects, ciliumValues } from './cilium';
import { fluxSecrets, fluxVariables } from './flux';
import type { Step, Work } from './step';
import { snapshotObjects } from './talos-etcd';

/** A Talos node has no SSH, so these steps run where the deploy does. No machine's name has the `_` that their hosts have. */
export function talosSteps(site: Site): Work {
  const clusters = site.talos?.clusters ?? [];
  const nodes = clusters.flatMap(nodesAndTemplates);
  const perCluster = clusters.flatMap((cluster) => [upgradeStep(cluster), addonsStep(cluster, site)]);
  return { steps: [snapshotsStep(nodes), ...perCluster].filter((step) => step !== undefined) };
}

function snapshotsStep(nodes: readonly TalosNode[]): Step | undefined {
  const users = nodes.filter(({ machine }) => machine.kind === 'server' && !machine.imageSelector);
  const images = [...new Map(users.map(({ image }) => [imageName(image), image]))].sort(byKey);
  if (images.length === 0) return undefined;
  const wanted = images.map(([name, image]) => ({
    url: diskImageUrl(image),
    architecture: image.architecture,
    labels: snapshotLabels(image),
    description: name,
    server_types: serverTypesOf(users.filter((node) => imageName(node.image) === name)),
  }));
  return {
    name: 'talos-snapshots',
    description: 'Make the Talos snapshots that the Hetzner project lacks',
    playbook: 'talos-snapshots.yml',
    local: true,
    hosts: { talos_snapshots: { talos_snapshots_images: wanted } },
    groups: { talos_images: ['talos_snapshots'] },
    afterResources: schematicsOf(users),
    beforeResources: images.map(([name]) => `data.hcloud_image.${addressName(name)}`),
  };
}

function serverTypesOf(nodes: readonly TalosNode[]): string[] {
  return [...new Set(nodes.flatMap(({ machine }) => (machine.kind === 'server' ? [machine.serverType] : [])))].sort();
}

function upgradeStep(cluster: TalosCluster): Step {
  const { name, nodes } = cluster;
  const outputs = talosOutputs(name);
  return {
    name: `talos-upgrade-${name}`,
    renamedFrom: cluster.renamedFrom && `talos-upgrade-${cluster.renamedFrom}`,
    description: `Bring the nodes of ${name} to their Talos and Kubernetes versions, one at a time`,
    playbook: 'talos-upgrade.yml',
    tools: cluster.autoscaler ? ['talosctl', 'kubectl'] : ['talosctl'],
    ...onCluster(cluster),
    variables: {
      talos_upgrade_talos_version: cluster.talosVersion,
      talos_upgrade_kubernetes_version: cluster.kubernetesVersion,
      talos_upgrade_nodes: nodes.map((node) => ({
        name: node.name,
        role: node.role,
        schematic: node.image.schematic.id,
        installer: installerImage(node.image),
        direct: node.access !== 'proxy',
        talos_version: node.image.version === cluster.talosVersion ? undefined : node.image.version,
      })),
      talos_upgrade_autoscaled: cluster.autoscaler && true,
    },
    outputs: {
      SITEFORM_TALOSCONFIG: outputs.talosconfig,
      SITEFORM_TALOS_NODES: outputs.nodes,
      SITEFORM_KUBERNETES_URL: outputs.url,
    },
    afterMachines: nodes.map((node) => node.name),
    afterResources: schematicsOf(nodes),
    // A new configuration names the new Kubernetes images, and would restart them on all nodes at once.
    beforeResources: appliesOf(nodes),
  };
}

/** The step gets each pool's user data from Terraform, in a variable. */
function userDataVariable(index: number): string {
  return `SITEFORM_USER_DATA_${index}`;
}

function recipesOf({ pools }: TalosCluster): Recipe[] {
  return pools.map((pool, index) => ({
    ...pool,
    image: pool.template.imageSelector ?? snapshotSelector(pool.node.image),
    userData: fromEnv(userDataVariable(index)),
    labels: pool.node.labels,
    taints: pool.node.group.taints,
  }));
}

function addonsStep(cluster: TalosCluster, site: Site): Step | undefined {
  const { name, cilium, flux, snapshots, pools } = cluster;
  const usesHelm = cilium !== undefined || hasCharts(cluster);
  if (!usesHelm && !flux && !snapshots) return undefined;
  const { system, own, secrets, hcloud, secretNames } = chartWork(fromTalos(cluster), site, {
    recipes: recipesOf(cluster),
    cilium: cilium && { ...cilium, setup: { values: ciliumValues(cilium, cluster) } },
  });
  const s3Secrets = snapshots && [snapshots.s3.access_key.secret, snapshots.s3.secret_key.secret];
  return {
    name: `talos-addons-${name}`,
    renamedFrom: cluster.renamedFrom && `talos-addons-${cluster.renamedFrom}`,
    description: `Install the add-ons of ${name}: its charts, Flux and etcd's snapshots, where it has them`,
    playbook: 'talos-addons.yml',
    tools: usesHelm ? ['helm', 'kubectl'] : ['kubectl'],
    ...onCluster(cluster),
    variables: {
      talos_addons_releases: system,
      talos_addons_cilium_objects: cilium && ciliumObjects(cilium),
      talos_addons_hcloud_network: hcloud.network,
      talos_addons_hcloud_token_secret: hcloud.tokenSecret,
      talos_addons_snapshot_objects: snapshots && snapshotObjects(name, snapshots),
      talos_addons_snapshot_secrets: s3Secrets,
      talos_addons_flux: flux !== undefined,
      ...(own.length > 0 && { charts_releases: own }),
      ...(secrets.length > 0 && { charts_secrets: secrets }),
      ...(flux && fluxVariables(flux)),
    },
    secrets: [...secretNames, ...(flux ? fluxSecrets(flux) : []), ...(s3Secrets ?? [])],
    outputs: {
      SITEFORM_KUBECONFIG: talosOutputs(name).kubeconfig,
      ...Object.fromEntries(pools.map((pool, index) => [userDataVariable(index), userDataOutput(pool.name)])),
    },
    after: [`talos-upgrade-${name}`, ...(pools.length > 0 ? ['talos-snapshots'] : [])],
    // New control planes may be a new cluster.
    afterMachines: cluster.controlPlanes.map((node) => node.name),
    afterResources: [
      `talos_cluster_kubeconfig.${addressName(name)}`,
      ...appliesOf(cluster.nodes),
      ...autoscalerNeeds(fromTalos(cluster)),
    ],
  };
}

function onCluster({ name }: TalosCluster): Pick<Step, 'local' | 'hosts' | 'groups'> {
  const host = `cluster_${name}`;
  return { local: true, hosts: { [host]: {} }, groups: { talos_clusters: [host] } };
}

function appliesOf(nodes: readonly TalosNode[]): string[] {
  return nodes.map(({ name }) => `talos_machine_configuration_apply.${addressName(name)}`);
}

function schematicsOf(nodes: readonly TalosNode[]): string[] {
  const posted = nodes.map(({ image }) => image.schematic).filter(({ text }) => text !== undefined);
  return [...new Set(posted.map((schematic) => `talos_image_factory_schematic.${addressName(shortId(schematic))}`))];
}
