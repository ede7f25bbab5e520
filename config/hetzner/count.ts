import { nthIn } from '../../lib/addresses';
import { ipv4Cidr } from '../format/values';
import { child, inherit, mapIn } from '../yaml/inherit';
import type { Entry, Node } from '../yaml/tree';
import { gatewayOf, MOST_SERVERS } from './catalog';

function textIn(map: Node | undefined, key: string): string {
  const node = child(map, key);
  return node?.kind === 'scalar' ? node.text : '';
}

/** A subnet's usable addresses, counted from 1. Each depends on its number alone. */
export function usableAddress(subnet: string, networkCidr: string | undefined, number: number): string {
  const holdsGateway = networkCidr !== undefined && gatewayOf(networkCidr) === nthIn(subnet, 1);
  return nthIn(subnet, number + Number(holdsGateway));
}

/** Writes a pool's `count` out as `servers`, which stand where the count does. A wrong count is left for the schema. */
export function withCounted(pool: Node, network: Node | undefined): Node {
  const count = child(pool, 'count');
  const [subnet, cidr] = [textIn(pool, 'subnet'), textIn(network, 'cidr')].map((text) => ipv4Cidr.safeParse(text).data);
  const length = Number(textIn(pool, 'count'));
  if (pool.kind !== 'map' || count?.kind !== 'scalar' || !subnet || !(length > 0 && length <= MOST_SERVERS))
    return pool;

  const servers = Array.from({ length }, (_, index): [string, Entry] => {
    const text = usableAddress(subnet, cidr, index + 1);
    const ip: Entry = { key: count, value: { ...count, text, value: text } };
    return [String(index + 1), { key: count, value: mapIn(count, [['ip', ip]]) }];
  });
  const counted = mapIn(count, servers);
  const own = pool.entries.get('servers');
  const entry = own ? { key: own.key, value: inherit(counted, own.value) } : { key: count, value: counted };
  return { ...pool, entries: new Map([...pool.entries, ['servers', entry]]) };
}
