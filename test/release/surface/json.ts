import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { withRepository } from './checkout';
import { type Surface, terms } from './terms';

/** Two mistakes, of which one points at a second place. */
const MISTAKES = `vms:
  one: { node: pve, vmid: 100, storage: tank, template: 9000, memory: 512 }
  two: { node: pve, vmid: 101, storage: tank, template: 9000 }
  three: { node: pve, vmid: 101, storage: tank, template: 9000 }
`;

function change(address: string, actions: string[], before: object | null, after: object | null, more = {}) {
  const [type, name] = address.split('.');
  return { address, mode: 'managed', type, name, change: { actions, before, after }, ...more };
}

const SERVER = { server_type: 'cpx32', location: 'nbg1' };

/** What `show -json` might print for `hetzner-talos`: a restart, a loss, a renaming and a new server. */
const PLAN = {
  format_version: '1.2',
  planned_values: {},
  resource_changes: [
    change('hcloud_server.worker-box', ['update'], SERVER, { ...SERVER, server_type: 'cpx42' }),
    change('hcloud_server.worker-elm', ['delete', 'create'], SERVER, { ...SERVER, location: 'fsn1' }),
    change('hcloud_server.worker-oak', ['no-op'], SERVER, SERVER, { previous_address: 'hcloud_server.worker-ash' }),
    change('hcloud_server.storage-fir', ['create'], null, SERVER),
  ],
};

/** The shape of each JSON output of a checkout, as seen on a release's example sites. */
export function jsonOutputsOf(checkout: string, examples: string): Surface {
  return withRepository(checkout, examples, ({ dir, siteform }) => {
    mkdirSync(join(dir, 'sites/wrong'));
    writeFileSync(join(dir, 'sites/wrong/proxmox.yaml'), MISTAKES);
    writeFileSync(join(dir, 'plan.json'), JSON.stringify(PLAN));
    const json = ['--format', 'json'];
    const sites = readdirSync(examples);
    const printed = {
      check: [siteform(['check', 'wrong', ...json], 1)],
      doctor: [siteform(['doctor', 'wrong', ...json], 1)],
      plan: [siteform(['plan', 'hetzner-talos', '--from', 'plan.json', ...json], 1)],
      report: sites.map((site) => siteform(['report', site, ...json])),
      inventory: sites.map((site) => siteform(['inventory', site])),
    };
    const shapes = Object.entries(printed).map(([command, texts]) => [
      command,
      terms(texts.flatMap((text) => shapeOf(JSON.parse(text), ''))),
    ]);
    return Object.fromEntries(shapes);
  });
}

/** The path and type of each value. All items of a list share a path, as do an inventory's hosts. */
function shapeOf(value: unknown, path: string): string[] {
  // A null says that nothing was known, and a later release may know.
  if (value === null) return [];
  if (Array.isArray(value)) return [`${path}: list`, ...value.flatMap((item) => shapeOf(item, `${path}[]`))];
  if (typeof value !== 'object') return [`${path}: ${typeof value}`];
  const pathOf = (key: string) => `${path}.${path.endsWith('.hosts') ? '*' : key}`;
  return [`${path}: map`, ...Object.entries(value).flatMap(([key, item]) => shapeOf(item, pathOf(key)))];
}
