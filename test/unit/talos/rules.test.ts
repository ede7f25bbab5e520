import { randomBytes } from 'node:crypto';
import { diagnose, exampleText, siteOf, testRule } from '../../support/sites';
import { type Edits, hetzner, inCluster, inWorkers, onHetzner, onProxmox, proxmox, talos, variant } from './sites';

const threeControlPlanes: Edits = [
  proxmox('', '  talos-cp-2: { vmid: 302, ip: 192.168.8.22/24, node: pve2 }\n'),
  proxmox('', '  talos-cp-3: { vmid: 303, ip: 192.168.8.23/24, node: pve3 }\n'),
];

test.each(['proxmox-talos', 'hetzner-talos'])('%s has no diagnostic', (example) => {
  expect(diagnose({}, { example })).toEqual([]);
});

describe('versions', () => {
  onProxmox('talos-kubernetes-version', 'too new', [talos('v1.33.3', '«v1.34.0|1.33.0»')]);
  onProxmox('talos-kubernetes-version', 'too old', [talos('v1.33.3', '«v1.27.9|v1.28.0»')]);
  onProxmox('unknown-talos-version', 'after the table', [talos('v1.10.6', '«v1.15.0|v1.14.0-rc.1»')]);
  onProxmox('config-version-ahead', 'by one minor', [talos('config_version: v1.10', 'config_version: «v1.11|1.10»')]);
  onProxmox('unsupported-config-version', 'too old', [talos('config_version: v1.10', 'config_version: v1.«8|9»')]);
  onProxmox('older-config-written', 'after the provider', [
    talos('v1.10.6', 'v1.14.0'),
    talos('config_version: v1.10', 'config_version: «v1.14|v1.13»'),
  ]);
});

describe('nodes', () => {
  onProxmox('even-voters', 'two control planes', [
    ...threeControlPlanes,
    proxmox('  talos-cp-3', '«#|»  talos-cp-3'),
    inCluster('endpoint: { vip: 192.168.8.5 }'),
    talos('[talos-cp-1]', '[talos-cp-*] # here'),
  ]);
  onProxmox('unknown-machine', 'a pattern without a match', [talos('talos-cp-1]', 'talos-cp-1«, talos-master-*|»]')]);
  onProxmox('unknown-machine', 'is not also VMs with nothing to boot', [talos('-worker-*]', '-«wroker|worker»-*]')]);
  onHetzner('unknown-machine', 'is not also servers without an image', [talos('[storage-*]', '[«stroage|storage»-*]')]);
  onProxmox('missing-key', 'is not also VMs with nothing to boot', [
    talos('  home:', '  home: # here'),
    talos('config_version: v1.10', '«|config_version: v1.10»'),
  ]);
  onProxmox('ignored-setting', 'an ISO from an anchor', [
    proxmox('cluster:', 'x-base: &base { «iso: Images:iso/talos.iso|cores: 2» }\ncluster:'),
    proxmox('disk_gb: 100 }', 'disk_gb: 100, <<: *base } # here'),
  ]);
  onProxmox('node-listed-twice', 'in two groups', [talos('[talos-worker-*]', '[talos-«|worker-»*]')]);
  onProxmox('unfit-talos-machine', 'a container', [
    talos('[talos-worker-*]', '[talos-worker-*«, dns|»]'),
    proxmox('', 'containers:\n  dns: { vmid: 400, node: pve, storage: nvme1, template: "local:vztmpl/a.tar.zst" }\n'),
  ]);
  onProxmox('unfit-talos-machine', 'a stopped VM', [proxmox('vmid: 311,', 'vmid: 311, started: «false|true»,')]);
  onProxmox('unfit-talos-machine', 'DHCP without the agent', [
    proxmox('vmid: 312,', 'vmid: 312,«| agent: true,»'),
    inWorkers(`schematic_id: ${'ab'.repeat(32)}`),
  ]);
  onProxmox('cpu-type-too-old', 'kvm64', [proxmox('vmid: 311,', 'vmid: 311, cpu_type: «kvm64|x86-64-v2-AES»,')]);
  onProxmox('no-talos-image-storage', 'none named', [
    proxmox('cluster:', 'cluster: # here'),
    proxmox('  storage_iso: Images', '«|  storage_iso: Images»'),
  ]);
  onProxmox('dhcp-control-plane', 'without a MAC', [proxmox('192.168.8.21/24', 'dhcp«|, mac: "BC:24:11:00:00:01"»')]);
  onProxmox('extensions-with-schematic', 'both', [
    talos('      schedulable: true', `      «extensions: [siderolabs/a]|»\n      schematic_id: ${'ab'.repeat(32)}`),
  ]);
  onProxmox('unknown-extension', 'misspelt', [inWorkers('extensions: [siderolabs/iscsi-«tool|tools»]')]);
  onProxmox('unknown-extension', 'of a later Talos', [inWorkers('extensions: [siderolabs/«nfs-utils|nfsd»]')]);
  onProxmox('unknown-extension', 'unless the factory is your own', [
    talos('', '«|image_factory_url: https://factory.example.org»\n'),
    inWorkers('extensions: [siderolabs/mine] # here'),
  ]);
  onProxmox('restricted-worker-label', 'a role', [inWorkers('labels: { «node-role|node».kubernetes.io/gpu: "" }')]);
  onProxmox('nvidia-extensions', 'two branches', [
    inWorkers('extensions: [siderolabs/nonfree-kmod-nvidia, siderolabs/nvidia-container-toolkit-«production|lts»]'),
  ]);
  onProxmox('nvidia-extensions', 'a card that no extension drives', [
    proxmox('vmid: 311,', 'vmid: 311, gpus: [card],'),
    proxmox('disk_gb: 100 }', 'disk_gb: 100 } # here'),
    proxmox(
      '',
      'pci_mappings:\n  card: { node: pve, path: "0000:01:00.0", id: "10de:«102d|13f1»", subsystem_id: "10de:1153", iommu_group: 1 }\n',
    ),
  ]);

  /** The first worker has cards with these ids. */
  const withCards = (ids: string[], ...edits: Edits): Edits => {
    const mappings = ids.map(
      (id, i) =>
        `  c${i}: { node: pve, path: "0${i}:00", id: "10de:${id}", subsystem_id: "10de:1153", iommu_group: ${i} }\n`,
    );
    return [
      proxmox('vmid: 311,', `vmid: 311, gpus: [${ids.map((_, i) => `c${i}`).join()}],`),
      proxmox('disk_gb: 100 }', 'disk_gb: 100 } # here'),
      proxmox('', `pci_mappings:\n${mappings.join('')}`),
      ...edits,
    ];
  };
  const [PASCAL, AMPERE, BLACKWELL] = ['1c30', '2503', '2b85'];
  const PRODUCTION = inWorkers('extensions: [siderolabs/nonfree-kmod-nvidia-production]');
  const OPEN = inWorkers('extensions: [siderolabs/nvidia-open-gpu-kernel-modules-«lts|production»]');
  onProxmox('nvidia-extensions', 'Blackwell with 535', withCards([BLACKWELL], OPEN));
  onProxmox('nvidia-extensions', 'Pascal with 595', withCards([PASCAL], PRODUCTION, talos('v1.10.6', 'v1.«13|12».0')));
  onProxmox('card-without-driver', 'one of two', withCards([AMPERE, BLACKWELL], talos('v1.10.6', 'v1.«11|12».0')));
  test.each([
    [BLACKWELL, 'v1.11.5', 'production'],
    [BLACKWELL, 'v1.12.0', 'lts'],
    [AMPERE, 'v1.11.5', 'lts'],
    [PASCAL, 'v1.13.0', 'lts'],
  ])('the card %s on Talos %s gets the branch %s', (id, version, branch) => {
    const site = siteOf(...variant('proxmox-talos', withCards([id], talos('v1.10.6', version))));
    const { schematic } = site.talos!.clusters[0]!.nodes.find(({ name }) => name === 'talos-worker-1')!.image;
    expect(JSON.stringify(schematic).match(/-(lts|production)\b/g)).toEqual([`-${branch}`, `-${branch}`]);
  });

  const alone = (settings: string) => ({
    'proxmox.yaml': exampleText('proxmox-talos', 'proxmox.yaml').replace(/ +talos-worker[^]*/, ''),
    'talos.yaml': exampleText('proxmox-talos', 'talos.yaml').replace(/ {4}control_planes[^]*/, settings),
  });
  testRule(
    'nothing-schedulable',
    'no workers',
    alone('    control_planes: { machines: [talos-cp-1]«|, schedulable: true» }'),
  );
  testRule('nothing-schedulable', 'unless a patch allows it', {
    ...alone('    control_planes: { machines: [talos-cp-1], patches: [a.yaml] } # here'),
    'a.yaml': 'cluster: { allowSchedulingOnControlPlanes: «false|true» }',
  });
  testRule(
    'no-announcing-node',
    'no workers',
    alone(`    control_planes: { machines: [talos-cp-1], schedulable: true }
    cilium: { version: 1.18.1, load_balancer: { addresses: [192.168.8.11], announce_from: «workers|all» } }`),
  );
});

describe('ranges', () => {
  onProxmox('cluster-range-overlap', 'pods and a subnet', [inCluster('pod_cidr: «192.168.0.0|192.169.0.0»/16')]);
  onHetzner('cluster-range-overlap', 'pods and a pool, but not the network', [
    talos('10.42.0.0/16', '10.«0|1».0.0/16'),
  ]);
  onHetzner('cluster-range-overlap', 'pods and services', [talos('10.43.0.0/16', '10.«42|44».128.0/17')]);
});

describe('access', () => {
  const host = 'endpoint: { host: dev-control-plane-nbg1 }';
  const withBalancer = (settings: string): Edits => [
    talos(host, 'endpoint: { load_balancer: api } # here'),
    hetzner('', `load_balancers:\n  api: { location: nbg1, ip: 10.0.0.100, ${settings} }\n`),
  ];

  onProxmox('missing-endpoint', 'three control planes', [
    ...threeControlPlanes,
    talos('  home:', '  home: # here'),
    talos('[talos-cp-1]', '[talos-cp-*]'),
    inCluster('«|endpoint: { host: api.example.org }»'),
  ]);
  onHetzner('vip-outside-subnet', 'a VIP on Hetzner', [talos(host, 'endpoint: { «vip|host»: 10.0.0.9 }')]);
  onHetzner('endpoint-load-balancer', 'undeclared', [
    ...withBalancer('public: false'),
    talos('load_balancer: api', 'load_balancer: «apis|api»'),
  ]);
  onHetzner('endpoint-load-balancer', 'with workers behind it', withBalancer('targets: [«worker|control-plane»-*]'));
  onHetzner(
    'endpoint-load-balancer',
    'whose port leads elsewhere',
    withBalancer('services: { api: { listen_port: 6443, destination_port: «443|6443» } }'),
  );
  onHetzner('talos-unreachable', 'a closed Talos API', [
    talos('connect_by: hostname', 'connect_by: «public|private»'),
    hetzner('  talos_api_from: [203.0.113.0/24]\n', ''),
  ]);
  onHetzner('talos-unreachable', 'a closed Kubernetes API', [
    talos('connect_by: hostname', 'connect_by: public # here'),
    ...withBalancer('public: «false|true»').slice(1),
    talos(host, 'endpoint: { load_balancer: api }'),
    hetzner('  kube_api_from: [203.0.113.0/24]\n', ''),
  ]);
  onHetzner('talos-unreachable', 'a control plane without a public address', [
    talos('connect_by: hostname', 'connect_by: «public|hostname»'),
    hetzner('ip: 10.0.0.4', 'ip: 10.0.0.4, public_ipv4: «false|true», public_ipv6: false'),
  ]);
});

describe('the way out', () => {
  const PRIVATE = hetzner('  worker:\n', '  worker:\n    public_ipv4: false # here\n    public_ipv6: false\n');
  const outbound = (port: string) => `firewall:\n  rules: { out: { port: ${port}, to: [0.0.0.0/0] } }`;
  onHetzner('no-route-out', 'IPv6 alone', [hetzner('ip: 10.0.0.4', 'ip: 10.0.0.4, public_ipv4: «false|true»')]);
  onHetzner('no-route-out', 'once for a pool, unless a patch names a proxy', [PRIVATE], {
    'patches/image-gc.yaml': 'machine: { env: { «a|https_proxy»: "http://10.0.0.9:3128" } }',
  });
  onHetzner('no-route-out', 'a firewall without HTTPS', [hetzner('firewall:', outbound('«53|1-1024»'))]);
  onProxmox('no-route-out', 'no gateway', [
    proxmox('gateway: 192.168.8.1', '«|gateway: 192.168.8.1»'),
    proxmox('192.168.8.21/24 }', '192.168.8.21/24 } # here'),
  ]);
});

describe('add-ons', () => {
  const pool = (addresses: string) => talos('192.168.8.11/32', addresses);
  onProxmox('load-balancer-address-taken', "a VM's", [pool('192.168.8.«16|32»/28')]);
  onProxmox('load-balancer-address-taken', "the Proxmox API's", [pool('192.168.8.«10|11»-192.168.8.15')]);
  onProxmox('load-balancer-address-taken', 'the VIP', [
    inCluster('endpoint: { vip: 192.168.8.5 }'),
    pool('192.168.8.«5|6»'),
  ]);
  onProxmox('load-balancer-address-taken', 'another block', [pool('192.168.8.64/28, 192.168.8.«79|80»')]);
  onProxmox('backward-address-range', 'last first', [pool('192.168.8.«100|90»-192.168.8.99')]);
  onProxmox('load-balancer-outside-subnet', 'another subnet', [
    pool('192.168.«9|8».11'),
    proxmox('dhcp', '192.168.8.32/24'),
  ]);
  onHetzner('l2-on-hetzner', 'a pool', [talos('1.19.4', '1.19.4\n      «load_balancer: { addresses: [10.0.1.99] }|»')]);
  onProxmox('controller-off-hetzner', 'VMs', [inCluster('«hcloud_controller: { version: 1.35.0 }|»')]);
});

describe('Helm values', () => {
  const values = (text: string) => [talos('hubble: true', `hubble: true\n      values: { ${text} }`)];
  onProxmox('overrides-own-setting', 'announcements off', values('l2announcements: { enabled: «false|true» }'));
  onProxmox('overrides-own-setting', 'announcements removed', values('l2announcements: «null|{ leaseDuration: 30s }»'));
  onProxmox('overrides-own-setting', 'nothing in place of kube-proxy', values('kubeProxyReplacement: «"false"|true»'));
  onProxmox('overrides-own-setting', 'Hubble off', values('hubble: { «enabled: no|ui: { enabled: no }» }'));
  onProxmox(
    'overrides-own-setting',
    'a capability that Talos withholds',
    values('securityContext: { capabilities: { ciliumAgent: [NET_ADMIN«, SYS_MODULE|»] } }'),
  );
  onHetzner('overrides-own-setting', 'a controller without the network', [
    talos('version: 1.35.0', 'version: 1.35.0\n      values: { networking: { enabled: «false|true» } }'),
  ]);
});

describe('patches', () => {
  const patched = (rule: string, title: string, text: string) =>
    onHetzner(rule, title, [], { 'patches/image-gc.yaml': text });

  onHetzner('missing-file', 'misspelt', [talos('patches/image-gc.yaml', 'patches/image-gc.«yml|yaml»')]);
  onHetzner('repeated-patch', "the cluster's again", [
    talos('longhorn-worker.yaml', 'longhorn-worker.yaml«, patches/image-gc.yaml|»'),
  ]);
  onHetzner('unknown-secret', 'in a second document', [
    ['patches/encrypt-system.yaml', '${volume_passphrase}', '${volume_pass«|phrase»}'],
  ]);
  patched('unknown-secret', 'in a block of text', 'machine:\n  env:\n    A: |\n      $${HOME}\n      «|$»${HOME}\n');
  patched('yaml-syntax', 'in a second document', 'machine: {}\n---\n# A note.\ndebug: «a: b|true»\n');
  patched('duplicate-key', 'a key twice', 'machine: {}\n«machine|cluster»: {}\n');
  patched('bad-patch', 'a JSON patch for 1.12', '«- { op: remove, path: /machine/time }|machine: {}»\n');
  patched(
    'bad-patch',
    'the old host name for 1.12',
    'machine:\n  network:\n    «hostname: a|nameservers: [1.1.1.1]»\n',
  );
  patched('control-plane-patch-on-worker', 'etcd for all', 'cluster:\n  «etcd|discovery»: {}\n');
  onProxmox('bad-patch', 'the new host name for 1.10', [inCluster('patches: [a.yaml]')], {
    'a.yaml': 'apiVersion: v1alpha1\nkind: «HostnameConfig|KmsgLogConfig»\n',
  });
  onHetzner('reserved-secret-name', 'version', [['site.yaml', 'secrets:', 'secrets:\n  version: {}\n  release: {}']], {
    'patches/image-gc.yaml': 'machine:\n  env:\n    A: ${«version|release»}\n',
  });
  onHetzner(
    'talos-user-data-too-large',
    'a large patch',
    [talos('patches: [patches/longhorn-worker', 'patches«|_after_boot»: [patches/longhorn-worker')],
    {
      'patches/longhorn-worker.yaml': `machine: { env: { A: x${randomBytes(30_000).toString('hex')} } }\n`,
    },
  );
});

onProxmox('bad-rename', 'a cluster from a name in use', [inCluster('renamed_from: «home|house»')]);
