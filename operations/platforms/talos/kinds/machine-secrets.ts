import { HARMLESS, type Kind } from '../../../review/kind';

export const secrets: Kind = {
  ...HARMLESS,
  type: 'talos_machine_secrets',
  label: 'cluster secrets',
  declaredIn: ({ talos }) => talos?.clusters ?? [],
  holds: () => [{ name: "the cluster's keys and certificates" }],
  // Any new cluster may be one that goes, under another name.
  seat: () => ({ id: 'keys', isExclusive: false }),
  neverReplace: (name) =>
    `the secrets of the cluster \`${name}\` would be replaced, and no node would trust the new ones`,
};
