import { eachMachine, HARMLESS, type Kind } from '../../../review/kind';

export const configuration: Kind = {
  ...HARMLESS,
  type: 'talos_machine_configuration_apply',
  label: 'Talos configuration',
  declaredIn: eachMachine,
};
