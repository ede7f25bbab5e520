import { parseProperties, type Properties } from '../../clients/proxmox/properties';
import type { GuestConfig, LiveGuest } from '../../clients/proxmox/types';
import { type Part, PARTS } from '../../config/proxmox/spec/adoption';
import { bySlot, gapIn } from '../../config/proxmox/spec/guest';
import { isPlain, mapRecord } from '../../lib/records';

/** Part of a site file. `undefined` is left out. */
export type Settings = Record<string, unknown>;

/** What Proxmox keeps for itself. */
const BOOKKEEPING = ['digest', 'lock', 'meta', 'parent', 'vmgenid', 'template', 'bootdisk'];

/** One guest on its way into a site: what has been read of its configuration, and what could not be. */
export class Draft {
  readonly section: 'vms' | 'containers';
  readonly notes: string[] = [];
  private readonly own: Settings = {};
  private readonly ignored = new Set<Part>();
  private readonly unread: Set<string>;
  private isReadOnly = false;

  constructor(
    /** Its name in the site. */
    readonly name: string,
    readonly guest: LiveGuest,
    readonly config: GuestConfig,
  ) {
    this.section = guest.type === 'qemu' ? 'vms' : 'containers';
    this.unread = new Set(Object.keys(config).filter((key) => !BOOKKEEPING.includes(key)));
  }

  /** An option's value, which from now on counts as dealt with. */
  take(key: string): string | undefined {
    this.unread.delete(key);
    return this.config[key] === undefined ? undefined : String(this.config[key]);
  }

  /** The devices whose slots match, in order. */
  takeSlots(slot: RegExp, defaultKey?: string): [string, Properties][] {
    const keys = bySlot(this.config).filter(([key]) => slot.test(key));
    return keys.map(([key]) => [key, parseProperties(this.take(key), defaultKey)]);
  }

  set(settings: Settings): void {
    Object.assign(this.own, settings);
  }

  has(key: string): boolean {
    return this.own[key] !== undefined;
  }

  /** Leaves a part as it is on the guest. */
  ignore(part: Part, reason: string): void {
    if (!this.ignored.has(part)) this.notes.push(`\`${part}\` is left as it is: ${reason}`);
    this.ignored.add(part);
  }

  ignores(part: Part): boolean {
    return this.ignored.has(part);
  }

  /** Leaves a part alone if the provider, rewriting one of its devices, would drop some of that device's options. */
  ignoreIfAny(part: Part, slot: string, options: Properties): void {
    const names = Object.keys(options);
    if (names.length > 0) this.ignore(part, `${slot} has ${names.join(', ')}, which an edit would lose`);
  }

  /** Lists options of a device that the format has no key for, and that survive edits. */
  keep(slot: string, options: Properties): void {
    const names = Object.keys(options).filter((name) => options[name] !== undefined);
    for (const name of names) this.unread.add(`${slot}.${name}`);
  }

  makeReadOnly(reason: string): void {
    this.notes.push(`read-only: ${reason}`);
    this.isReadOnly = true;
  }

  /** The provider goes by position, and so would edit the wrong one. Without a `part` to leave, nothing is changed. */
  mindGap(slots: readonly (readonly [string, unknown])[], part?: Part): void {
    const gap = gapIn(slots);
    if (!gap) return;
    const reason = `it has ${gap.slot} but no ${gap.free}`;
    if (part) this.ignore(part, reason);
    else this.makeReadOnly(reason);
  }

  /** With what the format has no key for. Only names are given, since a value may be a secret. */
  get allNotes(): string[] {
    const kept = [...this.unread].sort().join(', ');
    return kept ? [...this.notes, `kept on the guest, with no key here: ${kept}`] : this.notes;
  }

  /** Every setting spelt out, less those of the ignored parts. */
  get settings(): Settings {
    const { name = '', hostname = name } = this.config;
    const adopt = compact({
      read_only: this.isReadOnly || undefined,
      ignore: this.ignored.size > 0 ? [...this.ignored].sort() : undefined,
      name: String(hostname) === this.name ? undefined : String(hostname),
    });
    const blank = (keys: readonly string[]): Settings => Object.fromEntries(keys.map((key) => [key, undefined]));
    const { node, vmid } = this.guest;
    const settings: Settings = { node, vmid, adopt: Object.keys(adopt).length > 0 ? adopt : true, ...this.own };
    if (this.ignores('addresses') && settings.nics) {
      settings.nics = mapRecord(settings.nics as Record<string, Settings>, (nic) => ({
        ...nic,
        ...blank(PARTS.addresses),
      }));
    }
    if (this.ignores('nics')) settings.network = false;
    return compact({ ...settings, ...blank([...this.ignored].flatMap((part) => PARTS[part])) });
  }
}

/** A copy without `undefined`, at any depth. */
export function compact<T>(value: T): T {
  if (Array.isArray(value)) return value.map(compact) as T;
  if (!isPlain(value)) return value;
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return Object.fromEntries(entries.map(([key, item]) => [key, compact(item)])) as T;
}

export function toNumber(text: string | number | undefined): number | undefined {
  return text === undefined ? undefined : Number(text);
}

export function unlessEmpty<T extends object>(things: T): T | undefined {
  return Object.keys(things).length > 0 ? things : undefined;
}

/** A section of a guest, such as `disks`, from its slots. */
export function slotted(slots: readonly (readonly [string, unknown])[]): Settings | undefined {
  return unlessEmpty(Object.fromEntries(slots));
}
