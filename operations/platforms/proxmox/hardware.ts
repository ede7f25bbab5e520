// What `up` itself edits on one guest, and how the state and the ledger follow.
import { blocks, type Values } from '../../../clients/engine/formats';
import type { Stack } from '../../../clients/engine/stack';
import type { Proxmox } from '../../../config/proxmox/model';
import { isLeftAlone } from '../../../config/proxmox/spec/adoption';
import { DRIVERS_SLOT } from '../../../config/proxmox/spec/vm';
import { driversOf } from './drivers';
import { hasTag, traitsOf } from './identity';
import type { Entry } from './page';
import type { Present } from './roster';
import { compare, type Comparison, type Tenure } from './slots/compare';
import { containerFamilies, mounts, rootDisk } from './slots/container';
import { spelt } from './slots/edits';
import { attributesOf, type Family, listedIn, valueAt } from './slots/family';
import { disks, FIRST_BOOT, OTHER_DEVICES, READ_IF_RECORDED, VM_FAMILIES } from './slots/vm';

export interface Hardware extends Comparison {
  /** The attributes that the provider must leave alone. */
  readonly attributes: readonly string[];
  /** Whether a clone was made, and was never given the site's settings. */
  readonly isIncomplete: boolean;
}

/** What a stack ignores only because the provider would do harm by it. */
const GUARDED = { qemu: /^efi_disk\[0\]\.pre_enrolled_keys$/, lxc: /^(mount_point|disk\[0\]\.(size|datastore_id)$)/ };

export function familiesOf({ type }: Pick<Present, 'type'>, isRoot = false): readonly Family[] {
  return type === 'qemu' ? VM_FAMILIES : containerFamilies(isRoot);
}

export function hardwareOf(member: Present, stack: Stack, { cluster }: Proxmox): Hardware {
  const { declared, resource = {}, live, entry } = member;
  const ignored = stack.ignoredIn(member.address);
  const isIgnored = (attribute: string): boolean =>
    ignored === 'all' || ignored.some((each) => attribute === each || /^[.[]/.test(rest(attribute, each)));
  // The stack always keeps the provider from these two, which it could change only by harm.
  const byPart = new Map([
    [mounts, 'mounts'],
    [rootDisk, 'disks'],
  ] as const);
  const isOurs = (family: Family): boolean => {
    const [part, [attribute = '']] = [byPart.get(family), attributesOf(family)];
    if (part) return !isLeftAlone(declared ?? {}, part);
    return !isIgnored(attribute) && (!family.follows || valueAt(resource, attribute) !== undefined);
  };
  const families = declared ? familiesOf(member, cluster.auth === 'root').filter(isOurs) : [];
  const drivers = driversOf(declared);
  const cdrom = [...blocks(resource, 'cdrom'), ...(drivers ? [{ interface: DRIVERS_SLOT, file_id: drivers }] : [])];
  const subject = { vmid: live.vmid, config: live.config, resource: { ...resource, cdrom }, tenure: tenureOf(member) };
  const comparison = compare({
    ...subject,
    families,
    isIgnored: (each) => !GUARDED[live.type].test(each) && isIgnored(each),
  });

  const isClone = declared?.kind === 'vm' && ['template', 'built'].includes(declared.boot.kind);
  const isIncomplete = isClone && !entry?.slots && !hasTag(live, [cluster.ownerTag]);
  const needsFirstBoot = isIncomplete && live.status !== 'running';
  const firstBoot = compare({ ...subject, families: needsFirstBoot ? FIRST_BOOT : [], isIgnored: () => false });
  const others = Object.entries(live.type === 'qemu' ? OTHER_DEVICES : {}).filter(([name]) => !resource[name]);
  const otherSlots = Object.keys(live.config).filter((key) => others.some(([, slots]) => slots.test(key)));
  return {
    ...comparison,
    edits: [...comparison.edits, ...firstBoot.edits],
    foreign: [...comparison.foreign, ...otherSlots],
    attributes: [...new Set([...families.flatMap(attributesOf), ...others.map(([name]) => name)])],
    isIncomplete,
  };
}

function rest(text: string, prefix: string): string {
  return text.startsWith(prefix) ? text.slice(prefix.length) : '';
}

/** By the ledger, and by the state for what a plain deploy has done. With neither, what is declared is the site's. */
function tenureOf(member: Present): Tenure {
  const { recorded, entry, resource } = member;
  const tenure = new Map(Object.entries(entry?.slots ?? {}).map(([slot, identity]) => [slot, [identity]]));
  for (const family of familiesOf(member)) {
    for (const [slot, { block }] of listedIn(recorded ? recorded.instance.attributes : resource, family)) {
      const identity = recorded && family.identity?.of(block);
      if (entry?.foreign?.includes(slot) || Object.keys(block).length === 0) continue;
      tenure.set(slot, [...(tenure.get(slot) ?? []), ...(identity ? [spelt(identity)] : [])]);
    }
  }
  return tenure;
}

export function entryOf({ live, declared, entry }: Present, { own, foreign, isIncomplete }: Hardware): Entry {
  const wasPlaced = (live.type === 'lxc' && (entry?.wasPlaced || live.node === declared?.node)) || undefined;
  return { ...traitsOf(live.config), wasPlaced, ...(!isIncomplete && { slots: own, foreign }) };
}

/** Has the state list the devices that a VM has, in the stack's order. The next refresh reads their settings. */
export function align(
  attributes: Record<string, unknown>,
  member: Present,
  { own, attributes: edited }: Hardware,
): void {
  const { type, resource, live } = member;
  if (type === 'lxc') {
    // The provider goes on listing a container's last mount point when that is gone.
    if (!Object.keys(live.config).some((key) => mounts.slots.test(key))) attributes.mount_point = [];
    return;
  }
  const inPlace = (values: Values | undefined, family: Family): Map<string, Values> =>
    new Map([...listedIn(values, family)].flatMap(([slot, { block }]) => (slot in live.config ? [[slot, block]] : [])));

  const [recorded, declared] = [inPlace(attributes, disks), inPlace(resource, disks)];
  const slots = edited.includes('disk')
    ? [...new Set([...declared.keys(), ...recorded.keys()])].filter((slot) => slot in own)
    : [...recorded.keys()];
  attributes.disk = slots.map((slot) => recorded.get(slot) ?? { interface: slot });

  for (const family of READ_IF_RECORDED.filter(({ list = '' }) => edited.includes(list))) {
    const { list = '' } = family;
    const isRecorded = inPlace(attributes, family).size > 0;
    const stubs = [...inPlace(resource, family).values()];
    if (!isRecorded && stubs.length + blocks(attributes, list).length > 0) attributes[list] = structuredClone(stubs);
  }
}
