import type { ResourceChange, Values } from '../../../clients/engine/formats';
import type { Hetzner } from '../../../config/hetzner/model';
import { addressName } from '../../../lib/terraform-name';
import type { Collection, Holdings, Live } from './kind';
import { kinds } from './kinds';

/** Everything in a project that has a name and labels. */
export type Inventory = ReadonlyMap<Collection, readonly Live[]>;

/**
 * What a plan would create although it exists, with its planned name and the site's label, as after a deploy that was
 * killed. For each address it gives the id, and the references that the plan could not know.
 */
export function leftoversIn(
  inventory: Inventory,
  hetzner: Hetzner,
  changes: readonly ResourceChange[],
): Map<string, Values> {
  // What the state has under another address is about to be deleted there.
  const recorded = new Set(changes.map(({ type, change }) => `${type} ${change.before?.id}`));
  const named = new Map<string, Live>();
  const known = new Map<string, Values>();
  for (const { address, type, name, change } of changes.filter(({ change }) => change.after)) {
    const collection = kinds.find((kind) => kind.type === type)?.found;
    if (typeof collection !== 'string') continue;
    const site = (change.after?.labels as Live['labels'] | null)?.site;
    const isMeant = ({ id, name, labels }: Live): boolean =>
      change.before
        ? id === Number(change.before.id)
        : name === change.after?.name && site !== undefined && labels.site === site && !recorded.has(`${type} ${id}`);
    const live = inventory.get(collection)?.find(isMeant);
    if (!live) continue;
    named.set(`${collection} ${name}`, live);
    known.set(address, { id: String(live.id) });
  }

  const find: Holdings['find'] = (collection, name) => named.get(`${collection} ${addressName(name)}`);
  const existing = inventory.get('networks')?.find(({ id }) => id === hetzner.network.existingId);
  const holdings = { hetzner, find, all: [...named.values()], network: find('networks', 'network') ?? existing };
  for (const { type, found } of kinds) {
    if (typeof found === 'string') continue;
    for (const [name, values] of found(holdings)) known.set(`${type}.${addressName(name)}`, values);
  }
  return new Map(
    changes.flatMap(({ address, type, change }) => {
      const values = change.actions.join() === 'create' ? known.get(address) : undefined;
      return values && !recorded.has(`${type} ${values.id}`) ? [[address, values] as const] : [];
    }),
  );
}
