// Which resources a command plans, when `--only` or a node that is down leaves some out.
import type { Stack } from '../../clients/engine/stack';
import { matches } from '../../config/machines/selection';
import type { Site } from '../../config/model';
import { SiteformError } from '../../lib/errors';
import { groupBy } from '../../lib/records';
import { allOf, didYouMean } from '../../lib/wording';
import type { Wishes } from '../platforms/platform';
import { type Change, makes } from '../review/changes';
import { isNamed, type Objection } from '../review/objection';
import type { Things } from '../review/things';

export interface Scope {
  /** Absent if it is everything. */
  readonly targets?: readonly string[];
  /** What to replace. */
  readonly rebuilt: readonly string[];
  readonly warnings: readonly string[];
  /** Alters a stack so that no machine but the targets changes, and returns the flags for its plan. */
  narrow(stack: Stack, targets: readonly string[]): string[];
  objectionsTo(changes: readonly Change[]): Objection[];
}

/** The machines that a flag's names and patterns stand for. */
export function machinesNamed(site: Site, flag: string, patterns: readonly string[] = []): string[] {
  const names = [...site.machines.keys()];
  return patterns.flatMap((pattern) => {
    const found = names.filter((name) => matches(pattern, name));
    if (found.length > 0) return found;
    const advice = didYouMean(pattern, names);
    throw new SiteformError(`${flag}: \`${site.name}\` has no machine \`${pattern}\`${advice ? `: ${advice}` : ''}`, 2);
  });
}

/** `recorded` are the addresses in the state, and `held` those that cannot be planned, each with the reason. */
export function scopeOf(
  whole: Stack,
  things: Things,
  recorded: readonly string[],
  held: ReadonlyMap<string, string>,
  { only, rebuild, restored = [], recovering, replace = [] }: Wishes,
): Scope {
  const machines = new Set(whole.addresses.filter((address) => things.isMachine(address)));
  const remade = [...machines].filter((address) => isNamed(things.at(address).name, rebuild));
  const setsUp = (address: string): boolean =>
    restored.some((name) => `machine ${name}` in ((whole.block(address)?.triggers ?? {}) as object));
  const again = whole.addresses.filter((address) => setsUp(address) || replace.includes(address));
  const rebuilt = [...remade, ...again];
  const narrow = (stack: Stack, targets: readonly string[]): string[] => {
    const others = new Set([...machines].filter((address) => !targets.includes(address)));
    // Machines wait for each other only to spare a storage's lock.
    stack.bypass(others, machines);
    for (const address of others) stack.ignore(address, 'all');
    return stack.narrowTo(targets);
  };
  if (held.size === 0 && !only) return { rebuilt, warnings: [], narrow, objectionsTo: () => [] };

  const graph = whole.copy();
  graph.bypass(machines, machines);
  const waiting = graph.dependents(held.keys());
  const isChosen = (address: string): boolean => only?.includes(things.at(address).declared?.machine ?? '') ?? true;
  const isRestored = (address: string): boolean => {
    const { name, declared } = things.at(address);
    return (machines.has(address) ? [{ name }] : (declared?.serves ?? [])).some((each) => isNamed(each.name, restored));
  };
  // What follows a voter would wait for its cluster.
  const renewed = [...(recovering === undefined ? remade : []), ...whole.addresses.filter(isRestored)];
  const chosen = [...whole.addresses.filter(isChosen), ...again, ...renewed, ...graph.dependents(renewed)];
  // A machine that leaves may have to be taken out of its cluster first, by a step that cannot run now.
  const mayRemove = !only && ![...waiting].some((address) => address.startsWith('terraform_data.removal-'));
  const renamed = new Set(whole.json.moved?.map(({ from }) => from));
  const removed = recorded.filter((address) => !whole.block(address) && !renamed.has(address));
  const targets = [...new Set([...chosen, ...(mayRemove ? removed : [])])].filter((address) => !waiting.has(address));
  const planned = graph.needs(targets);

  return {
    targets,
    rebuilt,
    narrow,
    warnings: [
      ...heldWarnings(held, waiting, things),
      ...(!only && !mayRemove && removed.length > 0 ? ['What has left the site waits too.'] : []),
    ],
    // Its VMID stays, so a later plan could not tell that the steps are due on it again.
    objectionsTo: (changes) =>
      changes
        .filter((change) => machines.has(change.address) && makes(change))
        .filter(({ address }) => recovering === undefined && recorded.includes(address))
        .filter(({ address }) => [...graph.dependents([address])].some((each) => !planned.has(each)))
        .map(({ name, cause }) => ({
          reason: 'held',
          name,
          message: `\`${name}\` would be made anew, while the steps that set it up are left out`,
          help:
            held.size > 0 ? 'run `siteform up` when all is back' : `pass --rebuild ${name} too, or leave out --only`,
          cause,
        })),
  };
}

function heldWarnings(held: ReadonlyMap<string, string>, waiting: ReadonlySet<string>, things: Things): string[] {
  const namesOf = (addresses: readonly string[]): string => allOf(new Set(addresses.map((at) => things.at(at).name)));
  const steps = [...waiting].filter((address) => things.at(address).kind.role === 'step');
  return [
    ...[...groupBy(held.keys(), (address) => held.get(address) ?? '')].map(
      ([reason, addresses]) => `${reason}, so nothing is done to ${namesOf(addresses)} until a later \`siteform up\`.`,
    ),
    ...(steps.length > 0 ? [`These steps wait as well: ${namesOf(steps)}.`] : []),
  ];
}
