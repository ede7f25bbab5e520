// Tells a site's guest from a namesake. A clone has its source's tags and note, but a new UUID and new MAC addresses.
// A restored backup keeps all four.
import { blocks, type Values } from '../../../clients/engine/formats';
import { type GuestConfig, type LiveGuest, parseProperties, splitList } from '../../../clients/proxmox/api';
import { ownerIn, vmidIn } from '../../../config/proxmox/spec/guest';
import { spelt } from './slots/edits';

/** Whatever holds a VMID. */
export interface Sighting extends LiveGuest {
  readonly config: GuestConfig;
  /** Why nothing can be learnt of it now. Its configuration is then empty. */
  readonly outOfReach?: string;
}

export interface Traits {
  /** A container has none. */
  readonly uuid?: string;
  readonly macs: readonly string[];
}

/** What is known of the guest that is looked for. */
export interface Likeness extends Traits {
  readonly type: LiveGuest['type'];
  /** Those that it has had, and the one that it is to have. */
  readonly names: readonly string[];
  /** Those of the site: more than one while a state changes hands. */
  readonly ownerTags: readonly string[];
  /** An adopted guest is given no mark. */
  readonly isAdopted: boolean;
}

export function traitsOf(config: GuestConfig): Traits {
  const nics = Object.entries(config).filter(([key]) => /^net\d+$/.test(key));
  const macs = nics.flatMap(([, nic]) => /(\w\w:){5}\w\w(?=,|$)/.exec(withoutAddresses(String(nic)))?.[0] ?? []);
  return { uuid: parseProperties(config.smbios1).uuid, macs: macs.map(spelt) };
}

function withoutAddresses(nic: string): string {
  return nic.replace(/(ip6|gw6)=[^,]*/g, '');
}

/** Of a resource in the state or the stack. */
export function macsIn(values: Values | undefined): string[] {
  const nics = [...blocks(values, 'network_device'), ...blocks(values, 'network_interface')];
  return nics.flatMap(({ mac_address: mac }) => (mac ? spelt(mac) : []));
}

export function nameIn(values: Values | undefined): string | undefined {
  return (values?.name ?? blocks(values, 'initialization')[0]?.hostname) as string | undefined;
}

export function nameOf({ config }: Sighting): string {
  return String(config.name ?? config.hostname ?? '');
}

export function hasTag({ config }: Sighting, ownerTags: readonly string[]): boolean {
  return splitList(config.tags).some((tag) => ownerTags.includes(tag));
}

/** Whether this is the guest that the state has recorded. */
export function isSame(known: Likeness, live: Sighting): boolean {
  if (!couldBe(known, live)) return false;
  const { uuid, macs } = traitsOf(live.config);
  const isNamed = known.names.includes(nameOf(live));
  const isMarked = known.isAdopted || hasTag(live, known.ownerTags) || ownerIn(live.config.description) !== undefined;
  if (known.uuid !== undefined && known.uuid === uuid) return true;
  // Where the UUID is another, a plain deploy has made the guest anew, and has recorded only its MAC addresses.
  if (macs.some((mac) => known.macs.includes(mac))) return known.uuid ? isNamed && isMarked : isNamed || isMarked;
  if (known.uuid !== undefined || known.macs.length > 0) return false;
  return isNamed && (known.isAdopted || (isMarked && (vmidIn(live.config.description) ?? live.vmid) === live.vmid));
}

/**
 * Whether this is the guest that a site declares and its state does not have: one that it adopts, or that it once made.
 * The notes of the first release name no VMID, so they count only while the state is no newer than they are.
 */
export function isMeant(known: Likeness, live: Sighting, trustsOldNotes: boolean): boolean {
  if (!couldBe(known, live) || !known.names.includes(nameOf(live))) return false;
  if (known.isAdopted) return true;
  const { description } = live.config;
  return ownerIn(description) !== undefined && (vmidIn(description) ?? (trustsOldNotes && live.vmid)) === live.vmid;
}

function couldBe({ type, ownerTags }: Likeness, live: Sighting): boolean {
  const owner = ownerIn(live.config.description);
  return live.type === type && !live.template && (owner === undefined || ownerTags.includes(owner));
}

/** What is left of a VM whose restore has failed. Proxmox wipes the configuration before it writes the disks. */
export function isHusk({ type, config, outOfReach }: Sighting): boolean {
  return type === 'qemu' && !outOfReach && Object.keys(config).every((key) => ['memory', 'digest'].includes(key));
}
