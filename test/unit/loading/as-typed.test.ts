import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { loadEnv } from '../../../clients/env';
import { renderDiagnostics } from '../../../config/diagnostics/render';
import { loadSite } from '../../../config/load';
import { diagnose, exampleText, type Files, siteOf, writeSite } from '../../support/sites';
import { synth } from '../../support/synth';
import { k3sSite, SERVERS } from '../k3s/support';

const CLEAN = exampleText('minimal', 'proxmox.yaml');
const stackOf = (files: Files) => synth(siteOf(files, { example: 'minimal' }));
const edited = (...edits: [string | RegExp, string][]) =>
  edits.reduce((text, [from, to]) => {
    expect(text).toMatch(from);
    return text.replace(from, to);
  }, CLEAN);

describe('an ordinary file gives the same stack as a clean one', () => {
  const clean = stackOf({});
  const utf16 = Buffer.from(`\ufeff${CLEAN}`, 'utf16le');

  test.each<[string, () => string | Buffer]>([
    ['a byte order mark', () => `\ufeff${CLEAN}`],
    ['CRLF', () => CLEAN.replaceAll('\n', '\r\n')],
    ['UTF-16, little-endian', () => utf16],
    ['UTF-16, big-endian', () => Buffer.from(utf16).swap16()],
    ['document markers', () => `---\n${CLEAN}...\n`],
    ['a closing ---', () => `${CLEAN}---\n`],
    ['comments in any script', () => `# Стойка 機架 🙂\n${CLEAN}`],
    ['empty sections', () => `${CLEAN}images:\nnodes:\ndefaults:\n  vms:\n`],
    ['quoted numbers', () => edited([/cores: (\d+)/g, 'cores: "$1"'], ['pve: 9000', "pve: '9000'"])],
    [
      'yes, no, on and off',
      () => edited(['ip: dhcp', 'ip: dhcp\n    started: yes\n    on_boot: On\n    protect: no\n    tpm: OFF']),
    ],
    ['upper-case PCI ids', () => edited(['10de', '10DE'])],
    ['a PCI path without its domain or quotes', () => edited(['"0000:01:00"', '01:00'], ['"1458:4074"', '1458:4074'])],
    [
      'anchors and merge keys',
      () =>
        `x-place: &place { node: pve, storage: local-lvm }\n${edited([/ {4}node: pve\n {4}vmid/g, '    <<: *place\n    vmid'], [/ {4}storage: local-lvm\n/g, ''])}`,
    ],
  ])('with %s', (_, text) => {
    expect(stackOf({ 'proxmox.yaml': text() })).toEqual(clean);
  });

  test('as .yml', () => {
    const dir = writeSite({ 'proxmox.yml': CLEAN }, { example: 'minimal' });
    rmSync(join(dir, 'proxmox.yaml'));
    expect(synth(loadSite(dir).site!)).toEqual(clean);
  });
});

test.each([
  ['my café', 'siteform-my_20caf_e9'],
  ['Лаб', 'siteform-_43b_430_431'],
])('a site in the folder %s synthesizes, with a tag that Proxmox takes', (name, tag) => {
  const stack = synth(siteOf({}, { example: 'minimal', name }));
  expect(stack.resource.proxmox_virtual_environment_container.dns.tags).toEqual([tag]);
});

test('an anchor may be used a thousand times', () => {
  const guests = Array.from({ length: 1000 }, (_, index) => `  ct${index}: { <<: *base, vmid: ${1000 + index} }`);
  const base = 'x-base: &base { node: a, storage: ssd, template: "local:vztmpl/a.tar.zst", tags: [a, b] }';
  expect(siteOf({ 'proxmox.yaml': [base, 'containers:', ...guests].join('\n') }).machines.size).toBe(1000);
});

test('what looks like a number is read as typed', () => {
  const text = edited(
    ['workbench:', '007:'],
    ['  dns:', '  1e3:'],
    ['"10de:2504"', '1000:0072'],
    ['ampere', '1.10\n    mac: bc:24:11:00:00:0a'],
  );
  const { resource } = stackOf({ 'proxmox.yaml': text });
  expect(resource.proxmox_virtual_environment_vm._007).toMatchObject({
    name: '007',
    tags: expect.arrayContaining(['1.10']),
    network_device: [{ mac_address: 'BC:24:11:00:00:0A' }],
  });
  expect(resource.proxmox_virtual_environment_container._1e3.initialization.hostname).toBe('1e3');
  expect(resource.proxmox_hardware_mapping_pci.rtx3060.map[0].id).toBe('1000:0072');
});

describe('settings that are passed on', () => {
  const TYPED = '{ a: no, b: "no", c: [On], d: 1.10, e: 0644, f: 1.5, g: -3, h: 9007199254740993, i: true }';
  const numbers = { d: '1.10', e: '0644', f: 1.5, g: -3, h: '9007199254740993', i: true };
  const read = { a: false, b: 'no', c: [true], ...numbers };
  const withLine = (example: string, file: string, after: RegExp, line: string) => {
    const text = exampleText(example, file).replace(after, (found) => found + line);
    return siteOf({ [file]: text }, { example });
  };

  test('mean to k3s what they would in its own file', () => {
    const site = siteOf(k3sSite(SERVERS, `config: ${TYPED}`));
    expect(site.k3s!.clusters[0]!.members[0]!.config).toMatchObject(read);
  });

  test('mean to Helm what they would in its own file', () => {
    const site = withLine('proxmox-talos', 'talos.yaml', /cilium:\n/, `      values: ${TYPED}\n`);
    expect(site.talos!.clusters[0]!.cilium!.values).toEqual(read);
  });

  test('mean to cloud-init what they would in its own file', () => {
    const pool = `subnet: 10.0.1.0/24, server_type: cx23, location: nbg1, image: debian-13, cloud_config: ${TYPED}`;
    const site = siteOf({
      'hetzner.yaml': `network: { cidr: 10.0.0.0/16 }\npools: { a: { ${pool}, servers: { b: { ip: 10.0.1.2 } } } }`,
    });
    expect(parse(site.hetzner!.servers[0]!.userData!, { schema: 'yaml-1.1' })).toMatchObject(read);
  });

  test('keep their words under `terraform`, whose providers take `on`', () => {
    const site = withLine('minimal', 'proxmox.yaml', /workbench:\n/, `    terraform: ${TYPED}\n`);
    expect(synth(site).resource.proxmox_virtual_environment_vm.workbench).toMatchObject({
      a: 'no',
      b: 'no',
      c: ['On'],
      ...numbers,
    });
  });
});

test.each([
  ['a byte order mark and CRLF', Buffer.from('\ufeffA=1\r\nB="x y"\r\n')],
  ['UTF-16', Buffer.from('\ufeffA=1\r\nB="x y"\r\n', 'utf16le')],
])('.env may have %s', (_, bytes) => {
  const env = {};
  loadEnv(writeSite({ '.env': bytes }), env);
  expect(env).toEqual({ A: '1', B: 'x y' });
});

describe('defaults', () => {
  const vmWith = (own: string) =>
    siteOf({
      'proxmox.yaml': `
        images: { debian: { url: "https://example.org/a.qcow2", storage: local } }
        defaults:
          vms: { node: a, storage: ssd, image: debian, pool: lab, tags: [a, b], startup: { order: 1 }, terraform: { acpi: false } }
        vms: { one: { vmid: 100, ${own} } }`,
    });

  test('maps merge, lists replace and null deletes', () => {
    const [vm] = vmWith('tags: [c], startup: { up_delay_s: 5 }, pool: null').proxmox!.vms;
    expect([vm!.tags, vm!.startup, vm!.pool]).toEqual([['c'], { order: 1, upDelayS: 5 }, undefined]);
  });

  test("a VM's own boot source displaces the default one", () => {
    expect(vmWith('iso: local:iso/a.iso').proxmox!.vms[0]!.boot).toEqual({ kind: 'iso' });
  });

  test('`terraform` is merged last, in the same way', () => {
    const overrides =
      'terraform: { acpi: null, on_boot: null, cpu: { units: 50 }, boot_order: [net0], network_device: [{ bridge: br9 }] }';
    const vm = synth(vmWith(overrides)).resource.proxmox_virtual_environment_vm.one;
    expect(vm).toMatchObject({
      cpu: { type: 'host', units: 50 },
      boot_order: ['net0'],
      network_device: [{ bridge: 'br9', model: null }],
    });
    expect(Object.keys(vm)).not.toEqual(expect.arrayContaining(['acpi']));
    expect(Object.keys(vm)).not.toEqual(expect.arrayContaining(['on_boot']));
  });

  test('a bad one is reported once, where it is written', () => {
    const found = diagnose({
      'proxmox.yaml':
        edited(['vms:', 'defaults:\n  containers: { swap_mb: lots }\nvms:']) +
        '  more: { node: pve, vmid: 121, storage: ssd }\n',
    });
    expect(renderDiagnostics(found, 'text')).toMatch(/^error\[invalid-value\].*\n.*:20:26\n[^]*without a unit\n\n$/);
    expect(found).toHaveLength(1);
  });
});
