import { TerraformLocal, TerraformOutput } from 'cdktf';
import { Construct } from 'constructs';
import type { Site } from '../config/model';
import { takesLoadBalancers } from '../config/talos/load-balancers';
import type * as model from '../config/talos/model';
import { talosOutputs } from '../config/talos/outputs';
import { darkLinkOf } from '../config/talos/private-link';
import type { HetznerLoadBalancer } from '../constructs/hetzner/load-balancer';
import type { HetznerServer } from '../constructs/hetzner/server';
import { TalosCluster } from '../constructs/talos/cluster';
import type { TalosClusterProps, TalosNodeProps } from '../constructs/talos/props';
import { dependOn, literal, named } from '../constructs/terraform';
import { lookUp, mapRecord } from '../lib/records';
import type { DeployedMachines } from './deployed';
import type { HetznerSite } from './hetzner';
import type { TalosImages } from './talos-images';
import { patchTexts } from './talos-patches';

const API_PORT = 6443;

export interface TalosContext {
  readonly site: Site;
  readonly images: TalosImages;
  readonly machines: DeployedMachines;
  readonly hetzner?: HetznerSite;
}

type ApiProps = Pick<TalosClusterProps, 'url' | 'clientUrl' | 'kubernetesNames' | 'hosts'>;

/** The constructs for one cluster of `talos.yaml`, on the machines that the platforms have made. */
export class SiteTalosCluster extends Construct {
  /** The control plane that is bootstrapped, and that forwards calls. */
  private readonly first: model.TalosNode;

  constructor(
    scope: Construct,
    private readonly cluster: model.TalosCluster,
    private readonly context: TalosContext,
  ) {
    super(scope, `talos-cluster-${cluster.name}`);
    const { endpoint, controlPlanes, talosEndpoints } = cluster;
    // If the site counts on one of them anyway, it is that one.
    const isEndpoint = (node: model.TalosNode): boolean =>
      [node.hostname, node.machine.address].includes(endpoint.host ?? '');
    this.first = controlPlanes.find(isEndpoint) ?? (controlPlanes[0] as model.TalosNode);

    const balancer = this.wireLoadBalancer();
    const api = this.apiProps(balancer);
    const nodes = [this.first, ...cluster.nodes.filter((node) => node !== this.first)];
    const construct = new TalosCluster(this, cluster.name, {
      ...api,
      renamedFrom: cluster.renamedFrom,
      importsKeys: cluster.keys !== undefined,
      etcdBackupAccess: cluster.snapshots !== undefined,
      configVersion: cluster.configVersion,
      kubernetesVersion: cluster.kubernetesVersion,
      nodes: nodes.map((node) => this.nodeProps(node)),
      talosEndpoints,
      talosNames: talosEndpoints?.map((host) => host.replace(/:\d+$/, '').replace(/[[\]]/g, '')),
      vip: endpoint.vip,
      podCidr: cluster.podCidr,
      serviceCidr: cluster.serviceCidr,
      schedulableControlPlanes: cluster.schedulable,
      ownCni: cluster.cilium !== undefined,
      forwardKubeDnsToHost: !cluster.cilium?.bpfMasquerade,
      externalCloudProvider: cluster.hcloudController !== undefined,
      certificateApproverUrl: literal(cluster.certificateApproverUrl),
    });
    dependOn(construct.bootstrap, ...(balancer?.parts ?? []));

    for (const { name, machine, bootsConfigured } of nodes) {
      if (machine.kind !== 'server') continue;
      // Whatever runs on a server can read its user data, so the keys go there only where nothing else would do.
      const userData = bootsConfigured ? lookUp(construct.nodes, name).userData : undefined;
      this.serverOf(name)?.boot({ image: context.images.snapshot(machine).id, userData });
    }
    this.addOutputs(construct, api.clientUrl ?? api.url);
  }

  private nodeProps(node: model.TalosNode): TalosNodeProps {
    const { name, role, hostname, image, subnet, installDisk, group } = node;
    const { site, machines, images } = this.context;
    const [schematic, dark] = [images.schematic(image), darkLinkOf(node)];
    return {
      name,
      renamedFrom: node.machine.renamedFrom,
      role,
      hostname,
      image,
      subnet,
      installDisk: literal(installDisk),
      address: this.addressOf(node),
      endpoint: this.endpointOf(node),
      machineId: lookUp(machines, name).resource.getStringAttribute('id'),
      dhcp: subnet === undefined,
      dhcpLink: dark?.joined ? undefined : dark?.name,
      takesLoadBalancers: takesLoadBalancers(node, this.cluster),
      nvidia: node.nvidiaCards.length > 0,
      labels: Object.fromEntries(Object.entries(group.labels).sort()),
      taints: group.taints,
      patches: patchTexts(this, group.patches, site),
      patchesAfterBoot: patchTexts(this, group.patchesAfterBoot, site),
      dependsOn: [...(schematic ? [schematic.resource] : []), ...(this.serverOf(name)?.attachments ?? [])],
    };
  }

  private addressOf({ name, machine }: model.TalosNode): string {
    if (machine.address) return machine.address;
    // A local turns the VM's expression for its DHCP address into a reference, which functions can take.
    const id = `talos-address-${name}`;
    const local = this.node.tryFindChild(id) as TerraformLocal | undefined;
    return (local ?? named(new TerraformLocal(this, id, lookUp(this.context.machines, name).address), id)).asString;
  }

  private endpointOf(node: model.TalosNode): string {
    if (node.access === 'proxy') return this.cluster.talosEndpoints?.[0] ?? this.endpointOf(this.first);
    if (node.access === 'hostname') return node.hostname;
    return (node.access === 'public' && this.serverOf(node.name)?.publicAddress) || this.addressOf(node);
  }

  private serverOf(name: string): HetznerServer | undefined {
    return this.context.hetzner?.servers.get(name);
  }

  private wireLoadBalancer(): HetznerLoadBalancer | undefined {
    const { endpoint, controlPlanes } = this.cluster;
    if (endpoint.loadBalancer === undefined || !this.context.hetzner) return undefined;
    const { loadBalancers, servers } = this.context.hetzner;
    const balancer = lookUp(loadBalancers, endpoint.loadBalancer);
    balancer.addService({ listenPort: endpoint.port, destinationPort: API_PORT });
    for (const { name } of controlPlanes) balancer.addTarget(lookUp(servers, name));
    return balancer;
  }

  /** Nodes use private addresses, which no firewall stands between. Only the kubeconfig has a public one. */
  private apiProps(balancer: HetznerLoadBalancer | undefined): ApiProps {
    const { endpoint, connectBy } = this.cluster;
    const { first } = this;
    const { host = endpoint.vip, port } = endpoint;
    if (host !== undefined) {
      // The name may be known only to a VPN that the other nodes are not in.
      const isHostname = host === first.hostname && first.machine.address;
      return { url: urlOf(host, port), hosts: isHostname ? { [host]: this.addressOf(first) } : undefined };
    }

    const url = urlOf(balancer?.privateAddress ?? this.addressOf(first), port);
    if (connectBy === 'private') return { url };
    if (balancer?.publicAddress) {
      return { url, clientUrl: urlOf(balancer.publicAddress, port), kubernetesNames: [balancer.publicAddress] };
    }
    if (connectBy === 'hostname') return { url, clientUrl: urlOf(first.hostname), kubernetesNames: [first.hostname] };
    const server = this.serverOf(first.name);
    if (!server?.publicAddress) return { url };
    return { url, clientUrl: urlOf(server.props.publicIpv4 ? server.publicAddress : `[${server.publicAddress}]`) };
  }

  private addOutputs({ kubeconfig, talosconfig, nodes }: TalosCluster, url: string): void {
    const names = talosOutputs(this.cluster.name);
    const addresses = mapRecord(Object.fromEntries(nodes), ({ address, endpoint }) => ({ address, endpoint }));
    const outputs = {
      [names.kubeconfig]: { description: 'The file for kubectl', value: kubeconfig, sensitive: true },
      [names.talosconfig]: { description: 'The file for talosctl', value: talosconfig, sensitive: true },
      [names.url]: { description: 'The Kubernetes API, as the kubeconfig has it', value: url },
      [names.nodes]: { description: "Each node's address, and where its Talos API is called", value: addresses },
    };
    for (const [name, output] of Object.entries(outputs)) named(new TerraformOutput(this, name, output), name);
  }
}

function urlOf(host: string, port = API_PORT): string {
  return `https://${host}:${port}`;
}
