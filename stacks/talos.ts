import { TerraformLocal, TerraformOutput } from 'cdktf';
import { Construct } from 'constructs';
import { API_PORT } from '../config/kubernetes/clusters';
import { staticIpv6Of } from '../config/machines/model';
import type { Site } from '../config/model';
import { floatingIpToken } from '../config/talos/floating-ip';
import { takesLoadBalancers } from '../config/talos/load-balancers';
import type * as model from '../config/talos/model';
import { talosOutputs, userDataOutput } from '../config/talos/outputs';
import { darkLinkOf, privateLinkOf } from '../config/talos/private-link';
import { allPatches } from '../config/talos/settings';
import type { HetznerLoadBalancer } from '../constructs/hetzner/load-balancer';
import type { HetznerServer } from '../constructs/hetzner/server';
import { TalosCluster } from '../constructs/talos/cluster';
import type { TalosClusterProps, TalosNodeProps, TalosTemplateProps } from '../constructs/talos/props';
import { dependOn, literal, named } from '../constructs/terraform';
import { subnetOf } from '../lib/addresses';
import { lookUp, mapRecord } from '../lib/records';
import type { DeployedMachines } from './deployed';
import type { HetznerSite } from './hetzner';
import { secretVariable } from './secrets';
import type { TalosImages } from './talos-images';
import { patchTexts } from './talos-patches';

/** Behind a floating IP, the nodes call the control planes by this name, which stands for their private addresses. */
const CONTROL_PLANES = 'control-plane.internal';

export interface TalosContext {
  readonly site: Site;
  readonly images: TalosImages;
  readonly machines: DeployedMachines;
  readonly hetzner?: HetznerSite;
}

type ApiProps = Pick<TalosClusterProps, 'url' | 'clientUrl' | 'kubernetesNames' | 'hosts' | 'floatingIp'>;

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

    const balancer = context.hetzner?.loadBalancers.get(endpoint.loadBalancer ?? '');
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
      templates: cluster.pools.map((pool) => this.templateProps(pool)),
      talosEndpoints,
      talosNames: talosEndpoints?.map((host) => host.replace(/:\d+$/, '').replace(/[[\]]/g, '')),
      vip: endpoint.vip,
      podCidr: cluster.podCidr,
      serviceCidr: cluster.serviceCidr,
      podCidr6: cluster.podCidr6,
      serviceCidr6: cluster.serviceCidr6,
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
    const { name, role, hostname, image, group } = node;
    const { site, machines, images } = this.context;
    const schematic = images.schematic(image);
    return {
      ...this.settingsOf(node),
      name,
      renamedFrom: node.machine.renamedFrom,
      role,
      hostname,
      address: this.addressOf(node),
      endpoint: this.endpointOf(node),
      machineId: lookUp(machines, name).resource.getStringAttribute('id'),
      patches: patchTexts(this, group.patches, site),
      patchesAfterBoot: patchTexts(this, group.patchesAfterBoot, site),
      dependsOn: [...(schematic ? [schematic.resource] : []), ...(this.serverOf(name)?.attachments ?? [])],
    };
  }

  private templateProps({ name, node }: model.TalosCluster['pools'][number]): TalosTemplateProps {
    this.context.images.schematic(node.image);
    const patches = patchTexts(this, allPatches(node.group), this.context.site);
    return { ...this.settingsOf(node), name: templateName(name), patches };
  }

  private settingsOf(node: model.TalosNode): Omit<TalosTemplateProps, 'name'> {
    const { image, subnet, machine } = node;
    const dark = darkLinkOf(node);
    const ipv6 = this.cluster.podCidr6 && staticIpv6Of(machine);
    const route = machine.kind === 'server' &&
      machine.gateway && { link: privateLinkOf(machine), gateway: machine.gateway };
    return {
      image,
      subnet,
      subnet6: ipv6 && subnetOf(ipv6),
      installDisk: literal(node.installDisk),
      dhcp: subnet === undefined,
      dhcpLink: dark?.joined ? undefined : dark?.name,
      defaultRoute: route || undefined,
      takesLoadBalancers: takesLoadBalancers(node, this.cluster),
      nvidia: node.nvidiaCards.length > 0,
      labels: Object.fromEntries(Object.entries(node.labels).sort()),
      taints: node.group.taints,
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

  /** Nodes use private addresses, which no firewall stands between. Only the kubeconfig has a public one. */
  private apiProps(balancer: HetznerLoadBalancer | undefined): ApiProps {
    const { endpoint, connectBy } = this.cluster;
    const { first } = this;
    const { host = endpoint.vip, port } = endpoint;
    const address = this.context.hetzner?.floatingIps.get(endpoint.floatingIp ?? '')?.address;
    if (address) {
      return {
        url: urlOf(CONTROL_PLANES),
        hosts: { [CONTROL_PLANES]: this.cluster.controlPlanes.map((node) => this.addressOf(node)) },
        clientUrl: urlOf(address),
        kubernetesNames: [address],
        floatingIp: { address, token: secretVariable(this, floatingIpToken(this.cluster), this.context.site) },
      };
    }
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

  private addOutputs({ kubeconfig, talosconfig, nodes, userData }: TalosCluster, url: string): void {
    const names = talosOutputs(this.cluster.name);
    const addresses = mapRecord(Object.fromEntries(nodes), ({ address, endpoint }) => ({ address, endpoint }));
    const outputs = {
      [names.kubeconfig]: { description: 'The file for kubectl', value: kubeconfig, sensitive: true },
      [names.talosconfig]: { description: 'The file for talosctl', value: talosconfig, sensitive: true },
      [names.url]: { description: 'The Kubernetes API, as the kubeconfig has it', value: url },
      [names.nodes]: { description: "Each node's address, and where its Talos API is called", value: addresses },
      ...Object.fromEntries(
        this.cluster.pools.map(({ name }) => [
          userDataOutput(name),
          {
            description: 'What a server of this pool boots with',
            value: userData.get(templateName(name)),
            sensitive: true,
          },
        ]),
      ),
    };
    for (const [name, output] of Object.entries(outputs)) named(new TerraformOutput(this, name, output), name);
  }
}

function templateName(pool: string): string {
  return `pool__${pool}`;
}

function urlOf(host: string, port = API_PORT): string {
  return `https://${host}:${port}`;
}
