// All that the review and a deploy know of one Terraform resource type.
import type { Plan, ResourceChange, Values } from '../../clients/engine/formats';
import type { Declared } from '../../config/format/file';
import type { Site } from '../../config/model';
import type { Difference } from './differences';

export interface Kind {
  readonly type: string;
  /** What its names begin with, such as `_template-`, where it shares its type with another kind. */
  readonly prefix?: string;
  /** What users call it. It is for display alone. */
  readonly label: string;
  /** @default - a thing that is made, changed and destroyed, and is no machine */
  readonly role?: 'machine' | 'step' | 'bookkeeping';
  /** Whether it must be changed before any machine is destroyed. @default false */
  readonly precedesRemovals?: boolean;
  /** Where the site declares things of this kind, each under the name in its address. */
  declaredIn(site: Site): Iterable<Part>;
  /** The data that is lost with it. */
  holds(values: Values): readonly Store[];
  /** Whether its platform would refuse to delete it. */
  isProtected(values: Values): boolean;
  /** What an update does to a running machine. A plan does not say, so this follows the provider's code. */
  interruptionBy(update: Update): Interruption | undefined;
  /** The site's keys for its attributes. @default - an attribute has its key's name */
  keysFor?(attribute: string, declared: Declared | undefined): readonly string[];
  /** A few words on a new one. */
  outline?(values: Values): string;
  /** Where it sits. A new thing in a destroyed one's seat is likely that thing under another name. */
  seat?(values: Values): Seat | undefined;
  /** What would come of replacing it, if no flag may allow that. */
  neverReplace?(name: string): string;
  /** The steps that a change to it runs. */
  runs?(resource: ResourceChange, plan: Plan): readonly Run[];
}

/** By type, and after a dot any prefix. */
export type Kinds = ReadonlyMap<string, Kind>;

export interface Part extends Declared {
  /** The machine that it is, or belongs to. */
  readonly machine?: string;
  /** The machines that it works for, although they do not need it. */
  readonly serves?: readonly Declared[];
}

/** A disk, a volume or a set of keys. */
export interface Store {
  readonly name: string;
  readonly sizeGb?: number;
}

export interface Update {
  readonly before: Values;
  readonly after: Values;
  readonly differences: readonly Difference[];
}

/** `reset` cuts the power, where `restart` shuts down first. */
export type Interruption = 'restart' | 'reset' | 'stop';

export interface Seat {
  /** Such as `VMID 101`. */
  readonly id: string;
  /** Whether making the new one before the old one is gone would lose data. */
  readonly isExclusive: boolean;
}

export interface Run {
  readonly step: string;
  readonly note?: string;
}

/** For a kind that holds no data, has no protection, and interrupts nothing. */
export const HARMLESS = {
  holds: () => [],
  isProtected: () => false,
  interruptionBy: () => undefined,
} satisfies Partial<Kind>;

/** For a kind of which each machine may have one, under the machine's name. */
export function eachMachine({ machines }: Site): Part[] {
  return [...machines.values()].map((machine) => ({ ...machine, machine: machine.name }));
}

/** Whether one of these attributes differs, or something in it. Each is a regular expression. */
export function touches(differences: readonly Difference[], attributes: readonly string[]): boolean {
  const pattern = new RegExp(`^(${attributes.join('|')})(\\.|$)`);
  return differences.some(({ path }) => pattern.test(path));
}

/** Each pattern with the keys that may stand behind it, the likeliest first. `$1` is the pattern's group. */
export type KeyTable = readonly (readonly [RegExp, ...string[]])[];

export function keysIn(table: KeyTable, attribute: string): string[] {
  const [pattern = /.*/, ...keys] = table.find(([pattern]) => pattern.test(attribute)) ?? [];
  return keys.map((key) => attribute.replace(pattern, key));
}
