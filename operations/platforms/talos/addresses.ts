// Where the stack keeps the parts of a cluster. docs/talos.md lists them, so they never change.
import { addressName } from '../../../lib/terraform-name';

const at = (prefix: string) => (name: string) => {
  const [type, start] = prefix.split('.');
  return `${type}.${addressName(start + name)}`;
};

/** By the cluster's name. */
export const keysAt = at('talos_machine_secrets.');
export const bootstrapAt = at('talos_machine_bootstrap.');
export const upgradeAt = at('null_resource.step-talos-upgrade-');

/** By the machine's name. */
export const configurationAt = at('talos_machine_configuration_apply.');
export const triggerAt = at('terraform_data.talos-config-');
