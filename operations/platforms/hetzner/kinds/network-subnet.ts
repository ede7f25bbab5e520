import { contains } from '../../../../lib/addresses';
import { HARMLESS } from '../../../review/kind';
import type { HetznerKind } from '../kind';

export const subnet: HetznerKind = {
  ...HARMLESS,
  type: 'hcloud_network_subnet',
  label: 'subnet',
  declaredIn: ({ hetzner }) => hetzner?.pools ?? [],
  *found({ hetzner, network, all }) {
    const members = all.flatMap(({ private_net = [] }) => private_net).filter((link) => link.network === network?.id);
    const balancers = hetzner.loadBalancers.map((one) => ({ ...one, name: `load_balancer_${one.name}` }));
    for (const { name, subnet } of [...hetzner.pools, ...balancers]) {
      if (!subnet || !network?.subnets?.some(({ ip_range }) => ip_range === subnet)) continue;
      // A subnet has no labels. In somebody else's network, only what is in it shows whose it is.
      const isOurs = hetzner.network.existingId === undefined || members.some(({ ip }) => contains(subnet, ip));
      if (isOurs) yield [name, { id: `${network.id}-${subnet}` }];
    }
  },
};
