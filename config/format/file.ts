import type * as z from 'zod';
import type { Node, Place } from '../yaml/tree';

/** One of the files that a site may have. */
export interface FileSpec<Settings = unknown> {
  readonly schema: z.ZodType<Settings>;
  /** Where a map may be given as the path of a file. `*` stands for any key. */
  readonly included?: readonly (readonly string[])[];
  /** Copies defaults into the things that inherit them, before the schema checks those things. */
  inherit?(root: Node): Node;
}

/** A file that has passed its schema. */
export interface Parsed<Settings> {
  readonly value: Settings;
  readonly at: Place;
}

/** Something that a site declares under a name. */
export interface Declared {
  readonly name: string;
  readonly at: Place;
}

/** Orders names the same way on every machine, which `localeCompare` does not. */
export function byName(a: { readonly name: string }, b: { readonly name: string }): number {
  return Number(a.name > b.name) - Number(a.name < b.name);
}

/** A section's things with their names and places, sorted by name so that the file's order changes no output. */
export function declared<T extends object>(section: Record<string, T> | undefined, at: Place): (T & Declared)[] {
  return Object.entries(section ?? {})
    .map(([name, value]) => ({ ...value, name, at: at.get(name) }))
    .sort(byName);
}

export function indexByName<T extends { readonly name: string }>(things: readonly T[]): ReadonlyMap<string, T> {
  return new Map(things.map((thing) => [thing.name, thing]));
}

type CamelCase<Key> = Key extends `${infer Head}_${infer Tail}` ? `${Head}${Capitalize<CamelCase<Tail>>}` : Key;
export type CamelKeys<T> = { [Key in keyof T as CamelCase<Key>]: T[Key] };

/** Respells an object's own keys from the file's `memory_mb` to the model's `memoryMb`. */
export function camelKeys<T extends object>(settings: T): CamelKeys<T> {
  const camel = (key: string): string => key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
  return Object.fromEntries(Object.entries(settings).map(([key, value]) => [camel(key), value])) as CamelKeys<T>;
}
