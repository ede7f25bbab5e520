// Pairs the guests of the site, of the state and of the cluster.
import { CONTAINER, VM } from '../../../clients/engine/formats';
import type { Block } from '../../../clients/engine/stack';
import { instancesIn, type StateInstance } from '../../../clients/engine/state';
import type { LiveGuest } from '../../../clients/proxmox/api';
import type { Guest, Proxmox } from '../../../config/proxmox/model';
import { ownerIn } from '../../../config/proxmox/spec/guest';
import { addressName } from '../../../lib/terraform-name';
import type { Scene } from '../platform';
import { isMeant, isSame, type Likeness, macsIn, nameIn, type Sighting } from './identity';
import type { Entry, Page } from './page';

/** A guest that the site declares, or the state has, or both. */
export interface Member {
  readonly name: string;
  /** In the stack, if it is declared. */
  readonly address: string;
  readonly type: LiveGuest['type'];
  readonly declared?: Guest;
  readonly resource?: Block;
  readonly recorded?: { readonly address: string; readonly vmid: number; readonly instance: StateInstance };
  readonly entry?: Entry;
  /** The guest itself, or one that is out of reach and may be it. */
  readonly live?: Sighting;
  /** What else holds the VMID that it had, or is to have. */
  readonly stranger?: Sighting;
}

export type Present = Member & { readonly live: Sighting };

export function isPresent(member: Member): member is Present {
  return member.live !== undefined && !member.live.outOfReach;
}

/** Whether the command is to touch it. */
export function isChosen({ name }: Member, { only, rebuild }: Scene): boolean {
  return !only || only.includes(name) || Boolean(rebuild?.includes(name));
}

/** Whether it is away from its node, and that is offline. */
export function isExiled({ declared }: Present, offline: ReadonlySet<string>): boolean {
  return declared !== undefined && offline.has(declared.node);
}

/** Before anything live is known. */
export function membersOf({ state, stack, things }: Scene, { guests }: Proxmox, page: Page | undefined): Member[] {
  const instances = new Map(
    [...instancesIn(state)].filter(([at]) => things.at(at).kind.role === 'machine' && at.startsWith('proxmox_')),
  );
  const member = (address: string, former?: string, declared?: Guest): Member => {
    const at = instances.has(address) ? address : (former ?? address);
    const instance = instances.get(at);
    const recorded = instance && { address: at, vmid: Number(instance.attributes.id), instance };
    const [type, entry] = [address.startsWith(VM) ? 'qemu' : 'lxc', recorded && page?.guests[recorded.vmid]] as const;
    return { name: things.at(address).name, address, type, declared, resource: stack.block(address), recorded, entry };
  };
  const declared = guests.map((guest) => {
    const addressOf = (name: string): string => `${guest.kind === 'vm' ? VM : CONTAINER}.${addressName(name)}`;
    return member(addressOf(guest.name), guest.renamedFrom && addressOf(guest.renamedFrom), guest);
  });
  const kept = new Set(declared.map(({ recorded }) => recorded?.address));
  return [
    ...declared,
    ...[...instances.keys()].filter((address) => !kept.has(address)).map((address) => member(address)),
  ];
}

export interface Evidence {
  readonly sightings: ReadonlyMap<number, Sighting>;
  readonly ownerTag: string;
  readonly trustsOldNotes: boolean;
  /** The names of the guests that the user vouches for. */
  readonly claimed: readonly string[];
}

/** Finds each at its recorded VMID, or else at its declared one, where it may have been restored. */
export function recognize(members: readonly Member[], evidence: Evidence): Member[] {
  const { sightings, ownerTag, trustsOldNotes, claimed } = evidence;
  const found = new Map<Member, Sighting>();
  const free = new Map(sightings);
  const look = (at: 'recorded' | 'declared', fits: (member: Member, live: Sighting) => boolean): void => {
    for (const member of members) {
      const live = free.get(member[at]?.vmid ?? 0);
      if (!live || found.has(member) || !fits(member, live)) continue;
      found.set(member, live);
      free.delete(live.vmid);
    }
  };
  const isIt = (member: Member, live: Sighting): boolean => {
    const known = likenessOf(member, ownerTag);
    return member.recorded ? isSame(known, live) : isMeant(known, live, trustsOldNotes);
  };
  const isClaimed = ({ name, type }: Member, live: Sighting): boolean =>
    claimed.includes(name) && live.type === type && !live.template && !live.outOfReach;
  const mayBeIt = (_: Member, { outOfReach }: Sighting): boolean => outOfReach !== undefined;
  look('recorded', isIt);
  look('declared', (member, live) => isIt(member, live) || isClaimed(member, live));
  look('recorded', mayBeIt);
  look('declared', mayBeIt);

  return members.map((member) => {
    const [live, { declared, recorded }] = [found.get(member), member];
    const stranger = free.get(declared?.vmid ?? 0) ?? (live ? undefined : free.get(recorded?.vmid ?? 0));
    return { ...member, live, stranger };
  });
}

function likenessOf({ type, declared, resource, recorded, entry }: Member, ownerTag: string): Likeness {
  const attributes = recorded?.instance.attributes;
  const formerTag = ownerIn(attributes?.description);
  const names = [nameIn(attributes), nameIn(resource), declared?.renamedFrom];
  return {
    type,
    uuid: entry?.uuid,
    macs: [...(entry?.macs ?? []), ...macsIn(attributes), ...macsIn(resource)],
    names: names.filter((name) => name !== undefined),
    ownerTags: [ownerTag, formerTag ?? ownerTag],
    isAdopted: declared ? declared.adopt !== undefined : formerTag === undefined,
  };
}
