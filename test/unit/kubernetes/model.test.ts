import { kubernetesClusters, nodeNameOf } from '../../../config/kubernetes/clusters';
import { planSteps } from '../../../steps/plan';
import { siteOf } from '../../support/sites';
import { synth } from '../../support/synth';
import { type Edits, hetzner, inCluster, talos, variant } from '../talos/sites';
import { K3S_ON_HETZNER } from './sites';

const shop = (edits: Edits = [], added = {}) => siteOf(...variant('shop', edits, added));
const variablesOf = (site: ReturnType<typeof siteOf>, step: string): any =>
  planSteps(site).steps.find(({ name }) => name === step)!.variables;
const patchesOf = (stack: any, machine: string): string[] =>
  stack.data.talos_machine_configuration[machine].config_patches;

describe('count', () => {
  const addresses = (edits: Edits) =>
    Object.fromEntries(shop(edits).hetzner!.servers.map(({ name, ip }) => [name, ip]));

  test("passes over the network's gateway, and touches only the last servers", () => {
    const before = addresses([]);
    expect(before).toMatchObject({
      'cp-1': '10.0.0.2',
      'cp-3': '10.0.0.4',
      'app-1': '10.0.1.1',
      'nat-1': '10.0.250.1',
    });
    expect(addresses([hetzner('count: 2', 'count: 3')])).toEqual({ ...before, 'app-3': '10.0.1.3' });
    expect(Object.keys(addresses([hetzner('count: 2', 'count: 0')]))).toEqual(['cp-1', 'cp-2', 'cp-3', 'nat-1']);
  });

  test('lets one server differ', () => {
    expect(addresses([hetzner('count: 2', 'count: 2, servers: { 2: { ip: 10.0.1.77 } }')])).toMatchObject({
      'app-1': '10.0.1.1',
      'app-2': '10.0.1.77',
    });
  });
});

describe("an autoscaled pool's group", () => {
  const groupAfter = (...edits: Edits) => shop(edits).talos!.clusters[0]!.pools[0]!.group;

  // Another name would replace every autoscaled server at an upgrade of siteform.
  test('has the name that every release gives it', () => {
    expect([groupAfter(), siteOf(K3S_ON_HETZNER).k3s!.clusters[0]!.pools[0]!.group]).toEqual([
      'shop-burst-69084864840d',
      'edge-burst-4d967a806875',
    ]);
  });

  test('changes with what its nodes are', () => {
    const edits = [
      talos('v1.12.2', 'v1.12.3'),
      talos('v1.35.0', 'v1.35.1'),
      talos('burst: "true"', 'burst: "false"'),
      inCluster('patches: [{ machine: { sysctls: { a: b } } }]'),
      hetzner('max: 5 }, server_type: cpx32', 'max: 5 }, server_type: cpx42'),
    ];
    expect(new Set([groupAfter(), ...edits.map((edit) => groupAfter(edit))]).size).toBe(edits.length + 1);
  });

  test("and with the address of its endpoint's load balancer", () => {
    const behind = (ip: string) =>
      groupAfter(
        talos('floating_ip: api', 'load_balancer: api'),
        hetzner('', `load_balancers: { api: { location: nbg1, ip: ${ip} } }`),
      );
    expect(behind('10.0.0.50')).not.toBe(behind('10.0.0.51'));
  });

  test('and with nothing else', () => {
    expect(
      groupAfter(
        hetzner('max: 5', 'max: 9'),
        hetzner('count: 2', 'count: 4'),
        talos('262144', '1'),
        talos('9.59.0', '9.60.0'),
      ),
    ).toBe(groupAfter());
  });
});

test("a machine's own patches come last, and reach no other", () => {
  const stack = synth(shop([inCluster('nodes: { app-2: { patches: [{ machine: { env: { KEY: "${s3_id}" } } }] } }')]));
  expect(patchesOf(stack, 'app-2').slice(1)).toEqual([
    patchesOf(stack, 'app-1')[1],
    expect.stringContaining('var.s3_id'),
  ]);
  expect(patchesOf(stack, 'app-1')).toHaveLength(2);
});

test("a group's own Talos is in its image, its configuration and its upgrade", () => {
  const site = shop([talos('[app-*]', '[app-*]\n        talos_version: v1.13.0')]);
  expect(['app-1', 'cp-1'].map((name) => /:(v[\d.]+)"/.exec(patchesOf(synth(site), name)[0]!)![1])).toEqual([
    'v1.13.0',
    'v1.12.2',
  ]);
  const versions = variablesOf(site, 'talos-upgrade-main').talos_upgrade_nodes.map((node: any) => node.talos_version);
  expect(versions).toEqual([undefined, undefined, undefined, 'v1.13.0', 'v1.13.0']);
});

test('charts keep the order of the file, and only a declared name is a secret', () => {
  const chart = (name: string, values: string) =>
    `      ${name}: { repository: "oci://example.org", version: 1.0.0, values: ${values} }\n`;
  const site = shop([
    talos(
      '      cert-manager:',
      `${chart('zebra', '{ a: { secret: s3_id }, b: { secret: my-tls } }')}${chart('9', '{}')}      cert-manager:`,
    ),
  ]);
  const releases = variablesOf(site, 'talos-addons-main').charts_releases;
  expect(releases.map(({ name }: any) => name)).toEqual(['zebra', '9', 'cert-manager']);
  expect(releases[0].values).toEqual({ a: { $env: 'TF_VAR_s3_id' }, b: { secret: 'my-tls' } });
});

test("Proxmox's driver gets its labels, its classes and a token of its own", () => {
  const edits: Edits = [
    inCluster('proxmox_csi: { version: 0.5.9, token: { secret: csi }, storages: [nvme1, Big_Pool] }'),
    ['proxmox.yaml', '', '\nnodes: { pve: { address: 192.168.8.2 } }\n'],
  ];
  const site = siteOf(...variant('proxmox-talos', edits, { 'site.yaml': 'secrets: { csi: {} }' }));
  expect(patchesOf(synth(site), 'talos-worker-1')[0]).toContain('"topology.kubernetes.io/zone":"pve"');
  const { values } = variablesOf(site, 'talos-addons-home').talos_addons_releases[1];
  expect(values.storageClass.map(({ name }: any) => name)).toEqual(['proxmox-nvme1', 'proxmox-big-pool']);
  const parts = ['token_id', 'token_secret'].map(
    (key) => new RegExp(`^${values.config.clusters[0][key].pattern}$`).exec('a_csi@pve!terraform=12-34\n')![1],
  );
  expect(parts).toEqual(['a_csi@pve!terraform', '12-34']);
  expect(variablesOf(site, 'pve-csi-token').pve_host_csi_grants.flatMap(({ paths }: any) => paths)).toEqual([
    '/vms',
    '/storage/Big_Pool',
    '/storage/nvme1',
  ]);
});

test("a k3s node has its server's name only for Hetzner's controller", () => {
  const plain = {
    ...K3S_ON_HETZNER,
    'k3s.yaml': K3S_ON_HETZNER['k3s.yaml'].replace(/ +agents:[^]*/, ''),
    'hetzner.yaml': K3S_ON_HETZNER['hetzner.yaml'].replace(/ +burst:.*\n/, ''),
  };
  const names = [K3S_ON_HETZNER, plain]
    .map((files) => siteOf(files))
    .map((site) => nodeNameOf(kubernetesClusters(site)[0]!.members[0]!.machine, site));
  expect(names).toEqual(['edge-cp-1', 'cp-1']);
});

test("the add-ons tolerate the control planes' own taints", () => {
  const [controller, autoscaler] = variablesOf(siteOf(K3S_ON_HETZNER), 'k3s-addons-edge').charts_system_releases;
  const own = { key: 'own', operator: 'Exists', effect: 'NoExecute' };
  expect([controller.values.additionalTolerations, autoscaler.values.tolerations.slice(1)]).toEqual([[own], [own]]);
});
