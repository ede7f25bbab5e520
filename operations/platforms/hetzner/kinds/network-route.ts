import { HARMLESS } from '../../../review/kind';
import type { HetznerKind } from '../kind';

export const route: HetznerKind = {
  ...HARMLESS,
  type: 'hcloud_network_route',
  label: 'route',
  declaredIn: ({ hetzner }) => (hetzner?.network.nat ? [{ name: 'nat', at: hetzner.network.nat.at }] : []),
  *found({ hetzner, network }) {
    const found = network?.routes?.find(
      ({ destination, gateway }) => destination === '0.0.0.0/0' && gateway === hetzner.network.nat?.ip,
    );
    if (found) yield ['nat', { id: `${network?.id}-${found.destination}`, network_id: network?.id }];
  },
};
