// Forms that are rare in examples and common in running fleets.
import { diagnose, exampleText, siteOf, testRule } from '../../support/sites';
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
