import { HARMLESS, type Kind } from '../../../review/kind';

export const kubeconfig: Kind = {
  ...HARMLESS,
  type: 'talos_cluster_kubeconfig',
  label: 'kubeconfig',
  declaredIn: ({ talos }) => talos?.clusters ?? [],
};
