import { instancesIn } from '../../../clients/engine/state';
import type { Scene } from '../platform';
import { downNode } from './observe';
import type { Member } from './roster';

/** The guests that are out of reach or would be made on a node that is, and the files there. */
export function heldBy(
  members: readonly Member[],
  offline: ReadonlySet<string>,
  { stack, state }: Scene,
): Map<string, string> {
  const held = new Map<string, string>();
  const guests = new Set(members.flatMap(({ address, recorded }) => [address, recorded?.address]));
  const others = [
    ...stack.addresses.map((address) => [address, stack.block(address)] as const),
    ...[...instancesIn(state)].map(([address, { attributes }]) => [address, attributes] as const),
  ];
  for (const [address, values] of others) {
    const node = String(values?.node_name);
    if (!guests.has(address) && offline.has(node)) held.set(address, downNode(node));
  }
  for (const { address, declared, live } of members) {
    const reason = live ? live.outOfReach : declared && offline.has(declared.node) && downNode(declared.node);
    if (reason) held.set(address, reason);
  }
  return held;
}
