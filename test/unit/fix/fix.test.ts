import { mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadSite } from '../../../config/load';
import { fixSites } from '../../../operations/fix';
import { writeSite } from '../../support/sites';

const HEAD = `cluster: { templates: { pve: 9000 } }
defaults:
  vms: { node: pve, storage: local-lvm }
  containers: { node: pve, storage: local-lvm, template: "local:vztmpl/a.tar.zst" }
`;
const CHOICE = /«([^|»]*)\|([^»]*)»/g;
const read = (dir: string, file = 'proxmox.yaml') => readFileSync(join(dir, file), 'utf8');

function addSite(beside: string, name: string, files: Record<string, string>) {
  const dir = join(beside, '..', name);
  mkdirSync(dir, { recursive: true });
  for (const [file, text] of Object.entries(files)) writeFileSync(join(dir, file), text);
  return dir;
}

/** `«before|after»` stands for each edit. All else must stay. */
function expectEdits(text: string, prepare: (dir: string) => unknown = () => {}) {
  const whole = /^(cluster|defaults):/m.test(text) ? text : HEAD + text;
  const dir = writeSite({ 'proxmox.yaml': whole.replace(CHOICE, '$1') });
  prepare(dir);
  const report = fixSites([dir]);
  expect(read(dir)).toBe(whole.replace(CHOICE, '$2'));
  expect(fixSites([dir]).fixed).toEqual([]);
  return { ...report, left: loadSite(dir).diagnostics };
}

describe('spelling', () => {
  test.each([
    'vms:\n  a: { vmid: 100, «coers|cores»:   4 }  # four\n',
    'vms:\n  a: { «vm_id|vmid»: 100, «memoryMB|memory_mb»: 512, «disk-gb|disk_gb»: 9, «on_bot|on_boot»: no }\n',
    'vms:\n  a: { vmid: 100, "«memroy_mb|memory_mb»": 512, bios: «omvf|ovmf», description: "é 😀", «tag|tags»: [a] }\n',
    'vms:\n  a: { vmid: 100, «stroage|storage»: overrides-a-default }\n',
    '«vsm|vms»:\n  a:\n    «vmdi|vmid»: 500\n    disks: { scsi1: { «szie_gb|size_gb»: 8 } }\n',
    'x-big: &big { «coers|cores»: 8 }\nvms:\n  a: { <<: *big, vmid: 100 }\n  b: { <<: *big, vmid: 101, cores: 2 }\n',
    'defaults:\n  vms: { node: pve, «storge|storage»: s1, template: 9000 }\nvms: { a: { vmid: 100 }, b: { vmid: 101 } }\n',
    'storages: { local: { type: dir }, local-lvm: { type: «lvm-thin|lvmthin» } }\n',
  ])('corrects %j', (text) => {
    expect(expectEdits(text).left).toEqual([]);
  });

  test.each([
    ['no unit', 'memory: 4096'],
    ['another unit', 'memory_gb: 64'],
    ['another unit', 'disk_mb: 8192'],
    ['half a unit', 'memory_m: 4096'],
    ['another unit', 'startup: { up_delay_ms: 500 }'],
    ['another number', 'ipv4: dhcp'],
    ['another number', 'os_type: win12'],
    ['another word', 'cpus: [a]'],
    ['another word', 'note: hello'],
    ['a value of another kind', 'tag: 20'],
    ['a tie', 'disk: { scsi1: { size_gb: 8 } }'],
    ['a tie', 'gateways: 10.0.0.1'],
    ['a key that is there', 'cores: 2, coers: 4'],
    ['two of one key', 'coers: 2, corse: 4'],
    ['a name', 'network: lna'],
  ])('leaves %s: %s', (_, keys) => {
    const { left } = expectEdits(`networks: { lan: {} }\nvms:\n  a: { vmid: 100, ${keys} }\n`);
    expect(left).not.toEqual([]);
    expect(left.filter(({ fix }) => fix)).toEqual([]);
  });

  test('leaves an opposite', () => {
    expect(expectEdits('containers:\n  a: { vmid: 100, unprivileged: true }\n').left).toHaveLength(1);
  });

  test('leaves a key of an anchor that is right where else it is used', () => {
    const { left } = expectEdits(
      'x-on: &on { node: [pve] }\nvms:\n  a: { <<: *on, vmid: 100 }\nstorages:\n  s1: { <<: *on, type: dir }\n',
    );
    expect(left).toContainEqual(expect.objectContaining({ help: 'did you mean `nodes`?' }));
  });
});

describe('VMIDs', () => {
  test.each([
    'vms:\n  a:\n    node: pve # here«|\n    vmid: 100»\n    cores: 1\n',
    'vms:\n  a:\n     node: pve«|\n     vmid: 100»',
    'vms:\n  a: # mine\n«|      vmid: 100\n»      # about this\n      description: |\n        text\n',
    'vms:\n  a: { node: pve«|, vmid: 100», cores: 1 }\n  b: {«|vmid: 101, »cores: 1}\n  c: {«| vmid: 102 »}\n',
    'vms:\n  a: {\n    «|vmid: 100, »cores: 1,\n  }\n',
    'vms:\n  a:«| { vmid: 100 }» # all defaults\n  b: «~|{ vmid: 101 }»\n',
    'vms:\n  a:\n    vmid:«| 100» # to do\n  b: { vmid: «null|101» }\n',
    'vms:\n  a: { vmid: 210 }\n  b: {«| vmid: 212 »}\ncontainers:\n  c: { vmid: 211 }\n  d: { vmid: 300 }\n  e: {«| vmid: 301 »}\n',
    'vms:\n  a: &a { «|vmid: 100, »cores: 1 }\n  b: { «|vmid: 101, »<<: *a }\n',
    'vms:\n  a: { «|vmid: 101, »adopt: false }\n«contianers|containers»:\n  b: { «vmdi|vmid»: 100 }\n',
  ])('gives one in %j', (text) => {
    expect(expectEdits(text).left).toEqual([]);
  });

  test.each([
    'vms:\n  a: { vmid: 100, count: 3 }\n  b: {«| vmid: 103 »}\n',
    'vms:\n  a: { vmid: 100 }\n  b: { «|vmid: 104, »count: 3 }\n  c: {«| vmid: 107 »}\n  d: { vmid: 103 }\n',
    'vms:\n  a: { vmid: 100, enabled: false }\n  b: {«| vmid: 101 »}\n',
    'templates: { t: { vmids: { a: 100, b: 101 } } }\nvms:\n  a: { «|vmid: 103, »template: 102 }\n',
    'vms:\n  a: { vmid: 8999 }\n  b: {«| vmid: 9001 »}\n',
    'vms:\n  a: { vmid: 999999999 }\n  b: {«| vmid: 100 »}\n',
  ])('passes over those that are spoken for in %j', (text) => {
    expect(expectEdits(text).fixed).not.toEqual([]);
  });

  test.each(['adopt: true', 'adopt: { read_only: true }', 'renamed_from: b', 'id: 105', 'adopted: true', 'vmid: 12'])(
    'gives none to a guest with %s',
    (keys) => expect(expectEdits(`vms:\n  a: { ${keys} }\n`).left).not.toEqual([]),
  );

  test('gives none to an alias, nor to its anchor', () => {
    expect(expectEdits('vms:\n  a: &a { cores: 1 }\n  b: *a\n').skipped.map(({ message }) => message)).toEqual([
      expect.stringContaining('inherit it through the anchor'),
      expect.stringContaining('written as an alias'),
    ]);
  });

  test("passes over the other sites', even those with errors", () => {
    const other = { 'proxmox.yml': 'vms: { a: { vmid: 100 }, b: { vm_id: 101, count: 2 } }' };
    expectEdits('vms:\n  a: {«| vmid: 103 »}\n', (dir) => addSite(dir, 'other', other));
  });

  test("gives none while another site's cannot be read", () => {
    const { skipped } = expectEdits('vms:\n  a: {}\n', (dir) => addSite(dir, 'other', { 'proxmox.yaml': 'vms: [' }));
    expect(skipped).toMatchObject([{ line: 6, message: expect.stringContaining('the site `other` cannot be read') }]);
  });

  test('a guest that was deployed gets its own back, and nobody gets that of one which was removed', () => {
    const resources = Object.entries({ a: 250, gone: 251 }).map(([name, vm_id]) => {
      return { type: 'proxmox_virtual_environment_vm', name, instances: [{ attributes: { vm_id } }] };
    });
    expectEdits('vms:\n  a: {«| vmid: 250 »}\n  b: {«| vmid: 252 »}\n', (dir) =>
      writeFileSync(join(dir, 'terraform.tfstate'), JSON.stringify({ resources })),
    );
  });

  test('two sites that are fixed together get different ones', () => {
    const files = { 'proxmox.yaml': `${HEAD}vms:\n  a: {}\n` };
    const one = writeSite(files);
    expect(fixSites([one, addSite(one, 'two', files)]).fixed.map(({ message }) => message)).toEqual([
      '`a` gets the VMID 100',
      '`a` gets the VMID 101',
    ]);
  });
});

describe('files', () => {
  const text = `${HEAD}# é 😀\nvms:\n  a:\n    node: pve«|\n    vmid: 201»\n  b:\n    «coers|cores»: 1\n    vmid: 200\n`;

  test.each<[string, (text: string) => Buffer]>([
    ['CRLF and a byte order mark', (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`)],
    ['CR', (text) => Buffer.from(text.replaceAll('\n', '\r'))],
    ['mixed line endings', (text) => Buffer.from(text.replace('\n', '\r\n').replace('b:\n', 'b:\r\n'))],
    ['UTF-16LE', (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le')],
    ['UTF-16BE', (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
  ])('keep %s', (_, save) => {
    const dir = writeSite({ 'proxmox.yaml': save(text.replace(CHOICE, '$1')) });
    fixSites([dir]);
    expect(readFileSync(join(dir, 'proxmox.yaml'))).toEqual(save(text.replace(CHOICE, '$2')));
  });

  test('a fix is reported at the line that it has afterwards', () => {
    expect(expectEdits(text).fixed).toMatchObject([
      { rule: 'missing-key', line: 7 },
      { rule: 'unknown-key', line: 11 },
    ]);
  });

  test('a site that is extended is edited only if it is checked too', () => {
    const before = text.replace(CHOICE, '$1');
    const base = writeSite({ 'proxmox.yaml': before }, { name: 'shop' });
    const over = addSite(base, 'copy', { 'site.yaml': 'extends: ../shop\n' });
    const outside = { message: expect.stringContaining('outside the sites being checked') };
    expect(fixSites([over])).toMatchObject({ fixed: [], skipped: [outside, outside] });
    expect(read(base)).toBe(before);
    expect(fixSites([over, base])).toMatchObject({ fixed: { length: 2 }, skipped: [] });
    expect(read(base)).toBe(text.replace(CHOICE, '$2'));
  });

  test('a link does not lead out of the site', () => {
    const { skipped } = expectEdits('vms:\n  a: { vmid: 100, coers: 1 }\n', (dir) => {
      renameSync(join(dir, 'proxmox.yaml'), join(dir, '../../elsewhere.yaml'));
      symlinkSync('../../elsewhere.yaml', join(dir, 'proxmox.yaml'));
    });
    expect(skipped).toHaveLength(1);
  });
});
