import type { Declared } from '../../format/file';
import type { Place } from '../../yaml/tree';
import { BRIDGE_MTU } from '../spec/guest';
import type { Infrastructure } from './cluster';
import type { Container } from './container';
import { possibleNodes } from './guest';
import type { Vm } from './vm';

/** A bridge that siteform makes on one node. Its place is its network's. */
export interface Bridge extends Declared {
  readonly node: string;
  readonly ports: readonly string[];
  readonly portsAt: Place;
  readonly vlanAware: boolean;
  readonly mtu?: number;
}

/** On the nodes that `ports` names, or else on every node. A site that declares none has those of its guests. */
export function resolveBridges({ networks, nodes }: Infrastructure, guests: readonly (Vm | Container)[]): Bridge[] {
  const everywhere = nodes.size > 0 ? [...nodes.keys()] : [...new Set(guests.flatMap(possibleNodes))].sort();
  return [...networks.values()].flatMap(({ create, bridge: name, mtu, at }) => {
    if (!create || !name) return [];
    const { ports, vlan_aware: vlanAware } = create;
    const byNode = Array.isArray(ports) ? everywhere.map((node) => [node, ports] as const) : Object.entries(ports);
    return byNode.map(([node, own]) => ({
      name,
      at,
      node,
      ports: [...new Set(own)].sort(),
      portsAt: at.get('create', 'ports', node),
      vlanAware,
      mtu: mtu === BRIDGE_MTU ? undefined : mtu,
    }));
  });
}

/** The ports that are VLAN interfaces, which are made with the bridge. */
export function vlansOf({ ports }: Pick<Bridge, 'ports'>): string[] {
  return ports.filter((port) => port.includes('.'));
}
