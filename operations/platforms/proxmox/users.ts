import { addressOf } from '../../../clients/engine/state';
import type { GuestConfig } from '../../../clients/proxmox/api';
import { allOf } from '../../../lib/wording';
import { type Change, deletes } from '../../review/changes';
import type { Objection } from '../../review/objection';
import { nameOf, type Sighting } from './identity';
import type { Muster } from './muster';
import { sight } from './observe';

interface Use {
  /** @default - all */
  isOn?(node: string): boolean;
  /** Of one value in a guest's configuration. */
  isIn(key: string, value: string): boolean;
}

/** Every guest that stays and has this use, the site's or not, and those that cannot be asked. */
export async function usersOf(
  { isOn = () => true, isIn }: Use,
  changes: readonly Change[],
  { api, offline, scene }: Muster,
): Promise<Sighting[]> {
  const removed = new Set(changes.filter(deletes).map(({ address }) => address));
  const leaving = scene.state.resources
    .filter((each) => removed.has(addressOf(each)) || removed.has(scene.stack.addressNow(addressOf(each))))
    .flatMap(({ instances }) => instances.map(({ attributes }) => attributes))
    .flatMap((attributes) => ('started' in attributes ? Number(attributes.id) : []));
  const staying = (await api.guests()).filter(({ vmid, node }) => isOn(node) && !leaving.includes(vmid));
  const uses = (config: GuestConfig): boolean =>
    Object.entries(config).some(([key, value]) => isIn(key, String(value)));
  return (await Promise.all(staying.map((guest) => sight(api, guest, offline)))).filter(
    ({ config, outOfReach }) => outOfReach ?? uses(config),
  );
}

export function namesOf(users: readonly Sighting[]): string {
  return allOf(users.map((user) => nameOf(user) || `VMID ${user.vmid}`));
}

/** Proxmox removes a storage or a bridge without asking who uses it. */
export async function objectionsToRemoving(
  { name, kind, cause }: Change,
  use: Use,
  changes: readonly Change[],
  at: Muster,
): Promise<Objection[]> {
  const users = await usersOf(use, changes, at);
  if (users.length === 0) return [];
  const doubt = users.find(({ outOfReach }) => outOfReach)?.outOfReach;
  return [
    {
      reason: 'in-use',
      name,
      message: `the ${kind} \`${name}\` would be taken from ${namesOf(users)}${doubt ? `, for all that is known. ${doubt}` : ''}`,
      help: 'move them off it first, in a deploy of its own; or keep it in the site without `create`, which leaves it in place',
      cause,
    },
  ];
}
