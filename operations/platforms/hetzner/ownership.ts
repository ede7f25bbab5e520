// Hetzner never gives an id twice, in any project. So the ids of a state tell both its things and its project.
import { instancesIn, type State } from '../../../clients/engine/state';
import type { Hetzner } from '../../../config/hetzner/model';
import { SiteformError } from '../../../lib/errors';
import type { Scene } from '../platform';
import type { Live } from './kind';
import { kinds } from './kinds';
import type { Inventory } from './leftovers';

/** What the ledger keeps of Hetzner. */
export interface Page {
  /** The folder that last labelled the state's things. */
  readonly site: string;
}

/** Something in the state that has a name and labels. */
export interface Possession {
  readonly address: string;
  /** Its label `site`, as the state has it. */
  readonly label?: string;
  /** Absent if the project does not have it. */
  readonly live?: Live;
}

export function collectionAt(inventory: Inventory, address: string): readonly Live[] | undefined {
  const found = kinds.find(({ type }) => address.startsWith(`${type}.`))?.found;
  return typeof found === 'string' ? inventory.get(found) : undefined;
}

export function possessionsIn(state: State, inventory: Inventory): Possession[] {
  return [...instancesIn(state)].flatMap(([address, { attributes }]) => {
    const collection = collectionAt(inventory, address);
    const live = collection?.find(({ id }) => id === Number(attributes.id));
    return collection ? { address, label: labelIn(attributes), live } : [];
  });
}

function labelIn(values: Readonly<Record<string, unknown>> | undefined): string | undefined {
  return (values?.labels as Live['labels'] | null | undefined)?.site;
}

export function refuseForeignState(possessions: readonly Possession[], { labels }: Hetzner, scene: Scene): void {
  if (scene.claimState) return;
  const { name: site } = scene.site;
  const claim = `\`siteform ${scene.command} ${site} --claim-state\``;
  if (possessions.length > 0 && !possessions.some(({ live }) => live)) {
    throw new SiteformError(
      `the Hetzner project of HCLOUD_TOKEN has nothing of what the state of \`${site}\` holds.\n` +
        `Check HCLOUD_TOKEN and .env. If the site is meant to be there, run ${claim}.`,
    );
  }

  // The site may relabel what it has labelled itself.
  const isAuthor = (scene.page as Page | undefined)?.site === site;
  for (const { address, label, live } of possessions) {
    const owner = live?.labels.site;
    const own = [labels.site, labelIn(scene.stack.block(address)), isAuthor && label];
    if (owner === undefined || own.includes(owner)) continue;
    throw new SiteformError(
      `the state of \`${site}\` holds \`${live?.name}\`, which is labelled as the site \`${owner}\`'s.\n` +
        `If the folder was renamed, set \`labels: { site: ${owner} }\` in hetzner.yaml.\n` +
        `If it is a copy, delete its copy of the state. To take those things over, run ${claim}.`,
    );
  }
}
