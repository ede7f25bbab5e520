import { join } from 'node:path';
import type { Site } from '../config/model';
import { canonicalJson } from '../lib/digest';
import { SiteformError } from '../lib/errors';
import { byKey } from '../lib/records';
import { planSteps, sshHostsOf, type StepPlan } from './plan';
import { routeTo } from './routes';
import { type Inventory, renderInventory } from './runner/inventory';
import type { MachineValues } from './runner/late';
import type { Manifest, ManifestGroup, ManifestHost, Variables } from './runner/manifest';
import type { Step } from './step';

export function knownHostsOf(site: Site): string {
  return join(site.dir, 'known_hosts');
}

export interface InventoryOptions {
  /** What Terraform knows. @default - nothing, so a host without a fixed address fails when it is played */
  readonly machines?: Readonly<Record<string, MachineValues>>;
  /** @default - the site's own file, by its absolute path */
  readonly knownHosts?: string;
  readonly manifest?: Manifest;
}

/** The site as an Ansible inventory. */
export function inventoryOf(site: Site, options: InventoryOptions = {}): Inventory {
  const { machines = {}, knownHosts = knownHostsOf(site), manifest = manifestOf(site) } = options;
  return renderInventory(manifest, machines, { knownHosts, controlDir: `~/.ansible/cp/${site.name}` });
}

/** A site's hosts, groups, variables and steps, as the runner takes them. */
export function manifestOf(site: Site, { steps, removals }: StepPlan = planSteps(site)): Manifest {
  const nodes = [...(site.proxmox?.nodes.keys() ?? [])].filter((name) => routeTo(site, name));
  // Those that no step plays are there for the user's own playbooks.
  const machines = [...site.machines.values()].filter((each) => each.takesSshKeys || site.managed.includes(each));
  const gpuVms = machines.filter((each) => each.kind === 'vm' && each.cards.some(({ gpu }) => gpu));

  const hosts = new Map<string, ManifestHost>();
  const remote = [...nodes, ...machines.map(({ name }) => name), ...steps.flatMap((step) => sshHostsOf(site, step))];
  for (const name of remote) hosts.set(name, { route: routeTo(site, name), variables: {} });

  const members: Record<string, readonly string[]> = {
    pve_hosts: nodes,
    guests: [],
    gpu_vms: gpuVms.map(({ name }) => name),
    gpu_llamacpp: [],
  };
  const groups: Record<string, ManifestGroup> = {};
  for (const step of steps) {
    for (const [name, variables] of Object.entries(step.hosts)) {
      const host = hosts.get(name);
      if (Boolean(step.local) === Boolean(host?.route)) throw new SiteformError(unplayable(step, name));
      hosts.set(name, { ...host, variables: { ...host?.variables, ...defined(variables) } });
    }
    for (const [name, added] of Object.entries(step.groups ?? {})) members[name] = [...(members[name] ?? []), ...added];
    groups[groupOf(step)] = { hosts: Object.keys(step.hosts).sort(), variables: step.variables };
  }
  for (const [name, names] of Object.entries(members)) groups[name] = { hosts: [...new Set(names)].sort() };
  refuseConflicts(steps);

  return {
    site: site.name,
    hosts: sorted(hosts),
    groups: sorted(Object.entries(groups)),
    steps: sorted(steps.map((s) => [s.name, { playbook: s.playbook, group: groupOf(s), secrets: s.secrets ?? [] }])),
    removals: sorted(
      removals.map(({ name, playbook, when, machines }) => [
        name,
        { playbook, spares: when === 'dropped' ? Object.keys(machines).sort() : [] },
      ]),
    ),
  };
}

function groupOf({ name }: Step): string {
  return `step_${name.replace(/\W/g, '_')}`;
}

function unplayable({ name, local }: Step, host: string): string {
  return local
    ? `step \`${name}\` needs the name \`${host}\` for itself: rename the machine or node that has it`
    : `step \`${name}\` cannot reach \`${host}\`: give it an \`address\``;
}

/** All steps share one inventory, in which one value would silently win. */
function refuseConflicts(steps: readonly Step[]): void {
  const given = new Map<string, { step: string; value: unknown }>();
  for (const { name: step, hosts, variables } of steps) {
    for (const [host, own] of Object.entries(hosts)) {
      for (const [variable, value] of Object.entries({ ...defined(variables), ...defined(own) })) {
        const first = given.get(`${host} ${variable}`);
        if (first && canonicalJson(first.value) !== canonicalJson(value)) {
          throw new Error(`steps \`${first.step}\` and \`${step}\` differ in ${variable} for \`${host}\``);
        }
        given.set(`${host} ${variable}`, { step, value });
      }
    }
  }
}

function defined(variables: Variables = {}): Variables {
  return Object.fromEntries(Object.entries(variables).filter(([, value]) => value !== undefined));
}

function sorted<T>(entries: Iterable<readonly [string, T]>): Record<string, T> {
  return Object.fromEntries([...entries].sort(byKey));
}
