import { HARMLESS } from '../../../review/kind';
import { listedAt, type ProxmoxKind } from '../kind';

export const pool: ProxmoxKind = {
  ...HARMLESS,
  type: 'proxmox_virtual_environment_pool',
  label: 'pool',
  declaredIn: () => [],
  ...listedAt('/pools', { attribute: 'pool_id', id: 'poolid', comment: 'comment' }),
};
