import { diagnose, testRule } from '../../support/sites';
import { type Edits, hetzner, inCluster, onProxmox, proxmox, talos, variant } from '../talos/sites';
import { K3S_ON_HETZNER } from './sites';

const onShop = (rule: string, title: string, edits: Edits, added?: Record<string, string>) =>
  testRule(rule, title, ...variant('shop', edits, added));
const onK3s = (rule: string, title: string, file: keyof typeof K3S_ON_HETZNER, from: string, to: string) =>
  testRule(rule, title, { ...K3S_ON_HETZNER, [file]: K3S_ON_HETZNER[file].replace(from, to) });
const BURST = 'subnet: 10.0.2.0/24';
const CSI = 'proxmox_csi: { version: 0.5.9, token: { secret: csi }, storages: [nvme1] }';
const SECRET = { 'site.yaml': 'secrets: { csi: {} }' };

describe('pools', () => {
  onShop('invalid-value', 'a count in words', [hetzner('count: 2', 'count: «two|"2"»')]);
  onShop('invalid-value', 'more at least than at most', [hetzner('min: 0', 'min: «6|5»')]);
  onShop('reserved-address', 'more servers than addresses', [
    hetzner('count: 2', 'count: «3|2»'),
    hetzner('10.0.1.0/24', '10.0.1.0/30'),
  ]);
  onShop('missing-key', 'a server beyond the count', [
    hetzner('count: 2', 'count: 2, servers: { «3|2»: { backups: true } }'),
  ]);
  onShop('bad-autoscaled-pool', 'with a volume', [hetzner(BURST, `${BURST}«, volumes: { data: { size_gb: 10 } }|»`)]);
  onShop('bad-autoscaled-pool', 'in no cluster', [
    hetzner(
      '',
      '  spare: { «autoscale: { max: 1 }, |»server_type: cx23, location: nbg1, image: debian-13, subnet: 10.0.3.0/24 }\n',
    ),
  ]);
  onShop('unknown-server-type', 'of an autoscaled pool', [
    hetzner('max: 5 }, server_type: cpx32', 'max: 5 }, server_type: «cpx33|cpx42»'),
  ]);
  onShop('hetzner-limit', 'a placement group at full size', [hetzner('max: 5 }', 'max: «8|7» }, placement_group: cp')]);
  onShop('network-range-needed', 'NAT in an existing network', [
    hetzner('  cidr: 10.0.0.0/16', '  existing_id: 7\n  «|cidr: 10.0.0.0/16»'),
    hetzner('10.0.250.0/24 }', '10.0.250.0/24 } # here'),
    hetzner('cp: { count: 3,', 'cp: { servers: { a: { ip: 10.0.0.2 } },'),
  ]);
  onShop('nat-server-misused', 'its name', [hetzner('', '  «nat|other»: { subnet: 10.0.9.0/24 }\n')]);
  onShop('no-route-out', 'without NAT', [
    hetzner('  nat:', '  «x-|»nat:'),
    hetzner('public_ipv6: false }', 'public_ipv6: false } # here'),
  ]);
  onShop('even-voters', 'two control planes', [talos('[cp-*]', '[cp-*] # here'), hetzner('count: 3', 'count: «2|3»')]);
});

describe('add-ons', () => {
  const AUTOSCALER = 'autoscaler: { version: 9.59.0 }';
  onShop('bad-autoscaler', 'missing', [
    talos(AUTOSCALER, `«|${AUTOSCALER}»`),
    hetzner(`${BURST} }`, `${BURST} } # here`),
  ]);
  onShop('bad-autoscaler', 'too old for subnets', [
    talos('v1.35.0', '«v1.34.5|v1.35.0»'),
    talos(AUTOSCALER, `${AUTOSCALER} # here`),
  ]);
  onShop('bad-autoscaler', 'no controller', [
    talos('hcloud_controller:', '«x-|»hcloud_controller:'),
    talos(AUTOSCALER, `${AUTOSCALER} # here`),
  ]);
  onShop('bad-autoscaler', 'pools that differ', [
    hetzner(
      '',
      '  spare: { autoscale: { max: 1 }, server_type: cx23, location: nbg1, subnet: 10.0.3.0/24, public_ipv6: «false|true» }\n',
    ),
    talos('[burst-*]', '[burst-*, spare-*]'),
  ]);
  onShop('missing-file', 'of values', [talos('values/cert-manager.yaml', 'values/«certmanager|cert-manager».yaml')]);
  onShop('yaml-syntax', 'values copied from a page', [], {
    'values/cert-manager.yaml': 'crds:\n  enabled:«\u00a0| »true',
  });
  onShop('invalid-value', 'values that are a list', [], { 'values/cert-manager.yaml': '«- crds|crds: {}»' });
  onShop(
    'overrides-own-setting',
    'in a file of values',
    [talos('version: 1.35.0', 'version: 1.35.0, values: own.yaml')],
    {
      'own.yaml': 'networking:\n  enabled: «no|yes»',
    },
  );
  onShop('invalid-value', 'a chart that is not pinned', [talos('v1.19.1', '«^1.19|1.19.1»')]);
  onShop('undeclared-secret-in-values', 'misspelt', [], {
    'values/cert-manager.yaml': 'a: [{ secret: «s3_kye|s3_key» }]',
  });
  onShop('chart-installed-twice', 'a key and a chart', [
    talos(
      '      cert-manager:',
      '      «cilium|other»: { repository: "https://example.org", version: 1.0.0, namespace: kube-system }\n      cert-manager:',
    ),
  ]);
  onProxmox('csi-off-platform', "Hetzner's on Proxmox", [inCluster('«hcloud_csi: { version: 2.22.1 }|»')]);
  onProxmox('proxmox-csi-unfit', 'its VMID', [proxmox('vmid: 311', 'vmid: «9999|9998»'), inCluster(CSI)], SECRET);
  onProxmox(
    'proxmox-csi-unfit',
    'another controller',
    [proxmox('vmid: 311', 'vmid: 311, scsi_controller: «lsi|virtio-scsi-pci»'), inCluster(CSI)],
    SECRET,
  );
  onK3s(
    'restricted-worker-label',
    'on an autoscaled agent',
    'k3s.yaml',
    'example.org/',
    '«node-role.kubernetes.io|example.org»/',
  );

  test('a node of the driver for Proxmox should not be under HA', () => {
    const found = diagnose(
      ...variant('proxmox-talos', [proxmox('vmid: 311', 'vmid: 311, ha: { nodes: [pve] }'), inCluster(CSI)], SECRET),
    );
    expect(found.map(({ rule }) => rule)).toContain('proxmox-csi-with-ha');
  });
});

describe('endpoints', () => {
  const FLOATING = 'endpoint: { floating_ip: api }';
  onShop('endpoint-floating-ip', 'an unknown one', [talos('floating_ip: api', 'floating_ip: «ip|api»')]);
  onShop('endpoint-floating-ip', 'on a private control plane', [
    talos(FLOATING, `${FLOATING} # here`),
    hetzner('count: 3', 'count: 3, public_ipv4: «false|true»'),
  ]);
  onShop('endpoint-out-of-reach', 'an address in another network', [
    talos(FLOATING, 'endpoint: { host: «192.168.1.5|10.0.0.2» }'),
  ]);
  onK3s('endpoint-load-balancer', 'an unknown one', 'k3s.yaml', 'load_balancer: api', 'load_balancer: «apy|api»');
  testRule('k3s-api-closed', 'with charts', {
    ...K3S_ON_HETZNER,
    'k3s.yaml': K3S_ON_HETZNER['k3s.yaml'].replace('edge:', 'edge: # here').replace('endpoint:', '«x-|»endpoint:'),
  });

  test('a public address is out of reach without NAT, and in reach with it', () => {
    const edits = [talos(FLOATING, 'endpoint: { host: 198.51.100.7 }')];
    expect(diagnose(...variant('shop', edits))).toEqual([]);
    const found = diagnose(...variant('shop', [...edits, hetzner('  nat:', '  x-nat:')]));
    expect(found.map(({ rule }) => rule)).toContain('endpoint-out-of-reach');
  });
});

describe("a group's or a machine's own", () => {
  onShop('bad-patch', 'a patch in place', [talos('{ sysctls:', '{ «sysctl|sysctls»:')]);
  onShop('unknown-machine', 'patches for a stranger', [inCluster('nodes: { «app-3|app-2»: { patches: [] } }')]);
  onShop('config-version-ahead', 'an older Talos', [
    talos('config_version: v1.12', 'config_version: v1.12 # here'),
    talos('kubernetes_version: v1.35.0', 'kubernetes_version: v1.34.0'),
    talos('autoscaler:', 'x-autoscaler:'),
    hetzner('autoscale: { min: 0, max: 5 }', 'count: 0'),
    talos('[app-*]', '[app-*]\n        talos_version: «v1.11.5|v1.13.0»'),
  ]);
});
