import { randomBytes, randomUUID } from 'node:crypto';
import type { Kubernetes } from '../../support/kubernetes';
import { installed } from '../talos/charts';
import type { HetznerApi } from './index';
import { find, type Thing } from './project';

/** What the autoscaler, the controller and the CSI driver do in a project, from the values and Secrets that they were given. */
export class ClusterAtWork {
  private made = 0;

  constructor(
    private readonly api: HetznerApi,
    private readonly kube: Kubernetes,
  ) {}

  /** After `createServer` in the autoscaler's hetzner_node_group.go, 1.35. */
  async scaleUp({ registers = true } = {}): Promise<Thing> {
    const { project } = this.api;
    const {
      autoscalingGroups,
      extraEnv: env,
      extraEnvSecrets,
      extraVolumeSecrets,
    } = (await installed(this.kube, 'cluster-autoscaler')).values;
    expect(await this.secret(extraEnvSecrets.HCLOUD_TOKEN)).toBe(this.api.token);
    const [, folder, key] = /(.*)\/(.*)/.exec(env.HCLOUD_CLUSTER_CONFIG_FILE)!;
    const { name: mounted } = Object.values<any>(extraVolumeSecrets).find(({ mountPath }) => mountPath === folder);
    const [{ name: group, instanceType, region }] = autoscalingGroups;
    const config = JSON.parse(await this.secret({ name: mounted, key })).nodeConfigs[group];

    const wanted = config.imagesForArch.amd64;
    const { images } = this.api.call(
      `GET /images?architecture=x86&${wanted.includes('=') ? 'label_selector' : 'name'}=${wanted}`,
    );
    const { server } = this.api.call('POST /servers', {
      name: `${group}-${randomBytes(8).toString('hex')}`,
      server_type: instanceType,
      location: region,
      image: images[0].id,
      user_data: config.cloudInit,
      labels: { 'hcloud/node-group': group },
      public_net: { enable_ipv4: env.HCLOUD_PUBLIC_IPV4 !== 'false', enable_ipv6: env.HCLOUD_PUBLIC_IPV6 !== 'false' },
      firewalls: env.HCLOUD_FIREWALL ? [{ firewall: find(project.firewalls, env.HCLOUD_FIREWALL).id }] : [],
      start_after_create: false,
    });
    const ip = config.subnetIPRange.replace(/0\/24$/, String(++this.made));
    const network = find(project.networks, env.HCLOUD_NETWORK).id;
    this.api.call(`POST /servers/${server.id}/actions/attach_to_network`, {
      network,
      ip,
      ip_range: config.subnetIPRange,
    });
    this.api.call(`POST /servers/${server.id}/actions/poweron`);
    if (registers) {
      await this.kube.addNode(server.name, config.labels);
      await this.kube.patch(`/api/v1/nodes/${server.name}/status`, {
        status: { addresses: [{ type: 'InternalIP', address: ip }] },
      });
    }
    return find(project.servers, server.id);
  }

  /** A Service of type LoadBalancer and a volume, for a pod on this server. */
  async addWorkload(balancer: string, volume: string, server: Thing): Promise<void> {
    const { env } = (await installed(this.kube, 'hcloud-cloud-controller-manager')).values;
    const { id } = this.api.call('POST /load_balancers', {
      name: balancer,
      load_balancer_type: 'lb11',
      location: env.HCLOUD_LOAD_BALANCERS_LOCATION.value,
      labels: { 'hcloud-ccm/service-uid': randomUUID() },
    }).load_balancer;
    const network = find(this.api.project.networks, await this.secret({ name: 'hcloud', key: 'network' })).id;
    const ip = server.private_net[0].ip.replace(/\d+$/, '200');
    this.api.call(`POST /load_balancers/${id}/actions/attach_to_network`, { network, ip });
    const target = {
      type: 'server',
      server: { id: server.id },
      use_private_ip: env.HCLOUD_LOAD_BALANCERS_USE_PRIVATE_IP.value === 'true',
    };
    this.api.call(`POST /load_balancers/${id}/actions/add_target`, target);

    const { volumeExtraLabels } = (await installed(this.kube, 'hcloud-csi')).values.controller;
    const labels = {
      ...volumeExtraLabels,
      'managed-by': 'csi-driver',
      'pvc-name': 'data',
      'pvc-namespace': 'default',
      'pv-name': volume,
    };
    const made = this.api.call('POST /volumes', {
      name: volume,
      size: 10,
      location: server.location.name,
      labels,
    }).volume;
    this.api.call(`POST /volumes/${made.id}/actions/attach`, { server: server.id });
  }

  private async secret({ name, key }: { name: string; key?: string }): Promise<string> {
    return atob((await this.kube.get(`/api/v1/namespaces/kube-system/secrets/${name}`)).data[key!]);
  }
}
