import { backUp, type Backup } from './backups';
import type { Cluster, Guest } from './cluster';
import { die } from './errors';
import { checkUnlocked } from './guest';
import { parseProperties, type Properties } from './properties';
import type { Request } from './request';
import { type Storage, storageOf } from './storages';

/** Backups as storages hold them, after PVE::VZDump and PVE::Storage. */

export interface Archive {
  volid: string;
  /** Unset on shared storage. */
  node?: string;
  ctime: number;
  notes?: string;
  verification?: { state: 'ok' | 'failed' };
  backup: Backup;
  /** The fingerprint of the key that it is encrypted with, as a listing shows it, and the key's secret part. */
  encrypted?: string;
  key?: string;
  /** As for a volume. */
  strandedAt?: string;
}

const keyOf = ({ secrets }: Storage): string | undefined => JSON.parse(secrets['encryption-key'] ?? '{}').data;

/** Of the kinds of retention, only `keep-last` is played. */
export function dump(cluster: Cluster, guest: Guest, params: Properties) {
  const storage = cluster.storages.on(guest.node, params.storage ?? 'local', 'backup');
  const { id, type, shared, options } = storage;
  checkUnlocked(guest);
  // A name has the second in it, and a real backup takes longer than one.
  const ctime = Math.max(Math.floor(Date.now() / 1000), (cluster.archives.at(-1)?.ctime ?? 0) + 1);
  const time = new Date(ctime * 1000).toISOString().slice(0, 19);
  const isVm = guest.type === 'qemu';
  const file = `vzdump-${guest.type}-${guest.vmid}-${time.replace(/[-:]/g, '_').replace('T', '-')}.${isVm ? 'vma' : 'tar'}.zst`;
  const archive = {
    volid: `${id}:backup/${type === 'pbs' ? `${isVm ? 'vm' : 'ct'}/${guest.vmid}/${time}Z` : file}`,
    node: shared ? undefined : guest.node,
    ctime,
    notes: params['notes-template']?.replaceAll('{{guestname}}', guest.config.name ?? guest.config.hostname!),
    backup: backUp(cluster, guest),
    ...(keyOf(storage) !== undefined && { key: keyOf(storage), encrypted: options['encryption-key'] }),
  };
  cluster.archives.push(archive);

  const kept = parseProperties(params['prune-backups'] ?? options['prune-backups'])['keep-last'];
  const group = archivesOn(cluster, guest.node, id).filter(({ backup }) => backup.vmid === guest.vmid);
  const pruned = kept ? group.slice(0, -kept) : [];
  cluster.archives = cluster.archives.filter((each) => !pruned.includes(each));
  return archive;
}

export function archivesOn({ archives }: Cluster, node: string, storage: string) {
  return archives.filter(
    (each) => storageOf(each.volid) === storage && (each.node ?? node) === node && !each.strandedAt,
  );
}

export function mayRead(request: Request, { volid, backup }: Archive) {
  const path = `/storage/${storageOf(volid)}`;
  return (
    request.may(path, 'Datastore.Allocate') ||
    (request.may(path, 'Datastore.AllocateSpace') && request.may(`/vms/${backup.vmid}`, 'VM.Backup'))
  );
}

export function archiveIn(request: Request, volid: string) {
  const { cluster, node } = request;
  const storage = cluster.storages.on(node.name, storageOf(volid));
  const { id } = storage;
  const archive = archivesOn(cluster, node.name, id).find((each) => each.volid === volid);
  if (!archive) die(`volume '${volid}' does not exist`);
  if (!mayRead(request, archive)) request.need(`/storage/${id}`, 'Datastore.Allocate');
  if (archive.key !== undefined && archive.key !== keyOf(storage)) {
    const fault = keyOf(storage) === undefined ? 'missing' : 'wrong';
    die(`proxmox-backup-client failed: Error: ${fault} key - manifest was created with key ${archive.encrypted}`);
  }
  return archive;
}

/** The guest's file, as the archive has it. */
export function configText({ type, config: { description = '', ...config }, volumes }: Backup) {
  const encoded = (line: string) => line.replace(/[^ -$&-9;-~]/gu, encodeURIComponent);
  const disks = Object.entries(type === 'qemu' ? volumes : {}).filter(([, { volid }]) => !volid.includes('cloudinit'));
  return [
    ...(description ? description.trimEnd().split('\n') : []).map((line) => `#${encoded(line)}`),
    ...Object.entries(config).map(([key, value]) => `${key}: ${value}`),
    ...disks.map(([slot, { volid, format }]) => `#qmdump#map:${slot}:drive-${slot}:${storageOf(volid)}:${format}:`),
    '',
  ].join('\n');
}
