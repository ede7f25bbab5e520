import { HARMLESS } from '../../../review/kind';
import { hasDeleteProtection, type HetznerKind } from '../kind';

export const loadBalancer: HetznerKind = {
  ...HARMLESS,
  type: 'hcloud_load_balancer',
  label: 'load balancer',
  declaredIn: ({ hetzner }) => hetzner?.loadBalancers ?? [],
  isProtected: hasDeleteProtection,
  keysFor: (attribute) => (attribute === 'delete_protection' ? ['protect'] : []),
  found: 'load_balancers',
  price: (values, prices) => prices.of('load_balancer_types', values.load_balancer_type, values.location),
};
