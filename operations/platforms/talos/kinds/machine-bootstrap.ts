import { HARMLESS, type Kind } from '../../../review/kind';

export const bootstrap: Kind = {
  ...HARMLESS,
  type: 'talos_machine_bootstrap',
  label: 'cluster bootstrap',
  declaredIn: ({ talos }) => talos?.clusters ?? [],
};
