import { installerImage } from '../../config/talos/image';
import { hasHostnameDocument } from '../../config/talos/versions';
import type { TalosClusterProps, TalosNodeProps, TalosTemplateProps } from './props';

export type Configured = TalosTemplateProps & Pick<TalosNodeProps, 'role'> & Partial<Pick<TalosNodeProps, 'hostname'>>;

const HETZNER_TIME_SERVERS = ['ntp1.hetzner.de', 'ntp2.hetzner.com', 'ntp3.hetzner.net'];
const NVIDIA_MODULES = ['nvidia', 'nvidia_uvm', 'nvidia_drm', 'nvidia_modeset'];
/** Talos gives this label to every control plane. */
const NO_LOAD_BALANCERS = 'node.kubernetes.io/exclude-from-external-load-balancers';
const BACKUP_ACCESS = { enabled: true, allowedRoles: ['os:etcd:backup'], allowedKubernetesNamespaces: ['kube-system'] };

/** The documents that come before the user's patches. What is undefined is left to Talos. */
export function basePatch(cluster: TalosClusterProps, node: Configured): object[] {
  const main = { machine: machineSection(cluster, node), cluster: clusterSection(cluster, node) };
  const hostname = { apiVersion: 'v1alpha1', kind: 'HostnameConfig', hostname: node.hostname, auto: 'off' };
  const dhcp = { apiVersion: 'v1alpha1', kind: 'DHCPv4Config', name: node.dhcpLink };
  return [
    main,
    ...(node.hostname && hasHostnameDocument(cluster.configVersion) ? [hostname] : []),
    ...(node.dhcpLink ? [dhcp] : []),
  ];
}

function machineSection(cluster: TalosClusterProps, node: Configured): object {
  const isControlPlane = node.role === 'controlplane';
  const links = [...linksOf(cluster, node)];
  const taints = node.taints?.length ? node.taints : undefined;
  return {
    install: { image: installerImage(node.image), disk: node.installDisk ?? '/dev/sda' },
    certSANs: isControlPlane ? cluster.talosNames : undefined,
    network: {
      hostname: hasHostnameDocument(cluster.configVersion) ? undefined : node.hostname,
      interfaces: links.length > 0 ? links : undefined,
      extraHostEntries:
        cluster.hosts &&
        Object.entries(cluster.hosts).flatMap(([name, ips]) => [ips].flat().map((ip) => ({ ip, aliases: [name] }))),
    },
    time: node.image.platform === 'hcloud' ? { servers: HETZNER_TIME_SERVERS } : undefined,
    features: {
      hostDNS: { enabled: true, resolveMemberNames: true, forwardKubeDNSToHost: cluster.forwardKubeDnsToHost ?? true },
      kubernetesTalosAPIAccess: isControlPlane && cluster.etcdBackupAccess ? BACKUP_ACCESS : undefined,
    },
    kubelet: {
      nodeIP: node.subnet && { validSubnets: [node.subnet, node.subnet6 ?? []].flat() },
      extraArgs: cluster.certificateApproverUrl && { 'rotate-server-certificates': 'true' },
      // A worker may not change its own taints, so it brings them when it registers.
      extraConfig: taints && !isControlPlane ? { registerWithTaints: taints } : undefined,
    },
    nodeLabels: node.takesLoadBalancers ? { ...node.labels, [NO_LOAD_BALANCERS]: { $patch: 'delete' } } : node.labels,
    nodeTaints:
      taints && isControlPlane
        ? Object.fromEntries(taints.map(({ key, value, effect }) => [key, value ? `${value}:${effect}` : effect]))
        : undefined,
    kernel: node.nvidia ? { modules: NVIDIA_MODULES.map((name) => ({ name })) } : undefined,
    sysctls: node.nvidia ? { 'net.core.bpf_jit_harden': '1' } : undefined,
  };
}

/** Naming a link turns off the DHCP that it has by default. */
function* linksOf({ vip, floatingIp }: TalosClusterProps, { role, dhcp, defaultRoute }: Configured): Iterable<object> {
  if (role === 'controlplane' && vip) yield { interface: 'eth0', dhcp: dhcp || undefined, vip: { ip: vip } };
  if (role === 'controlplane' && floatingIp) {
    yield { interface: 'eth0', dhcp: true, vip: { ip: floatingIp.address, hcloud: { apiToken: floatingIp.token } } };
  }
  if (defaultRoute) {
    yield {
      interface: defaultRoute.link,
      dhcp: true,
      routes: [{ network: '0.0.0.0/0', gateway: defaultRoute.gateway }],
    };
  }
}

function clusterSection(cluster: TalosClusterProps, node: Configured): object {
  const shared = {
    network: {
      podSubnets: cluster.podCidr && [cluster.podCidr, cluster.podCidr6 ?? []].flat(),
      serviceSubnets: cluster.serviceCidr && [cluster.serviceCidr, cluster.serviceCidr6 ?? []].flat(),
      cni: cni(cluster, node),
    },
    proxy: cluster.ownCni ? { disabled: true } : undefined,
    externalCloudProvider: cluster.externalCloudProvider ? { enabled: true } : undefined,
  };
  if (node.role === 'worker') return shared;
  return {
    ...shared,
    allowSchedulingOnControlPlanes: cluster.schedulableControlPlanes ?? false,
    etcd: node.subnet && { advertisedSubnets: [node.subnet] },
    apiServer: cluster.kubernetesNames && { certSANs: cluster.kubernetesNames },
    extraManifests: cluster.certificateApproverUrl && [cluster.certificateApproverUrl],
  };
}

function cni(cluster: TalosClusterProps, node: Configured): object | undefined {
  if (cluster.ownCni) return { name: 'none' };
  if (node.image.platform !== 'hcloud') return undefined;
  // Flannel would take the public link, where the firewall drops its traffic. The private one is the last that exists.
  return { name: 'flannel', flannel: { extraArgs: ['--iface=eth1', '--iface=eth0'] } };
}
