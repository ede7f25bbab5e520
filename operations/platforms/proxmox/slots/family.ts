// The provider pairs disks, NICs and devices by their place in a list, and removes those that it does not know.
// So on a guest that exists, `up` keeps it away from them, and edits each slot through the API.
import { blocks, type Values } from '../../../../clients/engine/formats';
import type { GuestConfig, Properties } from '../../../../clients/proxmox/api';

export type Value = string | number | boolean;

/** Slots of one sort, such as a VM's disks, with the provider's words for them. `#` stands for the place in `list`. */
export interface Family {
  /** The provider's list that has a block for each slot. Absent for a single setting. */
  readonly list?: string;
  /** What the provider must leave alone. @default - the list */
  readonly attributes?: readonly string[];
  readonly slots: RegExp;
  slotOf(block: Values, index: number): string;
  /** The key of the value that Proxmox writes without one. */
  readonly bareKey?: string;
  /** By the provider's attribute. */
  readonly options: Readonly<Record<string, Option>>;
  /** For slots that hold data. */
  readonly store?: Store;
  /** How one occupant is told from another. Without it, the slot is a setting and is always the site's. */
  readonly identity?: { readonly key: string; of(recorded: Values): unknown };
  /** The keys in which something that was put there by hand must be as declared, for the site to take it over. */
  readonly likeness?: readonly string[];
  /** Whether a running guest takes this at once. @default - never */
  isHot?(edit: 'add' | 'change' | 'remove', slot: string, config: GuestConfig): boolean;
  /** Whether a change to its options is no reason for a restart, and waits for one that comes anyway. */
  readonly mayWait?: boolean;
  /** Whether what is in a slot is of this family. @default - it is */
  fits?(occupant: Properties): boolean;
  /** Respells what Proxmox has, to the keys of `options`. */
  read?(occupant: Properties): Properties;
  /** A drive: its medium is put in once, and taken out in place of the drive. */
  readonly isDrive?: boolean;
  /** The family whose slot of the same number this one belongs to, and goes with. */
  readonly follows?: string;
}

export interface Option {
  readonly key: string;
  /** What Proxmox takes if the key is absent. */
  readonly unset: Value;
  /** What the provider takes if the attribute is absent. With `null`, the key stays as it is. @default - as `unset` */
  readonly omitted?: Value | null;
  /** What a change to it takes. */
  readonly takes?: 'restart' | 'new volume';
  /** For a list. */
  readonly joinedBy?: string;
  /** Whether Proxmox keeps it percent-encoded. */
  readonly isEncoded?: boolean;
}

export interface Store {
  /** What the review calls it. */
  name(slot: string, occupant: Properties): string;
  backingOf(block: Values): Backing;
  /** The attributes of its storage, its size and its path. */
  readonly attributes: { readonly storage: string; readonly size?: string; readonly file?: string };
  readonly movesWhileRunning: boolean;
}

/** A volume to be made on a storage, or else a `file` that exists: a volume's id, or a path on the node. */
export interface Backing {
  readonly file?: string;
  readonly storage?: string;
  readonly sizeGb?: number;
  readonly format?: string;
}

/** The value of an attribute such as `initialization[0].dns[0].domain`. */
export function valueAt(values: Values | undefined, attribute: string): unknown {
  return attribute.split('.').reduce<unknown>((parent, step) => {
    const [, name = step, index] = /^(\w+)\[(\d+)\]$/.exec(step) ?? [];
    const block = parent as Values | undefined;
    return index === undefined ? block?.[name] : blocks(block, name)[Number(index)];
  }, values);
}

/** The blocks that a resource has for a family, by slot, each with its place. */
export function listedIn(values: Values | undefined, family: Family): Map<string, { block: Values; index: number }> {
  const listed = family.list ? blocks(values, family.list) : [{}];
  const entries = listed.map((block, index) => [family.slotOf(block, index), { block, index }] as const);
  return new Map(entries.filter(([slot, { block }]) => family.slots.test(slot) && block.enabled !== false));
}

export function attributesOf({ attributes, list }: Family): readonly string[] {
  return attributes ?? (list ? [list] : []);
}

/** For slots that are numbered by their place. */
export function numbered(prefix: string): Pick<Family, 'slots' | 'slotOf'> {
  return { slots: new RegExp(`^${prefix}\\d+$`), slotOf: (_, index) => `${prefix}${index}` };
}

export function single(slot: string): Pick<Family, 'slots' | 'slotOf'> {
  return { slots: new RegExp(`^${slot}$`), slotOf: () => slot };
}

/** A key of the configuration that has one plain value. */
export function setting(slot: string, attribute: string, option: Omit<Option, 'key'>): Family {
  const options = { [attribute]: { key: slot, ...option } };
  return { ...single(slot), attributes: [attribute], bareKey: slot, options, isHot: () => !option.takes };
}

/** A NIC's addresses, which the provider keeps apart from the NIC. */
export const ADDRESSES: Family['options'] = {
  'initialization[0].ip_config[#].ipv4[0].address': { key: 'ip', unset: '' },
  'initialization[0].ip_config[#].ipv4[0].gateway': { key: 'gw', unset: '' },
  'initialization[0].ip_config[#].ipv6[0].address': { key: 'ip6', unset: '' },
  'initialization[0].ip_config[#].ipv6[0].gateway': { key: 'gw6', unset: '' },
};
