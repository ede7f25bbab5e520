import { HARMLESS } from '../../../review/kind';
import type { HetznerKind } from '../kind';

export const placementGroup: HetznerKind = {
  ...HARMLESS,
  type: 'hcloud_placement_group',
  label: 'placement group',
  declaredIn: () => [],
  found: 'placement_groups',
};
