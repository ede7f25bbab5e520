import { CONTAINER, type Plan, type ResourceChange, VM } from '../../clients/engine/formats';
import type { Site } from '../../config/model';
import { type Difference, differencesOf } from './differences';
import { blocks, type Interruption, interruptionBy, lossesBy } from './effects';
import { settingOf } from './settings';
import { type Cause, causeAt, type Thing, Things } from './things';

export type Action = 'create' | 'adopt' | 'rename' | 'change' | 'replace' | 'destroy' | 'forget' | 'run';

export interface Detail {
  /** The site's key, or the provider's attribute where there is none. */
  readonly setting: string;
  readonly before?: string;
  readonly after?: string;
  readonly cause?: Cause;
}

/** What happens to one thing. */
export interface Change {
  readonly address: string;
  readonly action: Action;
  readonly kind: string;
  readonly name: string;
  readonly formerName?: string;
  /** A few words on what is made, or on why a step runs. */
  readonly note?: string;
  readonly details: readonly Detail[];
  readonly interruption?: Interruption;
  readonly losses: readonly string[];
  /** The line that brings it about. Absent for what the site no longer has. */
  readonly cause?: Cause;
}

export function changesOf(site: Site, plan: Plan): Change[] {
  const things = new Things(site);
  return (plan.resource_changes ?? []).flatMap((resource) => {
    const action = actionOf(resource);
    const thing = things.of(resource.type, resource.name);
    if (!action || resource.mode === 'data') return [];
    if (!thing) return hiddenWork(resource, plan);
    if (thing.kind === 'step') return action === 'destroy' ? [] : step(resource, thing);
    const formerName =
      resource.previous_address &&
      things.of(resource.type, resource.previous_address.slice(resource.type.length + 1))?.name;
    return { ...describe(resource, action, thing), formerName };
  });
}

function actionOf({ change: { actions, importing }, previous_address: moved }: ResourceChange): Action | undefined {
  if (actions.includes('delete')) return actions.includes('create') ? 'replace' : 'destroy';
  if (actions.includes('create')) return 'create';
  if (actions.includes('forget')) return 'forget';
  if (importing) return 'adopt';
  if (actions.includes('update')) return 'change';
  return moved ? 'rename' : undefined;
}

function describe(resource: ResourceChange, action: Action, { kind, name, declared }: Thing): Change {
  const differences = ['create', 'destroy', 'forget'].includes(action) ? [] : differencesOf(resource);
  const forcing = resource.change.replace_paths?.map(([attribute]) => String(attribute));
  // A replacement sets every value anew. Those that force it are the ones to read.
  const isShown = ({ path }: Difference): boolean =>
    action === 'replace' ? (forcing?.includes(path.replace(/\..*/, '')) ?? false) : !isBookkeeping(path, differences);
  const details = differences.filter(isShown).map(({ path, before, after }): Detail => {
    const { key, at } = settingOf(path, declared);
    return { setting: key, before, after, cause: at && causeAt(at) };
  });
  return {
    address: resource.address,
    action,
    kind,
    name,
    note: action === 'create' ? outline(resource) : undefined,
    details,
    interruption: resource.change.actions.includes('update') ? interruptionBy(resource, differences) : undefined,
    losses: action === 'forget' ? [] : lossesBy(resource),
    cause: details[0]?.cause ?? (declared && causeAt(declared.at)),
  };
}

/** Settings of the provider itself, and all but the size of a disk that comes or goes. */
function isBookkeeping(path: string, differences: readonly Difference[]): boolean {
  const [, disk] = /^(disk\.\w+)\.(?!size$)/.exec(path) ?? [];
  return path.startsWith('timeout_') || differences.some((other) => other.path === `${disk}.interface`);
}

function outline({ type, change: { after } }: ResourceChange): string | undefined {
  if (type === 'hcloud_server') return `${after?.server_type} in ${after?.location}`;
  if (type !== VM && type !== CONTAINER) return undefined;
  const sizes = blocks(after, 'disk').flatMap(({ size }) => (size ? `${size}` : []));
  const [cpu, memory] = [blocks(after, 'cpu')[0], blocks(after, 'memory')[0]];
  return `${after?.vm_id} on ${after?.node_name}, ${cpu?.cores} vCPU, ${memory?.dedicated} MB, disks of ${sizes.join(' + ')} GB`;
}

function step(resource: ResourceChange, { kind, name }: Thing): Change {
  const reasons = differencesOf(resource, true).flatMap(({ path }) => /^triggers\.(.*)/.exec(path)?.[1] ?? []);
  const note = resource.change.before
    ? reasons.length > 0
      ? `changed: ${reasons.join(', ')}`
      : 'it did not finish'
    : undefined;
  return { address: resource.address, action: 'run', kind, name, note, details: [], losses: [] };
}

/** Of the resources that only keep order, two do work: a removal when it goes, and the end of a step that was cut short. */
function hiddenWork({ address, name, index, change: { actions } }: ResourceChange, plan: Plan): Change[] {
  const run = (step: string, note: string): Change[] => [
    { address, action: 'run', kind: 'step', name: step, note, details: [], losses: [] },
  ];
  const [, removal] = /^removal-(.*)/.exec(name) ?? [];
  if (removal && actions.includes('delete')) return run(removal, `for ${index}`);
  const [, step] = /^step-(.*)-finished$/.exec(name) ?? [];
  const work = step && plan.resource_changes?.find((other) => other.address === `null_resource.step-${step}`);
  return work && !actionOf(work) && actions.includes('create') ? run(step, 'it did not finish') : [];
}
