import { fetchKubeconfig, fetchTalosconfig } from '../../../operations/deploy/credentials';
import { talosSteps } from '../../../steps/talos';
import { exampleText, siteOf } from '../../support/sites';

function edited(example: string, from: string | RegExp = '', to = '') {
  return siteOf({ 'talos.yaml': exampleText(example, 'talos.yaml').replace(from, to) }, { example });
}

const addons = (...edit: Parameters<typeof edited>): any => talosSteps(edited(...edit)).steps!.at(-1);

test('a site gets only the steps that it needs', () => {
  const names = (...edit: Parameters<typeof edited>) => talosSteps(edited(...edit)).steps!.map(({ name }) => name);
  expect(names('hetzner-talos')).toEqual(['talos-snapshots', 'talos-upgrade-dev', 'talos-addons-dev']);
  expect(names('proxmox-talos', / +cilium:[^]*/)).toEqual(['talos-upgrade-home']);
});

test('Cilium gets the values that Talos needs', () => {
  expect(addons('hetzner-talos').variables.talos_addons_releases[0]).toEqual({
    name: 'cilium',
    repository: 'https://helm.cilium.io',
    version: '1.19.4',
    values: {
      ipam: { mode: 'kubernetes' },
      kubeProxyReplacement: true,
      k8sServiceHost: 'localhost',
      k8sServicePort: 7445,
      cgroup: { autoMount: { enabled: false }, hostRoot: '/sys/fs/cgroup' },
      rollOutCiliumPods: true,
      securityContext: {
        capabilities: {
          ciliumAgent: expect.not.arrayContaining(['SYS_MODULE']),
          cleanCiliumState: ['NET_ADMIN', 'SYS_ADMIN', 'SYS_RESOURCE'],
        },
      },
    },
  });
});

test('own values merge last, and a null reaches Helm', () => {
  const step = addons('proxmox-talos', 'hubble: true', 'values: { cgroup: { hostRoot: null }, k8sServicePort: 6443 }');
  expect(step.variables.talos_addons_releases[0].values).toMatchObject({
    cgroup: { hostRoot: null, autoMount: { enabled: false } },
    k8sServicePort: 6443,
  });
});

test.each([
  ['1.17.9', 'cilium.io/v2alpha1'],
  ['v1.18.0', 'cilium.io/v2'],
])('the pool of Cilium %s is in %s', (version, apiVersion) => {
  expect(addons('proxmox-talos', '1.18.1', version).variables.talos_addons_cilium_objects).toMatchObject([
    { kind: 'CiliumLoadBalancerIPPool', apiVersion },
    { kind: 'CiliumL2AnnouncementPolicy', apiVersion: 'cilium.io/v2alpha1' },
  ]);
});

test('a pool takes addresses and ranges, and may be announced from all nodes', () => {
  const settings = '[192.168.8.11, 192.168.8.200-192.168.8.210]\n        interfaces: [^eth0$]';
  const [pool, policy] = addons('proxmox-talos', /\[192[^]*/, settings).variables.talos_addons_cilium_objects;
  expect(pool.spec.blocks).toEqual([{ cidr: '192.168.8.11/32' }, { start: '192.168.8.200', stop: '192.168.8.210' }]);
  expect(policy.spec).toEqual({ externalIPs: true, loadBalancerIPs: true, interfaces: ['^eth0$'] });
});

test('the controller manages routes only for native routing', () => {
  const routes = (step: any) => step.variables.talos_addons_releases[1].values.env.HCLOUD_NETWORK_ROUTES_ENABLED.value;
  const native = addons('hetzner-talos', '1.19.4', '1.19.4\n      values: { routingMode: native }');
  expect([routes(addons('hetzner-talos')), routes(native)]).toEqual(['false', 'true']);
  expect(native.variables.talos_addons_releases[0].values.ipv4NativeRoutingCIDR).toBe('10.42.0.0/16');
});

test("the controller's own token is a secret of the step", () => {
  const step = addons('hetzner-talos', 'version: 1.35.0', 'version: 1.35.0\n      token: { secret: ts_auth_key }');
  expect(step).toMatchObject({
    secrets: ['ts_auth_key'],
    variables: { talos_addons_hcloud_token_secret: 'ts_auth_key' },
  });
  expect(step.variables.talos_addons_releases[1].values.podAnnotations).toEqual({
    'siteform.io/token': 'ts_auth_key/1',
  });
});

describe('credentials', () => {
  const second = `  lab:
    { talos_version: v1.10.6, config_version: v1.10, kubernetes_version: v1.33.3,
      control_planes: { machines: [talos-worker-1], schedulable: true } }\n`;
  const site = edited('proxmox-talos', /\[talos-worker-\*\][^]*/, `[talos-worker-2]\n${second}`);

  test('come from the outputs of the named cluster', async () => {
    const outputs = { kubeconfig_home: 'a', kubeconfig_lab: 'b', talosconfig_lab: 'c' };
    expect([await fetchKubeconfig(site, 'lab', outputs), await fetchTalosconfig(site, 'lab', outputs)]).toEqual([
      'b',
      'c',
    ]);
  });

  test.each([
    [undefined, 'more than one cluster: choose `home` or `lab`'],
    ['lap', 'no cluster `lap`: choose `home` or `lab`'],
  ])('the name %s is wrong usage', async (name, message) => {
    await expect(fetchKubeconfig(site, name, {})).rejects.toMatchObject({
      exitCode: 2,
      message: expect.stringContaining(message),
    });
  });
});
