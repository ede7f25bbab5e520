// Compares the state with the live Proxmox cluster, for what Terraform alone would get wrong.
import { CONTAINER, VM } from '../../clients/engine/formats';
import type { State, StateInstance } from '../../clients/engine/state';
import { type GuestConfig, type LiveGuest, type ProxmoxApi, splitList } from '../../clients/proxmox/api';
import type { Guest, Proxmox } from '../../config/proxmox/model';
import { ownerIn, ownerNote } from '../../config/proxmox/spec/guest';
import { SiteformError } from '../../lib/errors';
import { addressName } from '../../lib/terraform-name';

/** A guest of the site or of the state, with whatever holds its VMID on the cluster. */
export interface Sighting {
  readonly name: string;
  readonly address: string;
  readonly declared?: Guest;
  readonly recorded?: StateInstance;
  readonly live: LiveGuest;
  readonly config: GuestConfig;
  /** A guest gets the site's note when it is made, and the site's tag once it is configured. */
  readonly mark: 'tag' | 'note' | 'none';
  /** Whether it is the guest that an interrupted deploy was making, of which the state knows nothing. */
  readonly isOrphan: boolean;
}

function guestAddress({ kind }: Guest, name: string): string {
  return `${kind === 'vm' ? VM : CONTAINER}.${addressName(name)}`;
}

export function isBeingMade({ live }: Pick<Sighting, 'live'>): boolean {
  return live.lock === 'clone' || live.lock === 'create';
}

export async function survey(api: ProxmoxApi, proxmox: Proxmox, state: State | undefined): Promise<Sighting[]> {
  const recorded = new Map<string, StateInstance>(
    state?.resources
      .filter(({ mode, type }) => mode === 'managed' && (type === VM || type === CONTAINER))
      .flatMap(({ type, name, instances }) => instances.map((instance) => [`${type}.${name}`, instance] as const)),
  );
  const declared = proxmox.guests.map((guest) => {
    const addresses = [guest.name, guest.renamedFrom ?? []].flat().map((name) => guestAddress(guest, name));
    return { guest, address: addresses.find((address) => recorded.has(address)) ?? guestAddress(guest, guest.name) };
  });
  const guests = new Map(declared.map(({ guest, address }) => [address, guest]));
  const recordedVmids = new Set([...recorded.values()].map(({ attributes }) => Number(attributes.id)));
  const live = new Map((await api.guests()).map((guest) => [guest.vmid, guest]));

  const sightings = [...new Set([...recorded.keys(), ...guests.keys()])].map(async (address): Promise<Sighting[]> => {
    const [guest, instance] = [guests.get(address), recorded.get(address)];
    const holder = live.get(Number(instance?.attributes.id ?? guest?.vmid));
    if (!holder) return [];
    // Nothing can be learnt of a guest on a node that is down.
    const config = holder.status === 'unknown' || isBeingMade({ live: holder }) ? {} : await api.config(holder);
    const name = guest?.name ?? recordedName(instance) ?? address;
    const mark = markOf(config, proxmox);
    const isLike = liveName(config) === name && (guest?.kind === 'container') === (holder.type === 'lxc');
    const isOrphan = mark !== 'none' && isLike && !recordedVmids.has(holder.vmid);
    return [{ name, address, declared: guest, recorded: instance, live: holder, config, mark, isOrphan }];
  });
  const all = (await Promise.all(sightings)).flat();
  all.forEach(refuseStranger);
  return all;
}

function markOf({ tags, description }: GuestConfig, { cluster: { ownerTag } }: Proxmox): Sighting['mark'] {
  if (splitList(tags).includes(ownerTag)) return 'tag';
  return String(description).includes(ownerNote(ownerTag)) ? 'note' : 'none';
}

function recordedName(instance: StateInstance | undefined): string | undefined {
  const { name, initialization } = (instance?.attributes ?? {}) as {
    name?: string;
    initialization?: { hostname?: string }[];
  };
  return name ?? initialization?.[0]?.hostname;
}

function liveName(config: GuestConfig): string {
  return String(config.name ?? config.hostname ?? '');
}

/** The provider knows a guest by its VMID alone. If ours was deleted and the VMID reused, it would edit or destroy a stranger's. */
function refuseStranger(sighting: Sighting): void {
  const { name, address, recorded, live, mark, config } = sighting;
  if (!recorded || mark !== 'none' || Object.keys(config).length === 0) return;
  if (!ownerIn(recorded.attributes.description) || liveName(config) === recordedName(recorded)) return;
  throw new SiteformError(
    `VMID ${live.vmid} was \`${name}\`, but now holds \`${liveName(config)}\`, which is not this site's.\n` +
      `Forget it with \`state rm ${address}\` in the stack's folder, and give \`${name}\` a free VMID.`,
  );
}
