import type { Plan, ResourceChange } from '../../clients/engine/formats';
import { type Difference, differencesOf } from './differences';
import type { Interruption, Kind, Store } from './kind';
import { type Detail, detailOf } from './settings';
import { type Cause, causeAt, type Thing, type Things } from './things';

export type Action = 'create' | 'adopt' | 'rename' | 'change' | 'replace' | 'destroy' | 'forget' | 'run' | 'restore';

/** What happens to one thing. */
export interface Change {
  readonly address: string;
  readonly action: Action;
  /** Its kind's label. */
  readonly kind: string;
  readonly name: string;
  readonly formerName?: string;
  /** A few words on what is made or destroyed, or on why a step runs. */
  readonly note?: string;
  readonly details: readonly Detail[];
  readonly interruption?: Interruption;
  readonly losses: readonly string[];
  /** When those were last backed up, in words. Absent in the review of a saved plan. */
  readonly backup?: string;
  /** The line that brings it about. Absent for what the site no longer has. */
  readonly cause?: Cause;
}

export function changesOf(things: Things, plan: Plan): Change[] {
  return (plan.resource_changes ?? []).flatMap((resource): Change | Change[] => {
    const { address, mode, previous_address: former } = resource;
    const action = actionOf(resource);
    if (!action || mode === 'data') return [];
    const thing = things.at(address);
    if (!thing.kind.runs) return { ...describe(resource, action, thing), formerName: former && things.at(former).name };
    return thing.kind
      .runs(resource, plan)
      .map(({ step, note }) => ({ address, action: 'run', kind: 'step', name: step, note, details: [], losses: [] }));
  });
}

export function actionOf({ change, previous_address: moved }: ResourceChange): Action | undefined {
  const { actions, importing } = change;
  if (actions.includes('delete')) return actions.includes('create') ? 'replace' : 'destroy';
  if (actions.includes('create')) return 'create';
  if (actions.includes('forget')) return 'forget';
  if (importing) return 'adopt';
  if (actions.includes('update')) return 'change';
  return moved ? 'rename' : undefined;
}

export function makes({ action }: Change): boolean {
  return action === 'create' || action === 'replace';
}

export function deletes({ action }: Change): boolean {
  return action === 'destroy' || action === 'replace';
}

/** A change with nothing to it yet, for what siteform does beside the plan. */
export function changeOf(address: string, action: Action, { kind, name, declared }: Thing): Change {
  return { address, action, kind: kind.label, name, details: [], losses: [], cause: declared && causeAt(declared.at) };
}

function describe(resource: ResourceChange, action: Action, thing: Thing): Change {
  const { kind } = thing;
  const { actions, before, after, replace_paths: replacePaths = [] } = resource.change;
  const differences = ['create', 'destroy', 'forget'].includes(action) ? [] : differencesOf(resource);
  // A replacement sets every value anew. Those that force it are the ones to read.
  const isShown = ({ path }: Difference): boolean =>
    action === 'replace'
      ? replacePaths.some(([attribute]) => attribute === path.replace(/\..*/, ''))
      : !isBookkeeping(path, differences);
  const details = differences.filter(isShown).map((difference) => detailOf(difference, thing));
  const change = changeOf(resource.address, action, thing);
  const isUpdate = actions.includes('update') && before && after;
  return {
    ...change,
    note: action === 'create' && after ? kind.outline?.(after) : undefined,
    details,
    interruption: isUpdate ? kind.interruptionBy({ before, after, differences }) : undefined,
    losses: action === 'forget' ? [] : lossesBy(resource, kind),
    cause: details[0]?.cause ?? change.cause,
  };
}

/** Settings of the provider itself, and all but the size of a disk that comes or goes. */
function isBookkeeping(path: string, differences: readonly Difference[]): boolean {
  const [, disk] = /^(disk\.\w+)\.(?!size$)/.exec(path) ?? [];
  return path.startsWith('timeout_') || differences.some((other) => other.path === `${disk}.interface`);
}

/** What would be gone afterwards. Some of it goes in an update that the plan calls "in place". */
function lossesBy({ change: { actions, before, after } }: ResourceChange, kind: Kind): string[] {
  const kept = after && !actions.includes('delete') ? kind.holds(after) : [];
  return (before ? kind.holds(before) : []).flatMap((store) => {
    const left = kept.find(({ name }) => name === store.name);
    if (!left) return lossOf(store);
    return store.sizeGb && left.sizeGb && left.sizeGb < store.sizeGb ? shrinkingOf(store, left.sizeGb) : [];
  });
}

export function lossOf({ name, sizeGb }: Store): string {
  return sizeGb ? `${name} (${sizeGb} GB)` : name;
}

export function shrinkingOf({ name, sizeGb }: Store, toGb: number): string {
  return `the end of ${name} (${sizeGb} GB shrink to ${toGb})`;
}
