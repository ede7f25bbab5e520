import type { Kind } from '../../../review/kind';
import type { ProxmoxKind } from '../kind';
import { backupJob } from './backup-job';
import { container } from './container';
import { download } from './download-file';
import { pciMapping } from './hardware-mapping-pci';
import { usbMapping } from './hardware-mapping-usb';
import { bridge, vlan } from './network-interface';
import { pool } from './pool';
import { poolMembership } from './pool-membership';
import { storages } from './storage';
import { template } from './template';
import { vm } from './vm';

export const otherKinds: readonly ProxmoxKind[] = [
  pool,
  poolMembership,
  pciMapping,
  usbMapping,
  download,
  backupJob,
  template,
  bridge,
  vlan,
  ...storages,
];
export const kinds: readonly Kind[] = [vm, container, ...otherKinds];
