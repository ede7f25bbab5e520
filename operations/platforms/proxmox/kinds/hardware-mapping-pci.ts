import { HARMLESS } from '../../../review/kind';
import { listedAt, onEachConnection, type ProxmoxKind } from '../kind';

export const pciMapping: ProxmoxKind = {
  ...HARMLESS,
  type: 'proxmox_hardware_mapping_pci',
  label: 'PCI mapping',
  declaredIn: onEachConnection(({ pciMappings }) => pciMappings.values()),
  ...listedAt('/cluster/mapping/pci', { attribute: 'name', id: 'id', comment: 'description' }),
};
