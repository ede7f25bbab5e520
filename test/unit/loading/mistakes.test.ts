import { renderDiagnostics } from '../../../config/diagnostics/render';
import { LIMITS } from '../../../config/folder/rules';
import { diagnose, exampleText, type Files, PUBLIC_KEY, testRule } from '../../support/sites';

const container = (keys: string) => ({
  'proxmox.yaml': `
    containers:
      one:
        node: a
        storage: ssd
        template: local:vztmpl/a.tar.zst
        ${keys}`,
});
const rules = (files: Files) => diagnose(files).map(({ rule }) => rule);

testRule('yaml-syntax', 'a tab', { 'site.yaml': 'ssh:\n«\t|  »port: 22\n' });
testRule('yaml-syntax', 'a pattern without quotes', { 'site.yaml': 'description: «*-m4000|"*-m4000"»\n' });
testRule('yaml-syntax', 'a second document', { 'site.yaml': 'format: 1\n«---|»\ntags: [a]\n' });
testRule('yaml-syntax', 'a tag', { 'site.yaml': 'description: «!secret|secret» name\n' });
test.each([
  ['a no-break space', 'format: 1\ntimezone:\u00a0UTC\ntags: []\n', 2, 10],
  ['Markdown fence', '```yaml\nformat: 1\n```\n', 1, 1],
])('yaml-syntax: names %s', (cause, text, line, column) => {
  expect(diagnose({ 'site.yaml': text })).toMatchObject([
    { rule: 'yaml-syntax', line, column, help: expect.stringContaining(cause) },
  ]);
});
testRule('duplicate-key', 'in one map', container('vmid: 100\n        «node|pool»: b'));
testRule('unknown-key', 'for a required one', container('«vimd|vmid»: 100'));
testRule('unknown-key', 'but not one for anchors', { 'site.yaml': '«|x-»notes: text\n' });
testRule('missing-key', 'a VMID', {
  'proxmox.yaml': container('«|vmid: 100»')['proxmox.yaml'].replace('one:', 'one: # here'),
});
testRule('invalid-value', 'a size with a unit', container('vmid: 100\n        memory_mb: «16G|16384»'));
testRule('invalid-value', 'an address without its prefix', container('vmid: 100\n        ip: 10.0.0.5«|/24»'));
testRule('invalid-value', 'a VMID below 100', container('vmid: «99|100»'));
testRule('invalid-value', 'a capital in a tag', container('vmid: 100\n        tags: [«Web|web»]'));
testRule('invalid-value', 'a VLAN above 4094', container('vmid: 100\n        vlan: «4095|4094»'));
testRule('invalid-value', 'a pool of four levels', container('vmid: 100\n        pool: a/b/c«/d|»'));
testRule(
  'invalid-value',
  'a slot that does not exist',
  container('vmid: 100\n        devices: { dev«999|0»: { path: /dev/a } }\n    cluster: { auth: root }'),
);
testRule('invalid-value', 'an underscore in a name', {
  'proxmox.yaml': container('vmid: 100')['proxmox.yaml'].replace('one', 'my«_|-»Guest'),
});
testRule('invalid-value', 'a later format', { 'site.yaml': 'format: «2|1»\n' });
testRule('secret-value', 'a private key', {
  'site.yaml': `ssh_keys:\n  - «-----BEGIN OPENSSH PRIVATE KEY----- b3BlbnNzaA|${PUBLIC_KEY}»\n`,
});
testRule('unknown-secret', 'misspelt', {
  'site.yaml': 'secrets: { state_key: }\nstate: { encryption: { passphrase: { secret: state_«kye|key» } } }\n',
});
testRule('unknown-machine', 'the monitor', {
  ...container('vmid: 100'),
  'site.yaml': `ssh_keys: [${PUBLIC_KEY}]\nmonitoring: { machine: «two|one» }\n`,
});
testRule('no-ssh-keys', 'a managed guest', {
  'proxmox.yaml': container('vmid: 100\n        «os: { swap: false }|»')['proxmox.yaml'].replace('one:', 'one: # here'),
});

describe('files', () => {
  test.each(['promox.yaml', 'Proxmox.yml', 'proxmox.yaml.txt', 'sites.yaml', 'proxmox.ymal'])(
    'unknown-file: %s',
    (file) => {
      expect(diagnose({ [file]: '' })).toMatchObject([
        { rule: 'unknown-file', line: 1, help: expect.stringMatching(/(proxmox|site)\.yaml$/) },
      ]);
    },
  );
  test("unknown-file: a snippet or a note beside the site's files is fine", () => {
    expect(rules({ 'docker.yaml': '', 'README.md': '', 'proxmox.yaml.bak': '' })).toEqual([]);
  });
  test('duplicate-file: .yaml beside .yml', () => {
    expect(diagnose({ 'proxmox.yaml': '', 'proxmox.yml': '' })).toMatchObject([{ rule: 'duplicate-file', line: 1 }]);
    expect(rules({ 'proxmox.yaml': '', 'site.yml': '' })).toEqual([]);
  });
  test('unreadable-file: Latin-1', () => {
    expect(diagnose({ 'site.yaml': Buffer.from('# ok\n# café', 'latin1') })).toMatchObject([
      { rule: 'unreadable-file', line: 2 },
    ]);
    expect(rules({ 'site.yaml': '# café' })).toEqual([]);
  });
});

describe('too-large', () => {
  const nested = (depth: number) => `x-a: ${'['.repeat(depth)}${']'.repeat(depth)}`;
  const laughs = (levels: number) =>
    [
      'x-0: &a0 [a]',
      ...Array.from({ length: levels }, (_, n) => `x-${n + 1}: &a${n + 1} [${`*a${n},`.repeat(10)}]`),
    ].join('\n');

  test.each([
    ['size', '#'.repeat(LIMITS.fileMb * 2 ** 20 + 1), '#'.repeat(LIMITS.fileMb * 2 ** 20), 1],
    ['tokens', `x-a: [${'a,'.repeat(LIMITS.tokens / 2)}]`, `x-a: [${'a,'.repeat(1000)}]`, 1],
    ['nesting', nested(100_000), nested(50), 1],
    ['aliases', laughs(30), laughs(4), 7],
  ])('%s', (_, beyond, within, line) => {
    expect(diagnose({ 'site.yaml': beyond })).toMatchObject([{ rule: 'too-large', line }]);
    expect(rules({ 'site.yaml': within })).toEqual([]);
  });
});

test.each([
  ['a private key on one line', 'ssh_keys: ["-----BEGIN OPENSSH PRIVATE KEY----- hunter2"]'],
  ['a private key as a block', 'ssh_keys:\n  - |\n    -----BEGIN OPENSSH PRIVATE KEY-----\n    hunter2\n'],
  ['a private key in place of the list', 'ssh_keys: "-----BEGIN OPENSSH PRIVATE KEY----- hunter2"'],
  [
    'a private key pasted out of line',
    `ssh_keys:\n  - -----BEGIN OPENSSH PRIVATE KEY-----\nhunter2${'A'.repeat(60)}\n`,
  ],
  ['a value for a reference', 'state: { encryption: { passphrase: hunter2 } }'],
  ['a value for a name', 'state: { encryption: { passphrase: { secret: "hunter2!" } } }'],
  ['a value that could be a name', 'state: { encryption: { passphrase: { secret: hunter2Xy9 } } }'],
  ['a value where it is declared', 'secrets: { token: hunter2 }'],
  ['a value beside its description', 'secrets: { token: { value: hunter2 } }'],
  ['a password under an unknown key', 'ssh: { password: hunter2, port: x }'],
])('%s is refused, and never shown', (_, text) => {
  const found = diagnose({ 'site.yaml': text });
  expect(found).not.toEqual([]);
  expect(JSON.stringify(found)).not.toContain('hunter2');
});

test('all the problems of a site come in one run, and none of their consequences', () => {
  const text = exampleText('minimal', 'proxmox.yaml')
    .replace('iommu_group: 14', 'iommu_group: fourteen')
    .replace('memory_mb: 16384', 'memory: 16384')
    .replace('vmid: 120', 'vmid: 110')
    .replace('192.168.1.53/24', '192.168.2.53/24');
  const found = diagnose({ 'proxmox.yaml': text, 'site.yaml': 'timezon: UTC\n' });
  expect(renderDiagnostics(found, 'text').replaceAll(/ \S*\/sites\//g, ' sites/')).toMatchSnapshot();
  expect(found.map(({ rule }) => rule)).toEqual([
    'invalid-value',
    'unknown-key',
    'duplicate-vmid',
    'gateway-outside-subnet',
    'unknown-key',
  ]);
});
