// Edits to a VM that the provider would get wrong, at the cost of data. It is told to ignore each, so that the planned
// VM still has the old value, and a condition then stops the plan. `siteform up` makes them through the API.
import type { TerraformCondition } from 'cdktf';
import { isLeftAlone } from '../../config/proxmox/spec/adoption';
import type { VmSpec } from '../../config/proxmox/spec/vm';
import type { GuestProps } from './guest';
import { disksInOrder } from './vm-hardware';

export interface Guard {
  readonly ignored: readonly string[];
  readonly condition: TerraformCondition;
}

export function guardsOf(name: string, vm: VmSpec<unknown>, { cluster, terraform = {} }: GuestProps): Guard[] {
  const guard = (values: Readonly<Record<string, unknown>>, harm: string): Guard[] => {
    const tests = Object.entries(values).map(([path, value]) => `try(self.${path} == ${JSON.stringify(value)}, true)`);
    const condition = `\${${tests.join(' && ')} || ${cluster.isVouchedFor(vm.vmid)}}`;
    const errorMessage = `${harm} Make this edit with \`siteform up\`.`;
    return tests.length > 0 ? [{ ignored: Object.keys(values), condition: { condition, errorMessage } }] : [];
  };
  const disks = isLeftAlone(vm, 'disks') || 'disk' in terraform ? [] : disksInOrder(vm);
  const hasEfiDisk = vm.bios === 'ovmf' && !vm.adopt && !('efi_disk' in terraform);
  return [
    ...guard(
      Object.fromEntries(disks.map(([slot], index) => [`disk[${index}].interface`, slot])),
      `A disk of ${name} has come or gone before another, and the provider would give one disk's volume to the next.`,
    ),
    ...guard(
      Object.fromEntries(
        disks.flatMap(([, { device }], index) => (device ? [[`disk[${index}].path_in_datastore`, device]] : [])),
      ),
      `A disk of ${name} is to be another device, for which the provider would stop the VM, and then fail.`,
    ),
    ...guard(
      hasEfiDisk ? { 'efi_disk[0].pre_enrolled_keys': vm.secureBoot } : {},
      `The Secure Boot keys of ${name} differ, and the provider would give it a blank EFI disk.`,
    ),
  ];
}
