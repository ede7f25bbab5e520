import { HARMLESS } from '../../../review/kind';
import type { HetznerKind } from '../kind';

export const firewall: HetznerKind = {
  ...HARMLESS,
  type: 'hcloud_firewall',
  label: 'firewall',
  declaredIn: () => [],
  found: 'firewalls',
};
