import { HARMLESS, type Kind } from '../../../review/kind';

export const schematic: Kind = {
  ...HARMLESS,
  type: 'talos_image_factory_schematic',
  label: 'Talos schematic',
  declaredIn: () => [],
};
