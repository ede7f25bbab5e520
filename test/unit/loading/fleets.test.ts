// Forms that are rare in examples and common in running fleets.
import { diagnose, exampleText, PUBLIC_KEY, siteOf, testRule } from '../../support/sites';
import { synth, writtenInventory } from '../../support/synth';

const edited = (example: string, file: string, from: string | RegExp, to: string) => {
  expect(exampleText(example, file)).toMatch(from);
  return [{ [file]: exampleText(example, file).replace(from, to) }, { example }] as const;
};

test('a keyword in another letter case is the keyword', () => {
  const stackWith = (keys: string) => synth(siteOf(...edited('minimal', 'proxmox.yaml', 'ip: dhcp', keys)));
  expect(stackWith('ip: DHCP\n    ipv6: Auto\n    bios: OVMF')).toEqual(stackWith('ip: dhcp\n    ipv6: auto'));
});

testRule('invalid-value', 'an MTU that no link has', { 'proxmox.yaml': 'cluster: { mtu: «2|1» }' });

test('`mtu: 1` reaches a VM as it is, and leaves a container with that of its bridge', () => {
  const { resource } = synth(siteOf(...edited('minimal', 'proxmox.yaml', 'bridge: vmbr0', 'mtu: 1')));
  expect(resource.proxmox_virtual_environment_vm.workbench.network_device[0].mtu).toBe(1);
  expect(resource.proxmox_virtual_environment_container.dns.network_interface[0].mtu).toBeUndefined();
});

test.each([
  ['k3s-ha', 'k3s.yaml'],
  ['proxmox-talos', 'talos.yaml'],
])('a cluster of %s may have dots in its name, which no Terraform name or Ansible group takes', (example, file) => {
  const site = siteOf(...edited(example, file, '  home:', '  home.example.org:'));
  const { resource, data = {}, output = {}, locals = {} } = synth(site);
  const names = [...Object.values<object>(resource), ...Object.values<object>(data), output, locals].flatMap(
    Object.keys,
  );
  const groups = Object.keys(JSON.parse(writtenInventory(site)));
  expect(names.filter((name) => name.includes('home'))).not.toEqual([]);
  expect([...names, ...groups].filter((name) => name.includes('.'))).toEqual([]);
});

test('`name_prefix` may have dots, and each Talos node keeps a host name of its own', () => {
  const files = edited('hetzner-talos', 'hetzner.yaml', 'name_prefix: dev', 'name_prefix: dev.eu');
  const { resource } = synth(siteOf(...files));
  expect(diagnose(...files)).toEqual([]);
  expect(Object.values(resource.hcloud_network)).toMatchObject([{ name: 'dev.eu' }]);
  expect(resource.hcloud_server['worker-box'].name).toBe('dev-eu-worker-box');
});

test.each([
  ['gpus: [rtx3060]', '', false],
  ['gpus: [rtx3060]', 'failback: true', true],
  ['gpus: []', '', true],
])('a VM with `%s` and `%s` fails back: %s', (gpus, ha, failback) => {
  const site = siteOf(
    ...edited('minimal', 'proxmox.yaml', 'gpus: [rtx3060]', `${gpus}\n    ha: { nodes: [pve], ${ha} }`),
  );
  expect(site.proxmox!.vms[0]!.ha!.failback).toBe(failback);
});

test('a retired server type is one warning for its pool, in however many locations', () => {
  const found = diagnose(...edited('hetzner-talos', 'hetzner.yaml', /server_type: \w+/, 'server_type: cpx11'));
  expect(found).toMatchObject([{ rule: 'unknown-server-type', help: expect.stringContaining('cpx12') }]);
});

test('`config_version: v1.14` gives the newest configuration that the provider knows', () => {
  const files = edited(
    'proxmox-talos',
    'talos.yaml',
    /v1.10.6\s+config_version: v1.10/,
    'v1.14.0\n    config_version: v1.14',
  );
  const { data } = synth(siteOf(...files));
  expect(data.talos_machine_configuration['talos-cp-1'].talos_version).toBe('v1.13');
});

describe('a pool with no servers', () => {
  const SPARE = 'pools:\n  spare: { server_type: cx23, location: nbg1, subnet: 10.0.9.0/24, servers: {} }';
  const [withPool, options] = edited('hetzner-talos', 'hetzner.yaml', 'pools:', SPARE);
  const talos = (from: string, to: string) => ({ ...withPool, ...edited('hetzner-talos', 'talos.yaml', from, to)[0] });
  const workers = (pattern: string) => talos('    workers:', `    workers:\n      spare: { machines: [${pattern}] }`);

  testRule('unknown-machine', 'may have a group of workers', workers('«sprae|spare»-*'), options);
  testRule('unknown-machine', 'has no server to name', workers('spare-«a|*»'), options);

  test('adds nothing to its cluster', () => {
    const stack = synth(siteOf(workers('spare-*'), options));
    const plain = synth(siteOf(withPool, options));
    expect(stack.data).toEqual(plain.data);
  });

  test('may have k3s agents, and be a target of a load balancer', () => {
    const files = {
      'site.yaml': `ssh_keys: [${PUBLIC_KEY}]\nsecrets: { token: {} }`,
      'hetzner.yaml': `network: { cidr: 10.0.0.0/16 }
firewall: { ssh_from: [203.0.113.0/24], kube_api_from: [203.0.113.0/24] }
load_balancers: { web: { location: nbg1, ip: 10.0.1.100, targets: [spare-*] } }
${SPARE}
  main: { server_type: cx23, location: nbg1, image: debian-13, subnet: 10.0.1.0/24, servers: { a: { ip: 10.0.1.1 } } }`,
      'k3s.yaml': `
        clusters:
          lab:
            version: v1.36.3+k3s1
            token: { secret: token }
            servers: { machines: [main-a] }
            agents: { spare: { machines: [spare-*] } }`,
    };
    expect(diagnose(files)).toEqual([]);
    expect(Object.keys(synth(siteOf(files)).resource.hcloud_server)).toEqual(['main-a']);
  });
});

test.each(['x-spare: { machines: [none-*] }', 'spare:'])(
  'a Talos file with the workers `%s` hides no VM that cannot boot',
  (group) => {
    const [files, options] = edited('proxmox-talos', 'talos.yaml', '    workers:', `    workers:\n      ${group}`);
    const proxmox = `${exampleText('proxmox-talos', 'proxmox.yaml')}  plain: { vmid: 400 }\n`;
    expect(diagnose({ ...files, 'proxmox.yaml': proxmox }, options)).toMatchObject([{ severity: 'error' }]);
  },
);
