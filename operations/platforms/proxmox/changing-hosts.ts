// What the state must be told when a site has more standalone hosts than it had, or fewer.
import { addressOf } from '../../../clients/engine/state';
import type { Proxmox } from '../../../config/proxmox/model';
import type { Scene } from '../platform';
import { forgetting, type Repair } from '../repair';
import { aliasIn, aliasOf, isOfProxmox, type Link, ownersIn } from './link';

/** For a host that the user has given up. */
export function abandoning({ state }: Scene, whole: Proxmox): Repair[] {
  return [...ownersIn(state, whole)].flatMap(([resource, owner]) =>
    owner ? [] : forgetting(addressOf(resource), `${addressOf(resource)} is forgotten, as its host has left the site.`),
  );
}

/** Gives a connection's resources the provider and the names that they have now. */
export function following({ proxmox, scene: { stack, state: own } }: Link): Repair {
  const alias = aliasOf(proxmox);
  const recorded = new Set(own.resources.map(addressOf));
  const isInPlace = (address: string): boolean =>
    stack.block(address) !== undefined && stack.block(address)?.provider === (alias && `proxmox.${alias}`);
  return {
    apply(state) {
      const taken = new Set([...recorded].filter(isInPlace));
      for (const resource of state.resources.filter((each) => isOfProxmox(each) && recorded.has(addressOf(each)))) {
        const { type, name, instances } = resource;
        const stem = name.replace(new RegExp(`_${aliasIn(resource)}$`), '');
        resource.provider = resource.provider.replace(/\].*/, alias ? `].${alias}` : ']');
        // The others are named after their node or their guest.
        const isOfHost = !['node_name', 'vm_id'].some((key) => key in (instances[0]?.attributes ?? {}));
        const now = addressOf({ type, name: stem + proxmox.cluster.suffix });
        if (!isOfHost || isInPlace(addressOf(resource)) || !isInPlace(now)) continue;
        // Hosts that have joined a cluster now share what each had for itself.
        if (taken.has(now)) state.resources = state.resources.filter((each) => each !== resource);
        else resource.name = stem + proxmox.cluster.suffix;
        taken.add(now);
      }
    },
  };
}
