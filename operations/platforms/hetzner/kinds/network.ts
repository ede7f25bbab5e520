import { HARMLESS } from '../../../review/kind';
import { hasDeleteProtection, type HetznerKind } from '../kind';

export const network: HetznerKind = {
  ...HARMLESS,
  type: 'hcloud_network',
  label: 'network',
  declaredIn: ({ hetzner }) => (hetzner ? [{ name: 'network', at: hetzner.network.at }] : []),
  isProtected: hasDeleteProtection,
  found: 'networks',
};
