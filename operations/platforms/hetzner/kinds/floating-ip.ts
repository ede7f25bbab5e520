import { HARMLESS, keysIn, type KeyTable } from '../../../review/kind';
import { hasDeleteProtection, type HetznerKind } from '../kind';

const KEYS: KeyTable = [
  [/^home_location$/, 'location'],
  [/^delete_protection$/, 'protect'],
];

export const floatingIp: HetznerKind = {
  ...HARMLESS,
  type: 'hcloud_floating_ip',
  label: 'floating IP',
  declaredIn: ({ hetzner }) => hetzner?.floatingIps ?? [],
  holds: () => [{ name: 'its address' }],
  isProtected: hasDeleteProtection,
  keysFor: (attribute) => keysIn(KEYS, attribute),
  found: 'floating_ips',
  price: (values, prices) => prices.of('floating_ips', values.type, values.home_location),
};
