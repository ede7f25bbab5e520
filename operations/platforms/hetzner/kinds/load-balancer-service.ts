import { HARMLESS } from '../../../review/kind';
import type { HetznerKind } from '../kind';

export const loadBalancerService: HetznerKind = {
  ...HARMLESS,
  type: 'hcloud_load_balancer_service',
  label: 'load balancer service',
  declaredIn: () => [],
  // Taken from the live load balancer, since a Talos cluster adds services that the model does not list.
  *found({ hetzner, find }) {
    for (const { name } of hetzner.loadBalancers) {
      const { id, services = [] } = find('load_balancers', name) ?? {};
      for (const { listen_port: port } of services) yield [`${name}_${port}`, { id: `${id}__${port}` }];
    }
  },
};
