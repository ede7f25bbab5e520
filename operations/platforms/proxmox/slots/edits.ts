// The calls that bring one slot from what it holds to what the stack wants of it.
import type { Values } from '../../../../clients/engine/formats';
import {
  type GuestConfig,
  isOn,
  type Params,
  parseProperties,
  parseSizeGb,
  type Properties,
} from '../../../../clients/proxmox/api';
import { volumeSize } from '../../../../config/proxmox/spec/container';
import { slotNumber } from '../../../../config/proxmox/spec/guest';
import type { Difference } from '../../../review/differences';
import type { Store as Held } from '../../../review/kind';
import { type Backing, type Family, type Option, type Store, type Value, valueAt } from './family';

/** One call. */
export interface Edit {
  readonly slot: string;
  readonly action: 'set' | 'remove' | 'move' | 'resize' | 'migrate';
  readonly params: Params;
  readonly differences: readonly Difference[];
  /** Proxmox's keys that it changes. */
  readonly keys: readonly string[];
  /** A `restart` can be left pending. For a `stop`, Proxmox refuses while the guest runs. */
  readonly takes?: 'next start' | 'restart' | 'stop';
  /** What it takes out of the slot. */
  readonly loss?: Held;
  /** The size that was asked for, if that is less than it has. Proxmox refuses that. */
  readonly shrinksTo?: number;
  /** What is true of the slot, and keeps the call from being made. */
  readonly obstacle?: { readonly fact: string; readonly help: string };
}

/** A slot of a live guest. */
export interface Slot {
  readonly name: string;
  readonly family: Family;
  readonly config: GuestConfig;
}

/** A slot with what the stack says of it. */
export interface Wanted extends Slot {
  readonly resource: Values;
  readonly block: Values;
  readonly index: number;
  isIgnored(attribute: string): boolean;
}

interface Setting extends Option {
  readonly path: string;
  readonly value: Value;
}

export function occupantOf({ name, family, config }: Slot): Properties | undefined {
  if (config[name] === undefined) return undefined;
  const occupant = parseProperties(config[name], family.bareKey);
  return family.read?.(occupant) ?? occupant;
}

export function heldIn(slot: Slot): Held | undefined {
  const { store } = slot.family;
  const occupant = occupantOf(slot);
  const sizeGb = store?.attributes.size ? Math.floor(parseSizeGb(occupant?.size) ?? 0) || undefined : undefined;
  return occupant && store && { name: store.name(slot.name, occupant), sizeGb };
}

export function addition(slot: Wanted): Edit[] {
  const { name, family, config } = slot;
  const settings = settingsOf(slot, { isNew: true }).filter((each) => differs(each, {}));
  const { store } = family;
  const backing = store?.backingOf(slot.block);
  if (!backing && settings.length === 0) return [];

  // Proxmox knows the size of an EFI disk and of a TPM, whatever is asked for.
  const volume = backing && {
    file: backing.file ?? `${backing.storage}:${backing.sizeGb ?? 1}`,
    format: backing.format,
  };
  const text = print({ ...volume, ...written(settings), ...(family.isDrive && { media: 'cdrom' }) }, family);
  const whole = family.identity && !family.isDrive && { path: pathOf(`${family.list}[#]`, slot), after: text };
  const sized =
    store?.attributes.size && backing?.sizeGb && change(store.attributes.size, slot, undefined, backing.sizeGb);
  const summary = sized || whole;
  return [
    {
      slot: name,
      action: 'set',
      params: { [name]: text },
      differences: summary ? [summary] : settings.map((each) => differenceOf(each, {})),
      keys: [],
      takes: family.isHot?.('add', name, config) ? undefined : family.mayWait ? 'next start' : 'restart',
    },
  ];
}

/** A volume that is taken out of its slot stays with the guest as unused. */
export function removal(slot: Slot): Edit {
  const { name, family, config } = slot;
  const [place, loss] = [{ name, index: slotNumber(name) }, heldIn(slot)];
  const size = family.store?.attributes.size;
  const whole = { path: pathOf(`${family.attributes?.[0] ?? family.list}[#]`, place), before: String(config[name]) };
  return {
    slot: name,
    action: 'remove',
    params: family.isDrive ? { [name]: 'none,media=cdrom' } : { delete: name },
    differences: [size && loss?.sizeGb ? change(size, place, loss.sizeGb, undefined) : whole],
    keys: [],
    takes: family.isHot?.('remove', name, config) ? undefined : 'restart',
    loss,
  };
}

/** In the order in which they are made. After each, the rest are worked out anew. */
export function alterations(slot: Wanted, occupant: Properties): Edit[] {
  const { name, family, config } = slot;
  const settings = settingsOf(slot, { isNew: false }).filter((each) => differs(each, occupant));
  const differences = settings.map((each) => differenceOf(each, occupant));
  const { store } = family;
  const backing = store?.backingOf(slot.block) ?? {};

  const isOtherFile = backing.file ? backing.file !== occupant.file : store && occupant.file?.startsWith('/');
  if (store && (isOtherFile || settings.some(({ takes }) => takes === 'new volume'))) {
    const file = change(store.attributes.file ?? '', slot, occupant.file, backing.file ?? backing.storage);
    const replacing = { differences: isOtherFile ? [file] : differences, keys: ['file'], loss: heldIn(slot) };
    return addition(slot).map((edit) => ({ ...edit, ...replacing, takes: 'restart' }));
  }
  const ofVolume =
    store && !backing.file ? [...move(slot, store, backing, occupant), ...resize(slot, store, backing)] : [];
  if (settings.length === 0) return ofVolume;

  // Proxmox works a medium's size out itself.
  const text = print({ ...occupant, ...(family.isDrive && { size: undefined }), ...written(settings) }, family);
  const isHot = family.isHot?.('change', name, config) && !settings.some(({ takes }) => takes);
  const params = text ? { [name]: text } : { delete: name };
  const keys = settings.map(({ key }) => key);
  const takes = isHot ? undefined : family.mayWait ? 'next start' : 'restart';
  return [...ofVolume, { slot: name, action: 'set', params, differences, keys, takes }];
}

function move(slot: Wanted, store: Store, { storage, format }: Backing, { file = '' }: Properties): Edit[] {
  const [now] = file.split(':');
  if (now === storage || slot.isIgnored(store.attributes.storage.replace('#', `${slot.index}`))) return [];
  const differences = [change(store.attributes.storage, slot, now, storage)];
  const takes = store.movesWhileRunning ? undefined : 'stop';
  return [
    { slot: slot.name, action: 'move', params: { storage, format, delete: true }, differences, keys: ['file'], takes },
  ];
}

function resize(slot: Wanted, { attributes: { size } }: Store, { sizeGb: wanted }: Backing): Edit[] {
  const now = heldIn(slot)?.sizeGb;
  if (!size || !wanted || !now || wanted === now || slot.isIgnored(size.replace('#', `${slot.index}`))) return [];
  const params = { disk: slot.name, size: volumeSize(wanted) };
  const [differences, shrinksTo] = [[change(size, slot, now, wanted)], wanted < now ? wanted : undefined];
  return [{ slot: slot.name, action: 'resize', params, differences, keys: ['size'], shrinksTo }];
}

/** What the stack has a say in. An expression's value is not known here, so it counts only when the guest is made. */
function settingsOf(slot: Wanted, { isNew }: { isNew: boolean }): Setting[] {
  return Object.entries(slot.family.options).flatMap(([template, option]) => {
    const attribute = template.replace('#', `${slot.index}`);
    const given = valueAt(slot.resource, attribute) ?? (option.omitted === undefined ? option.unset : option.omitted);
    const value = (Array.isArray(given) ? given.join(option.joinedBy) : given) as Value | null;
    if (value === null || String(value).includes('${') || (!isNew && slot.isIgnored(attribute))) return [];
    return { ...option, path: pathOf(template, slot), value };
  });
}

function current({ key, unset, isEncoded }: Option, occupant: Properties): Value {
  const text = occupant[key];
  if (typeof unset === 'boolean') return isOn(text, unset);
  if (text === undefined) return unset;
  return typeof unset === 'number' ? Number(text) : isEncoded ? decodeURIComponent(text).trim() : text;
}

function differs(setting: Setting, occupant: Properties): boolean {
  return spelt(current(setting, occupant)) !== spelt(setting.value);
}

/** The one spelling of a value. */
export function spelt(value: unknown): string {
  const text = String(value);
  return /^(\w\w:){5}\w\w$/.test(text) ? text.toUpperCase() : text;
}

function written(settings: readonly Setting[]): Properties {
  const textOf = ({ value, unset, isEncoded }: Setting): string | undefined => {
    if (!value && !unset) return undefined;
    if (isEncoded) return encodeURIComponent(value);
    return String(typeof value === 'boolean' ? Number(value) : value);
  };
  return Object.fromEntries(settings.map((setting) => [setting.key, textOf(setting)]));
}

function print(properties: Properties, { bareKey = '' }: Family): string {
  const { [bareKey]: bare, ...keyed } = properties;
  const pairs = Object.entries(keyed).flatMap(([key, value]) => (value === undefined ? [] : `${key}=${value}`));
  return [bare ?? [], pairs].flat().join(',');
}

type Place = Pick<Wanted, 'name' | 'index'>;

/** As the review spells the paths of a plan. */
function pathOf(template: string, { name, index }: Place): string {
  const place = /^(disk|hostpci)\[/.test(template) && name !== 'rootfs' ? name : `${index}`;
  return template.replace('#', place).replace(/\[(\w+)\]/g, '.$1');
}

function change(template: string, place: Place, before: Value | undefined, after: Value | undefined): Difference {
  return { path: pathOf(template, place), before: shown(before), after: shown(after) };
}

function differenceOf(setting: Setting, occupant: Properties): Difference {
  return { path: setting.path, before: shown(current(setting, occupant)), after: shown(setting.value) };
}

function shown(value: Value | undefined): string | undefined {
  return value ? String(value) : undefined;
}
