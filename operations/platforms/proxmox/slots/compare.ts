// Holds a guest's live configuration against its block in the stack, slot by slot.
import type { Values } from '../../../../clients/engine/formats';
import type { GuestConfig, Properties } from '../../../../clients/proxmox/api';
import { ownerOf } from '../volume-id';
import { addition, alterations, type Edit, occupantOf, removal, type Slot, spelt, type Wanted } from './edits';
import { type Family, listedIn, valueAt } from './family';

/** The slots that the site has filled, each with what it is known to have held. That may be nothing. */
export type Tenure = ReadonlyMap<string, readonly string[]>;

export interface Subject {
  readonly vmid: number;
  readonly config: GuestConfig;
  readonly resource: Values;
  readonly families: readonly Family[];
  readonly tenure: Tenure;
  isIgnored(attribute: string): boolean;
}

export interface Comparison {
  readonly edits: readonly Edit[];
  /** The slots that are the site's, each with what tells its occupant from another. */
  readonly own: Readonly<Record<string, string>>;
  /** Those that hold something else, which stays. */
  readonly foreign: readonly string[];
  /** Those of them that the site declares. */
  readonly taken: readonly string[];
  /** Declared slots whose volume someone has taken out. `edits` would give them blank ones. */
  readonly detached: readonly string[];
}

interface Verdict {
  readonly edits?: readonly Edit[];
  readonly own?: string;
  readonly is?: 'foreign' | 'taken' | 'detached';
}

export function compare(subject: Subject): Comparison {
  const { config, resource, families, isIgnored } = subject;
  const verdicts: (Verdict & { slot: string })[] = [];
  const remains = (slot: string): boolean =>
    slot in config && !verdicts.some((each) => each.slot === slot && each.edits?.[0]?.action === 'remove');

  for (const family of families) {
    const listed = listedIn(resource, family);
    for (const name of Object.keys(config).filter((key) => family.slots.test(key) && !listed.has(key))) {
      const slot = { name, family, config };
      const isStray = family.follows && !remains(name.replace(/\D+/, family.follows));
      verdicts.push({ slot: name, ...(isStray ? { edits: [removal(slot)] } : ofUndeclared(slot, subject)) });
    }
    for (const [name, place] of listed) {
      verdicts.push({ slot: name, ...ofDeclared({ name, family, config, resource, isIgnored, ...place }, subject) });
    }
  }
  const slotsThat = (...are: Verdict['is'][]): string[] =>
    verdicts.filter(({ is }) => are.includes(is)).map(({ slot }) => slot);
  return {
    edits: verdicts.flatMap(({ edits = [] }) => edits),
    own: Object.fromEntries(verdicts.flatMap(({ slot, own }) => (own === undefined ? [] : [[slot, own]]))),
    foreign: slotsThat('foreign', 'taken'),
    taken: slotsThat('taken'),
    detached: slotsThat('detached'),
  };
}

function identityOf({ family }: Slot, occupant: Properties): string | undefined {
  return family.identity && spelt(occupant[family.identity.key] ?? '');
}

function ofUndeclared(slot: Slot, { tenure }: Subject): Verdict {
  const occupant = occupantOf(slot) ?? {};
  const identity = identityOf(slot, occupant);
  if (identity === undefined || slot.family.fits?.(occupant) === false || occupant.file === 'none') return {};
  const known = tenure.get(slot.name);
  const isOwn = known && (known.length === 0 || known.includes(identity));
  return isOwn ? { own: identity, edits: [removal(slot)] } : { is: 'foreign' };
}

function ofDeclared(slot: Wanted, { tenure, vmid }: Subject): Verdict {
  const { family } = slot;
  const [occupant, known] = [occupantOf(slot), tenure.get(slot.name)];
  if (family.isDrive) {
    const medium = String(valueAt(slot.block, 'file_id'));
    if (known?.includes(medium)) return { own: medium };
  }
  if (!occupant) {
    const [volume] = known ?? [];
    const isDetached = family.store && volume !== undefined && !volume.startsWith('/');
    return { edits: addition(slot), ...(isDetached && { is: 'detached', own: volume }) };
  }
  if (family.fits?.(occupant) === false) return { is: 'taken' };

  const [edits, identity] = [alterations(slot, occupant), identityOf(slot, occupant)];
  if (identity === undefined || edits.length === 0 || known?.includes(identity)) return { edits, own: identity };
  // A volume gets another name as it moves or is restored, but never another guest's.
  const isBorrowed = family.store !== undefined && (ownerOf(identity) ?? vmid) !== vmid;
  const isAlike = !edits.some(({ keys }) => keys.some((key) => family.likeness?.includes(key)));
  return !isBorrowed && (known || isAlike) ? { edits, own: identity } : { is: 'taken' };
}
