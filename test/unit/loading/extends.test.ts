import { join } from 'node:path';
import { loadSite } from '../../../config/load';
import { diagnose, exampleText, ONE_SERVER, siteOf, testRule, writeSite } from '../../support/sites';

const EXTENDS = { 'site.yaml': 'extends: ../base' };
const staging = { example: 'shop-staging' };
const where = (files: Record<string, string>, options = {}) =>
  diagnose(files, options).map(({ rule, file, line }) => `${rule} ${file.split('/').slice(-2).join('/')}:${line}`);

test('maps merge, lists replace and null deletes, through two bases', () => {
  const { hetzner, settings } = siteOf({
    '../root/hetzner.yml': `${ONE_SERVER}labels: { a: one, b: one }\nexisting_ssh_keys: [first]`,
    '../root/site.yaml': 'admin_user: deploy\nstate: { backend: http, address: "https://example.org/root" }',
    '../base/site.yaml': 'extends: ../root',
    '../base/hetzner.yaml': 'labels: { b: null, c: two }',
    ...EXTENDS,
    'hetzner.yaml': 'existing_ssh_keys: [second]\npools: { web: { server_type: cx33 } }',
  });
  expect(hetzner).toMatchObject({ existingSshKeys: ['second'], servers: [{ name: 'web-a', serverType: 'cx33' }] });
  expect(hetzner!.labels).toEqual({ site: 'test', a: 'one', c: 'two' });
  expect([settings.adminUser, settings.state]).toEqual(['deploy', undefined]);
});

test('a mistake is shown in the file where its value stands', () => {
  const base = { ...EXTENDS, '../base/hetzner.yaml': ONE_SERVER.replace('cx23', 'cx2three') };
  expect(where(base)).toEqual(['unknown-server-type base/hetzner.yaml:4']);
  expect(
    where({ ...base, 'hetzner.yaml': 'pools:\n  web: { server_type: cx33, servers: { a: { ip: 10.9.9.9 } } }' }),
  ).toEqual(['address-outside-subnet test/hetzner.yaml:2']);
  expect(where({ ...EXTENDS, '../base/hetzner.yaml': 'network: [' })).toEqual(['yaml-syntax base/hetzner.yaml:1']);
});

test('a warning is ignored on a thing, whichever file holds its cause', () => {
  const base = { ...EXTENDS, '../base/hetzner.yaml': ONE_SERVER.replace('cx23', 'cx99') };
  expect(where({ ...base, 'hetzner.yaml': 'pools: { web: { ignore_warnings: [unknown-server-type] } }' })).toEqual([]);
});

test('a path starts from the file that names it, and a map of values merges over a file of them', () => {
  const [cluster] = siteOf(
    {
      '../shop/patch.yaml': 'machine: { sysctls: { of: base } }',
      'patch.yaml': 'machine: { sysctls: { of: own } }',
      '../shop/talos.yaml': exampleText('shop', 'talos.yaml').replace(
        '    control_planes:',
        '    patches: [patch.yaml]\n$&',
      ),
      'talos.yaml': `clusters:
        main: { snapshots: null, control_planes: { patches: [patch.yaml] }, charts: { cert-manager: { values: { replicaCount: 2 } } } }`,
    },
    staging,
  ).talos!.clusters;
  expect(cluster!.groups[0]!.patches.map(({ path }) => path)).toEqual(['../shop/patch.yaml', 'patch.yaml']);
  expect(cluster!.charts[0]!.values).toEqual({ crds: { enabled: true }, replicaCount: 2 });
});

test("the base's secrets file is not read", () => {
  const dir = writeSite({ ...EXTENDS, '../base/hetzner.yaml': ONE_SERVER, '../base/secrets.sops.yaml': 'A: plain' });
  expect([loadSite(dir).diagnostics, loadSite(join(dir, '../base')).diagnostics.length]).toEqual([[], 1]);
});

const BASE = { '../base/hetzner.yaml': ONE_SERVER };
testRule('bad-extends', 'no such folder', { 'site.yaml': 'extends: ../«bsae|base»', ...BASE });
testRule('bad-extends', 'a file', { 'site.yaml': 'extends: ../base«/hetzner.yaml|/»', ...BASE });
testRule('bad-extends', 'a list', { 'site.yaml': 'extends: «[../base]|../base»', ...BASE });
testRule('bad-extends', 'a folder without a site', { 'site.yaml': 'extends: «..|../base»', ...BASE });
testRule('bad-extends', 'itself', { 'site.yaml': 'extends: «.|../base»', ...BASE });

test('a mistake in site.yaml does not make the other files seem incomplete', () => {
  expect(where({ 'site.yaml': 'extends: ../shop\ntags: [' }, staging)).toEqual([
    'yaml-syntax shop-staging/site.yaml:2',
  ]);
});

test.each(['site.yaml', '../shop/hetzner.yaml'])('%s is refused if it is not a map', (file) => {
  expect(where({ [file]: 'extends:\u00a0../shop' }, staging)).toEqual([expect.stringMatching(/^invalid-value .*:1$/)]);
});

test('a circle is an error where it closes', () => {
  expect(where({ ...EXTENDS, ...BASE, '../base/site.yaml': '\n\nextends: ../test' })).toEqual([
    'bad-extends base/site.yaml:2',
  ]);
});

test.each([
  ['snapshots', { 'talos.yaml': '' }, 'shop/talos.yaml'],
  [
    'the label',
    { '../shop/hetzner.yaml': `${exampleText('shop', 'hetzner.yaml')}labels: { site: shop }` },
    'shop/hetzner.yaml',
  ],
])('what tells two sites apart is not inherited: %s', (_, files, file) => {
  expect(diagnose(files, staging)).toMatchObject([{ rule: 'inherited-identity', file: expect.stringContaining(file) }]);
});

test('snapshots are, in a folder of their own', () => {
  expect(where({ 'talos.yaml': 'clusters: { main: { snapshots: { s3: { folder: staging } } } }' }, staging)).toEqual(
    [],
  );
});
