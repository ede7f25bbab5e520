import { DataResource, Fn, TerraformLocal } from 'cdktf';
import { Construct } from 'constructs';
import type { DataTalosMachineConfiguration } from '../../providers/generated/talos/data-talos-machine-configuration';
import { MachineConfigurationApply } from '../../providers/generated/talos/machine-configuration-apply';
import { addressOf, dependOn, named, renamedFrom } from '../terraform';
import { asUserData, type Cluster, configure } from './configuration';
import type { TalosNodeProps } from './props';

/** One node's configuration, and its way to the node. `TalosCluster` makes these. */
export class TalosNode extends Construct {
  readonly configuration: DataTalosMachineConfiguration;
  readonly apply: MachineConfigurationApply;
  readonly address: string;
  readonly endpoint: string;

  constructor(
    scope: Construct,
    readonly props: TalosNodeProps,
    cluster: Cluster,
  ) {
    super(scope, props.name);
    const { name, patchesAfterBoot = [] } = props;
    this.address = props.address;
    this.endpoint = props.endpoint ?? props.address;

    this.configuration = configure(this, props, cluster);

    const late =
      patchesAfterBoot.length > 0
        ? named(new TerraformLocal(this, 'late', patchesAfterBoot), `talos-after-boot-${name}`)
        : undefined;

    // The provider fails with "inconsistent final plan" when it updates a configuration that the plan did not know.
    // Creating never does, so each change replaces the apply. Destroying one does nothing to the node.
    const digest = Fn.sha256(Fn.jsonencode([this.configuration.machineConfiguration, late?.expression ?? []]));
    // The machine's id is no trigger of its own, as that would miss a machine which is made again after it was lost.
    const trigger = new DataResource(this, 'trigger', { input: { digest, machine: props.machineId } });
    renamedFrom(named(trigger, `talos-config-${name}`), props.renamedFrom && `talos-config-${props.renamedFrom}`);

    this.apply = new MachineConfigurationApply(this, 'apply', {
      clientConfiguration: cluster.secrets.clientConfiguration,
      machineConfigurationInput: this.configuration.machineConfiguration,
      configPatches: late?.asList,
      nodeAttribute: this.address,
      endpoint: this.endpoint,
      lifecycle: { replaceTriggeredBy: [addressOf(trigger)] },
    });
    renamedFrom(named(this.apply, name), props.renamedFrom);
    dependOn(this.apply, ...(props.dependsOn ?? []));
  }

  /** The configuration less `patchesAfterBoot`, as Hetzner user data. */
  get userData(): string {
    return asUserData(this.configuration);
  }
}
