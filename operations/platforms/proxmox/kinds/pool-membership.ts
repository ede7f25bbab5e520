import { eachMachine, HARMLESS } from '../../../review/kind';
import type { ProxmoxKind } from '../kind';

export const poolMembership: ProxmoxKind = {
  ...HARMLESS,
  type: 'proxmox_pool_membership',
  label: 'pool membership',
  declaredIn: eachMachine,
  keysFor: (attribute) => ({ pool_id: ['pool'], vm_id: ['vmid'] })[attribute] ?? [],
  async find({ pool_id: pool, vm_id: vmid }, { guests }) {
    return guests.get(Number(vmid))?.pool === pool ? { id: `${pool}/vm/${vmid}`, type: 'vm' } : undefined;
  },
  // A stranger that has taken the VMID must not be taken out of its pool.
  async isGone({ pool_id: pool, vm_id: vmid }, { guests }) {
    return guests.get(Number(vmid))?.pool !== pool;
  },
};
