import type { K3sCluster, K3sNode } from '../config/k3s/model';
import { hasCharts } from '../config/kubernetes/addons';
import type { Site } from '../config/model';
import { addressName } from '../lib/terraform-name';
import { chartWork } from './charts';
import { autoscalerNeeds } from './charts/autoscaler';
import { fluxSecrets, fluxVariables } from './flux';
import { k3sRecipes } from './k3s-agent';
import { balancerHost, lateAddress } from './runner/late';
import type { Removal, Step, Variables, Work } from './step';

/** The steps of a cluster, by what they do. */
export function k3sStepName(
  kind: 'cluster' | 'upkeep' | 'addons' | 'flux' | 'kubeconfig' | 'snapshot',
  cluster: string,
): string {
  return `k3s-${kind}-${cluster}`;
}

function names(nodes: readonly K3sNode[]): string[] {
  return nodes.map(({ machine }) => machine.name);
}

/** The machines that can run kubectl for one of the site's k3s clusters. */
export function k3sServers({ k3s }: Site): string[] {
  return k3s?.clusters.flatMap(({ apiServers }) => names(apiServers)) ?? [];
}

function byHost(
  nodes: readonly K3sNode[],
  variablesOf: (node: K3sNode) => Variables = () => ({}),
): Record<string, Variables> {
  return Object.fromEntries(nodes.map((node) => [node.machine.name, variablesOf(node)]));
}

function endpointOf({ endpoint, loadBalancer }: K3sCluster, { hetzner }: Site): string | undefined {
  const balancer = hetzner?.loadBalancers.find(({ name }) => name === loadBalancer?.name);
  return endpoint ?? (balancer?.public ? lateAddress(balancerHost(balancer.name)) : balancer?.ip);
}

function clusterStep(cluster: K3sCluster, site: Site): Step {
  const { settings } = site;
  const { name, members, token, agentToken } = cluster;
  const secretSettings = members.flatMap(({ secretConfig }) => Object.values(secretConfig));
  return {
    name: k3sStepName('cluster', name),
    description: `Install, join, upgrade and configure the nodes of the k3s cluster ${name}`,
    playbook: 'k3s.yml',
    groups: {
      k3s_nodes: names(members),
      k3s_servers: names(cluster.apiServers),
      k3s_witnesses: names(members.filter(({ role }) => role === 'witness')),
      k3s_agents: names(members.filter(({ role }) => role === 'agent')),
    },
    secrets: [...new Set([token, ...(agentToken ? [agentToken] : []), ...secretSettings])],
    variables: {
      k3s_cluster: name,
      k3s_members: members.map((node) => ({ host: node.machine.name, name: node.name, role: node.role })),
      k3s_version: cluster.version,
      k3s_mirror: cluster.mirror,
      k3s_token_secret: token,
      k3s_token_revision: settings.secrets.get(token)?.revision,
      k3s_agent_token_secret: agentToken,
      k3s_agent_token_revision: agentToken && settings.secrets.get(agentToken)?.revision,
      k3s_endpoint: endpointOf(cluster, site),
      k3s_vip: cluster.vip,
      k3s_vip_image: cluster.vipImage,
      k3s_tls_sans: cluster.tlsSans,
      k3s_awaits_controller: cluster.hcloudController && true,
      k3s_packages: cluster.packages,
      k3s_kernel_modules: cluster.kernelModules,
    },
    hosts: byHost(members, (node) => ({
      k3s_role: node.role,
      k3s_node_name: node.name,
      k3s_node_ip: node.machine.address,
      k3s_config: node.config,
      k3s_secret_config: node.secretConfig,
      k3s_labels: node.labels,
      k3s_taints: node.taints,
    })),
  };
}

/** A cluster always has this step, which also takes away a timer that the site no longer asks for. */
function upkeepStep(
  { name, members, apiServers, rebootTimes, ansiblePull: pull }: K3sCluster,
  { settings }: Site,
): Step {
  return {
    name: k3sStepName('upkeep', name),
    description: `Set up security updates, guarded reboots and ansible-pull on the k3s cluster ${name}`,
    playbook: 'k3s-upkeep.yml',
    copiesRoles: pull !== undefined,
    after: [k3sStepName('cluster', name)],
    secrets: [pull?.token, pull?.sshKey].filter((secret) => secret !== undefined),
    variables: {
      k3s_updates_hosts: names(members),
      k3s_updates_servers: names(apiServers),
      k3s_updates_reboot_times: Object.fromEntries(rebootTimes.map(({ node, time }) => [node.machine.name, time])),
      k3s_updates_timezone: settings.timezone,
      ansible_pull_url: pull?.url,
      ansible_pull_branch: pull?.branch,
      ansible_pull_playbook: pull?.playbook,
      ansible_pull_every_minutes: pull?.everyMinutes,
      ansible_pull_username: pull?.username,
      ansible_pull_token_secret: pull?.token,
      ansible_pull_ssh_key_secret: pull?.sshKey,
      ansible_pull_known_hosts: pull?.knownHosts,
    },
    hosts: byHost(members, (node) => ({
      k3s_updates_node_name: node.name,
      k3s_updates_unattended: node.machine.os?.upgrades,
    })),
  };
}

function addonsSteps(cluster: K3sCluster, site: Site): Step[] {
  if (!hasCharts(cluster)) return [];
  const { name, apiServers, loadBalancer } = cluster;
  const { system, own, secrets, hcloud, secretNames } = chartWork(cluster, site, { recipes: k3sRecipes(cluster) });
  const first = apiServers.slice(0, 1);
  return [
    {
      name: k3sStepName('addons', name),
      description: `Install the charts of the k3s cluster ${name}`,
      playbook: 'k3s-addons.yml',
      tools: ['helm', 'kubectl'],
      after: [k3sStepName('cluster', name)],
      afterResources: [
        ...autoscalerNeeds(cluster),
        ...(loadBalancer ? [`hcloud_load_balancer_*.${addressName(loadBalancer.name)}*`] : []),
      ],
      groups: { k3s_addons: names(first) },
      secrets: secretNames,
      variables: {
        charts_system_releases: system,
        charts_releases: own,
        charts_secrets: secrets,
        charts_hcloud_network: hcloud.network,
        charts_hcloud_token_secret: hcloud.tokenSecret,
      },
      hosts: byHost(first),
    },
  ];
}

function fluxSteps({ name, flux, apiServers }: K3sCluster): Step[] {
  if (!flux) return [];
  const first = apiServers.slice(0, 1);
  return [
    {
      name: k3sStepName('flux', name),
      description: `Install Flux on the k3s cluster ${name}`,
      playbook: 'k3s-flux.yml',
      after: [k3sStepName('cluster', name), k3sStepName('addons', name)],
      groups: { k3s_flux: names(first) },
      secrets: fluxSecrets(flux),
      variables: fluxVariables(flux),
      hosts: byHost(first),
    },
  ];
}

function kubeconfigStep({ name, apiServers }: K3sCluster): Step {
  return {
    name: k3sStepName('kubeconfig', name),
    description: `Save the kubeconfig of the k3s cluster ${name}, as ${name}.kubeconfig`,
    playbook: 'k3s-kubeconfig.yml',
    hosts: byHost(apiServers),
    manual: true,
  };
}

function snapshotStep({ name, voters }: K3sCluster): Step {
  return {
    name: k3sStepName('snapshot', name),
    description: `Take a snapshot of the etcd of the k3s cluster ${name}`,
    playbook: 'k3s-snapshot.yml',
    hosts: byHost(voters),
    manual: true,
  };
}

function leaving(site: Site): Removal {
  const machines = (site.k3s?.clusters ?? []).flatMap(({ name, members }) =>
    Object.entries(
      byHost(members, (node) => ({
        k3s_leave_cluster: name,
        k3s_leave_node: node.name,
        k3s_leave_address: node.machine.address,
      })),
    ),
  );
  return {
    name: 'k3s',
    playbook: 'k3s-leave.yml',
    when: 'dropped',
    machines: Object.fromEntries(machines),
    hosts: k3sServers(site),
    undoes: [k3sStepName('cluster', '*')],
  };
}

export function k3sSteps(site: Site): Work {
  const clusters = site.k3s?.clusters ?? [];
  return {
    steps: clusters.flatMap((cluster) => [
      clusterStep(cluster, site),
      upkeepStep(cluster, site),
      ...addonsSteps(cluster, site),
      ...fluxSteps(cluster),
      kubeconfigStep(cluster),
      snapshotStep(cluster),
    ]),
    removals: site.k3s ? [leaving(site)] : [],
  };
}
