import { HARMLESS } from '../../../review/kind';
import type { HetznerKind } from '../kind';

export const loadBalancerTarget: HetznerKind = {
  ...HARMLESS,
  type: 'hcloud_load_balancer_target',
  label: 'load balancer target',
  declaredIn: () => [],
  // Taken from the live load balancer, since a Talos cluster adds targets that the model does not list.
  *found({ hetzner, find }) {
    for (const { name } of hetzner.loadBalancers) {
      const { id, targets = [] } = find('load_balancers', name) ?? {};
      for (const server of hetzner.servers) {
        const server_id = find('servers', server.name)?.id;
        if (!server_id || !targets.some((target) => target.server?.id === server_id)) continue;
        yield [`${name}_${server.name}`, { id: `lb-srv-tgt-${server_id}-${id}`, load_balancer_id: id, server_id }];
      }
    }
  },
};
