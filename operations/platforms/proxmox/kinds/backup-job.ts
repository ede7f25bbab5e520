import { HARMLESS, keysIn, type KeyTable } from '../../../review/kind';
import { listedAt, onEachConnection, type ProxmoxKind } from '../kind';

const KEYS: KeyTable = [
  [/^vmid(\..*)?$/, 'guests'],
  [/^prune_backups\.keep-(\w+)$/, 'keep.$1'],
  [/^prune_backups$/, 'keep'],
];

/** Its backups stay when it goes. */
export const backupJob: ProxmoxKind = {
  ...HARMLESS,
  type: 'proxmox_backup_job',
  label: 'backup job',
  // Proxmox deletes a job with its last VM, and the provider could then neither change nor delete it.
  precedesRemovals: true,
  declaredIn: onEachConnection(({ backups }) => backups.map((job) => ({ ...job, serves: job.guests }))),
  keysFor: (attribute) => keysIn(KEYS, attribute),
  outline: ({ schedule, storage }) => `${schedule}, to ${storage}`,
  ...listedAt('/cluster/backup', { attribute: 'id', id: 'id', comment: 'notes-template' }),
};
