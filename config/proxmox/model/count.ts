// `count` and `enabled`: from the entries of a file to the guests that they stand for.
import { bytesPlus, countedUp } from '../../../lib/addresses';
import { mapRecord } from '../../../lib/records';
import type { Declared } from '../../format/file';
import type { ContainerSettings } from '../schema/container';
import type { VmSettings } from '../schema/vm';
import { isStatic, type NicOptions } from '../spec/guest';

/** The settings of one guest. Those of one entry share its place. */
export type One<Settings> = Omit<Settings, 'node' | 'count'> & Declared & { readonly node: string };

/** Each depends on its own number alone, so another count changes only the last ones. */
export function guestsOf<Entry extends (VmSettings | ContainerSettings) & Declared>({
  count,
  node,
  ...entry
}: Entry): One<Entry>[] {
  const nodes = [node].flat();
  const { name, renamed_from: former } = entry;
  return Array.from({ length: count ?? 1 }, (_, index) => ({
    ...entry,
    node: nodes[index % nodes.length],
    ...(count !== undefined && {
      ...addressesOf(entry, index),
      name: `${name}-${index + 1}`,
      vmid: entry.vmid + index,
      nics: entry.nics && mapRecord(entry.nics, (nic) => ({ ...nic, ...addressesOf(nic, index) })),
      // A guest that is given a count goes on as the first.
      renamed_from: former === name ? (index === 0 ? name : undefined) : former && `${former}-${index + 1}`,
    }),
  })) as One<Entry>[];
}

type Addresses = Pick<NicOptions, 'ip' | 'ipv6' | 'mac'>;

function addressesOf({ ip, ipv6, mac }: Addresses, offset: number): Addresses {
  const bytes = mac && bytesPlus([...Buffer.from(mac.replaceAll(':', ''), 'hex')], offset);
  return {
    ...(isStatic(ip) && { ip: countedUp(ip, offset) }),
    ...(isStatic(ipv6) && { ipv6: countedUp(ipv6, offset) }),
    ...(bytes && { mac: bytes.map((byte) => byte.toString(16).padStart(2, '0').toUpperCase()).join(':') }),
  };
}
