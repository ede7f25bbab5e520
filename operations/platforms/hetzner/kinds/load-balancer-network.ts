import { HARMLESS } from '../../../review/kind';
import type { HetznerKind } from '../kind';

export const loadBalancerNetwork: HetznerKind = {
  ...HARMLESS,
  type: 'hcloud_load_balancer_network',
  label: 'load balancer network',
  declaredIn: ({ hetzner }) => hetzner?.loadBalancers ?? [],
  *found({ hetzner: { loadBalancers, pools }, find }) {
    for (const { name, pool, subnet = pools.find((one) => one.name === pool)?.subnet } of loadBalancers) {
      const { id, private_net: [link] = [] } = find('load_balancers', name) ?? {};
      if (!link) continue;
      const known = { load_balancer_id: id, network_id: link.network, subnet_id: `${link.network}-${subnet}` };
      yield [name, { id: `${id}-${link.network}`, ...known }];
    }
  },
};
