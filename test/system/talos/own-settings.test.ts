// What siteform adds to a node's configuration because of the site's patches and ranges, as the real talosctl merges it.
import execa from 'execa';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import type { Site } from '../../../config/model';
import { exampleText, PUBLIC_KEY, siteOf, writeSite } from '../../support/sites';
import { synth } from '../../support/synth';
import { toolEnvironment, toolPath } from '../../support/tools';

const LABEL = 'node.kubernetes.io/exclude-from-external-load-balancers';

/** The documents of a control plane of `hetzner-talos`, by kind. */
async function configured(patch: string, schedulable = false) {
  const talos = exampleText('hetzner-talos', 'talos.yaml').replace(
    '    control_planes:\n',
    `    control_planes:\n      schedulable: ${schedulable}\n`,
  );
  const site = siteOf({ 'talos.yaml': talos, 'patches/control-plane.yaml': patch }, { example: 'hetzner-talos' });
  return merged(site, 'control-plane-hel1', patch);
}

async function merged(site: Site, machine: string, patch: string) {
  const [ours] = synth(site).data.talos_machine_configuration[machine].config_patches;
  const cwd = writeSite({});
  writeFileSync(join(cwd, 'ours'), ours);
  writeFileSync(join(cwd, 'theirs'), patch);
  const talosctl = (line: string) =>
    execa(toolPath('talosctl'), line.split(' '), { cwd, env: toolEnvironment, extendEnv: false });
  const { stdout } = await talosctl(
    'gen config a https://10.0.0.1:6443 -t controlplane -o - --config-patch-control-plane=@ours --config-patch-control-plane=@theirs',
  );
  writeFileSync(join(cwd, 'merged'), stdout);
  await talosctl('validate --strict --mode cloud --config merged');
  const documents = parseAllDocuments(stdout).map((document) => document.toJS());
  return (kind?: string) => documents.filter((document) => document.kind === kind);
}

test.each([
  ['a link of its own', '{ apiVersion: v1alpha1, kind: DummyLinkConfig, name: spare }', ['eth1']],
  ['DHCP on the public link alone', '{ apiVersion: v1alpha1, kind: DHCPv4Config, name: eth0 }', ['eth1', 'eth0']],
  ['DHCP on the private link', '{ apiVersion: v1alpha1, kind: DHCPv4Config, name: eth1 }', ['eth1']],
  ['nothing on links', 'machine: { env: { A: b } }', []],
])('the private link keeps its address beside a patch with %s', async (_, patch, links) => {
  expect((await configured(patch))('DHCPv4Config').map(({ name }) => name)).toEqual(links);
});

test.each([
  ['takes no pods', false, 'machine: { env: { A: b } }', true],
  ['takes pods', true, 'machine: { env: { A: b } }', false],
  [
    'takes pods, and a patch that deletes the label',
    true,
    `machine: { nodeLabels: { ${LABEL}: { $patch: delete } } }`,
    false,
  ],
])('load balancers and a control plane that %s', async (_, schedulable, patch, isExcluded) => {
  const [main] = (await configured(patch, schedulable))();
  expect(LABEL in (main.machine.nodeLabels ?? {})).toBe(isExcluded);
});

test('pods and services get both families, with IPv4 first', async () => {
  const site = siteOf({
    'site.yaml': `ssh_keys: [${PUBLIC_KEY}]`,
    'proxmox.yaml': `cluster: { storage_iso: local }
vms: { a: { node: pve, vmid: 100, storage: local-lvm, memory_mb: 4096, ip: 10.0.0.5/24, gateway: 10.0.0.1, ipv6: "fd00:1::5/64", gateway6: "fd00:1::1" } }`,
    'talos.yaml': `clusters: { c: { talos_version: v1.12.6, config_version: v1.12, kubernetes_version: v1.35.0,
      control_planes: { machines: [a], schedulable: true }, pod_cidr6: "fd00:42::/56", service_cidr6: "fd00:43::/112" } }`,
  });
  const [main] = (await merged(site, 'a', 'machine: { env: { A: b } }'))();
  expect(main.cluster.network).toMatchObject({
    podSubnets: ['10.244.0.0/16', 'fd00:42::/56'],
    serviceSubnets: ['10.96.0.0/12', 'fd00:43::/112'],
  });
});
