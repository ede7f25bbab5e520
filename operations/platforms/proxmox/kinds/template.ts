import { VM } from '../../../../clients/engine/formats';
import { ownerIn, TEMPLATE_PREFIX, vmidIn } from '../../../../config/proxmox/spec/guest';
import { HARMLESS } from '../../../review/kind';
import type { Sighting } from '../identity';
import type { ProxmoxKind } from '../kind';

function isMadeAs({ vmid, config }: Sighting, description: unknown): boolean {
  return ownerIn(config.description) === ownerIn(description) && vmidIn(config.description) === vmid;
}

/** Its disk is a copy of its image, and its clones have their own. */
export const template: ProxmoxKind = {
  ...HARMLESS,
  type: VM,
  prefix: TEMPLATE_PREFIX,
  label: 'template',
  isProtected: ({ protection }) => protection === true,
  declaredIn: ({ proxmox }) =>
    [...(proxmox?.templates.values() ?? [])].flatMap(({ name, at, copies }) =>
      copies.map((copy) => ({ name: `${name}_${copy.name}`, at })),
    ),
  outline: ({ vm_id: vmid, node_name: node }) => `${vmid} on ${node}`,
  async find({ vm_id: vmid, description }, { holderOf }) {
    const holder = await holderOf(Number(vmid));
    return holder && isMadeAs(holder, description) ? { id: String(vmid) } : undefined;
  },
  // The provider would destroy whatever has taken its VMID.
  async isGone({ id, description }, { holderOf }) {
    const holder = await holderOf(Number(id));
    return !holder || !(holder.outOfReach || isMadeAs(holder, description));
  },
};
