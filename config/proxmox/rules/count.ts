import { contains, countedUp, isHostIn, prefixLength, withoutPrefix } from '../../../lib/addresses';
import { groupBy } from '../../../lib/records';
import { nicPlace } from '../model';
import { bySlot, isStatic, LAST_VMID } from '../spec/guest';
import type { ProxmoxRule } from './rule';

export const badCount: ProxmoxRule = {
  name: 'bad-count',
  severity: 'error',
  why: 'The guests of a `count` take the VMIDs and addresses that follow the first, and a list of nodes in turn. One guest has one node.',
  *check({ guests }) {
    for (const together of groupBy(guests, ({ at }) => at.path.join()).values()) {
      const [first, last] = [together[0], together.at(-1)];
      if (!first || !last) continue;
      const { at } = first;
      if (!at.has('count') && at.get('node').items.length > 1 && at.hasOwn('node')) {
        const message = `\`${first.name}\` is one guest, on several nodes`;
        yield { at: at.get('node'), message, help: 'name one node, or give it a `count`', missing: 'count' };
      }
      if (last.vmid > LAST_VMID) {
        yield {
          at: at.get('vmid'),
          message: `\`${last.name}\` would have no valid VMID`,
          help: 'begin with a lower one',
        };
      }
      for (const [slot, nic] of first === last ? [] : bySlot(first.nics)) {
        for (const key of ['ip', 'ipv6'] as const) {
          const cidr = nic[key];
          // A single address is routed, and has no subnet to leave.
          if (!isStatic(cidr) || prefixLength(cidr) === (key === 'ip' ? 32 : 128)) continue;
          const end = withoutPrefix(countedUp(cidr, together.length - 1));
          if ((key === 'ip' ? isHostIn : contains)(cidr, end)) continue;
          const message = `\`${last.name}\` would have ${end}, which is past the end of the subnet`;
          yield { at: nicPlace(first, slot, key), message, help: 'begin with a lower address' };
        }
      }
    }
  },
};
