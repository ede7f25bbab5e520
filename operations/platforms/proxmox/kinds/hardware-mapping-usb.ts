import { HARMLESS } from '../../../review/kind';
import { listedAt, onEachConnection, type ProxmoxKind } from '../kind';

export const usbMapping: ProxmoxKind = {
  ...HARMLESS,
  type: 'proxmox_hardware_mapping_usb',
  label: 'USB mapping',
  declaredIn: onEachConnection(({ usbMappings }) => usbMappings.values()),
  ...listedAt('/cluster/mapping/usb', { attribute: 'name', id: 'id', comment: 'description' }),
};
