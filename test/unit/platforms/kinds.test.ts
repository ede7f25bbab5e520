import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../../../lib/package-root';
import { KINDS } from '../../../operations/platforms';
import { OUTSIDE } from '../../../operations/platforms/outside';
import { reviewPlan } from '../../../operations/review/review';
import { Things } from '../../../operations/review/things';
import { siteOf } from '../../support/sites';

const things = new Things(siteOf({}, { example: 'hetzner-talos' }), KINDS);

function refusalsOf(address: string, actions: string[], before: object, options = {}) {
  const [type, name] = address.split('.');
  const change = { actions, before, after: actions.includes('create') ? before : null };
  return reviewPlan(things, { resource_changes: [{ address, mode: 'managed', type, name, change }] } as any, options)
    .refusals;
}

test('each resource type that is bound has a kind, and each kind a type', () => {
  const root = join(packageRoot, 'providers/generated');
  const bound = readdirSync(root, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('index.ts'))
    .map((file) => readFileSync(join(root, file), 'utf8'))
    .flatMap((source) => /extends cdktf\.TerraformResource \{[^]*?tfResourceType = "(\w+)"/.exec(source)?.[1] ?? []);
  expect([...new Set([...KINDS.values()].map(({ type }) => type))].sort()).toEqual(
    [...bound, ...Object.values(OUTSIDE).map(({ type }) => type), 'null_resource', 'terraform_data'].sort(),
  );
});

test.each([[['delete']], [['delete', 'create']]])(
  '%j of a type with no kind is refused, unless it is named',
  (actions) => {
    expect(refusalsOf('aws_s3_bucket.archive', actions, {})).toMatchObject([{ reason: 'data-loss', name: 'archive' }]);
    expect(refusalsOf('aws_s3_bucket.archive', actions, {}, { allowDestroy: ['archive'] })).toEqual([]);
  },
);

test.each([
  ['hcloud_load_balancer.front', { delete_protection: true }],
  ['hcloud_network.network', { delete_protection: true }],
  ['hcloud_server.old', { delete_protection: true }],
  ['hcloud_volume.old', { delete_protection: true }],
  ['proxmox_virtual_environment_vm.old', { protection: true }],
  ['proxmox_virtual_environment_container.old', { protection: true }],
])('a protected %s is not removed, whatever is allowed', (address, before) => {
  const allowed = { allowDestroy: [address.split('.')[1]], destroyAll: true };
  expect(refusalsOf(address, ['delete'], before, allowed)).toMatchObject([{ reason: 'protected' }]);
  expect(refusalsOf(address, ['delete'], {}, allowed)).toEqual([]);
});
