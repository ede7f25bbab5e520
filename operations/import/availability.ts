// HA resources with their rules or groups, and replication jobs.
import type { LiveCluster } from '../../clients/proxmox/cluster';
import { isOn, splitList } from '../../clients/proxmox/properties';
import { haId } from '../../config/proxmox/spec/guest';
import { type Draft, type Settings, toNumber, unlessEmpty } from './draft';

interface Job {
  readonly guest: number;
  readonly target: string;
  readonly source?: string;
  readonly schedule?: string;
  readonly rate?: number | string;
  readonly disable?: number;
  readonly remove_job?: string;
}

interface Resource {
  readonly sid: string;
  readonly state?: string;
  readonly group?: string;
  readonly failback?: number;
  readonly max_restart?: number;
  readonly max_relocate?: number;
}

/** A node-affinity or resource-affinity rule of Proxmox 9, or a group of Proxmox 8. */
interface Placement {
  readonly rule?: string;
  readonly group?: string;
  readonly resources?: string;
  readonly nodes?: string;
  readonly strict?: number;
  readonly restricted?: number;
  readonly nofailback?: number;
  readonly affinity?: string;
  readonly disable?: number;
}

function sidOf({ guest }: Draft): string {
  return haId({ kind: guest.type === 'qemu' ? 'vm' : 'container', vmid: guest.vmid });
}

/** Gives each draft its `replication` and its `ha`. Returns what could not be read. */
export async function readAvailability(drafts: readonly Draft[], live: LiveCluster): Promise<string[]> {
  const jobs = await live.get<Job[]>('/cluster/replication');
  const targets = new Map(drafts.map((draft) => [draft, readReplication(draft, jobs)]));

  const resources = await live.getIfAllowed<Resource[]>('/cluster/ha/resources');
  if (!resources) return ['HA and PCI devices are not read: that takes Sys.Audit on /'];
  if (resources.length === 0) return [];
  const hasGroups = resources.some(({ group }) => group);
  const groups = hasGroups ? await live.get<Placement[]>('/cluster/ha/groups') : [];
  const allRules = (await live.version()).major >= 9 ? await live.get<Placement[]>('/cluster/ha/rules') : [];
  const nodes = (await live.nodes()).map(({ node }) => node).sort();

  for (const draft of drafts) {
    const resource = resources.find(({ sid }) => sid === sidOf(draft));
    if (!resource) continue;
    if (resource.state === 'ignored' || resource.state === 'disabled') {
      draft.notes.push(`\`ha\` is left out: its HA resource is ${resource.state}`);
      continue;
    }
    const rules = allRules.filter((rule) => !rule.disable && splitList(rule.resources).includes(resource.sid));
    const placement = groups.find(({ group }) => group === resource.group) ?? rules.find((rule) => rule.nodes);
    const failback = isOn(resource.failback, true) && !placement?.nofailback;
    const unlessOne = (number: number | undefined): number | undefined => (number === 1 ? undefined : number);
    draft.set({
      ha: {
        nodes: allowedNodes(draft, placement, nodes, targets.get(draft) ?? []),
        apart_from: unlessEmpty(keptApart(draft, rules, drafts)),
        failback: failback && undefined,
        max_restart: unlessOne(resource.max_restart),
        max_relocate: unlessOne(resource.max_relocate),
      },
    });
  }
  return [];
}

/** Returns the other nodes that hold a copy. */
function readReplication(draft: Draft, allJobs: readonly Job[]): string[] {
  const { vmid, node } = draft.guest;
  const own = allJobs.filter((job) => Number(job.guest) === vmid && !job.remove_job);
  const jobs = own.filter(({ disable }) => !disable);
  if (jobs.length < own.length) draft.notes.push('a replication job that is disabled is left out');
  const [first] = jobs;
  if (!first) return [];

  // After a move, a job's source and target change places only at its next run.
  const to = jobs.map(({ target, source = target }) => (target === node ? source : target)).sort();
  if (jobs.some(({ schedule, rate }) => schedule !== first.schedule || rate !== first.rate)) {
    draft.notes.push("its replication jobs differ, and `replication` has the first one's schedule and rate");
  }
  const schedule = first.schedule === '*/15' ? undefined : first.schedule;
  draft.set({ replication: { to, schedule, rate_mb_s: toNumber(first.rate) } });
  return to;
}

/** siteform's rules are strict. One that is not, or none, becomes the nodes where the guest could in fact start. */
function allowedNodes(draft: Draft, placement: Placement | undefined, all: string[], copies: string[]): Settings {
  const listed = new Map(
    splitList(placement?.nodes).map((item) => [item.replace(/:.*/, ''), Number(item.split(':')[1] ?? 0)]),
  );
  if (placement?.strict || placement?.restricted) return Object.fromEntries(listed);

  const usable = copies.length > 0 ? all.filter((node) => node === draft.guest.node || copies.includes(node)) : all;
  if (usable.length < all.length) draft.notes.push('HA may move it to any node, and `ha` names those that have a copy');
  return Object.fromEntries(usable.map((node) => [node, (listed.get(node) ?? -1) + 1]));
}

/** Each pair is written once, on the guest with the higher VMID. */
function keptApart(draft: Draft, rules: readonly Placement[], drafts: readonly Draft[]): string[] {
  return rules
    .filter(({ affinity }) => affinity)
    .flatMap(({ rule, affinity, resources }) => {
      const members = drafts.filter((other) => splitList(resources).includes(sidOf(other)));
      if (affinity !== 'negative' || members.length < splitList(resources).length) {
        draft.notes.push(`the HA rule ${rule} is left out`);
        return [];
      }
      return members.filter(({ guest }) => guest.vmid < draft.guest.vmid).map(({ name }) => name);
    });
}
