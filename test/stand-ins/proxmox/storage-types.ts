import type { Properties } from './properties';

/** What each type of storage takes, after the plugins of pve-storage. */

export interface StorageType {
  /** `name!` is required and fixed, `name=` only fixed. Every type takes `content`, `disable` and `nodes`. */
  options: string;
  /** The content that it can hold, and what it holds unless told. */
  content: string;
  defaultContent: string;
  /** The options that say where its data lie. */
  target: string;
}

export const DRBD_OPTIONS = 'resourcegroup controller preferlocal statuscache exactsize allowtwoprimaries';
/** Kept in files of their own, and never shown. */
export const SECRET_OPTIONS = ['password', 'encryption-key', 'master-pubkey'];

const BACKUPS = 'max-protected-backups prune-backups';
const FILES = `path! ${BACKUPS} bwlimit create-base-path create-subdirs format mkdir preallocation snapshot-as-volume-chain=`;
const DISKS = { content: 'images rootdir', defaultContent: 'images rootdir' };
const ALL = 'images rootdir vztmpl iso backup snippets import';

export const STORAGE_TYPES: Record<string, StorageType> = {
  dir: { ...DISKS, content: `${ALL} none`, options: `${FILES} is_mountpoint shared`, target: 'path' },
  nfs: { content: ALL, defaultContent: 'images', options: `${FILES} server! export! options`, target: 'server export' },
  cifs: {
    content: ALL,
    defaultContent: 'images',
    options: `${FILES} server! share! domain options password smbversion subdir username`,
    target: 'server share subdir',
  },
  cephfs: { content: 'vztmpl iso backup snippets import', defaultContent: 'backup', options: FILES, target: 'path' },
  pbs: {
    content: 'backup none',
    defaultContent: 'backup',
    options: `server! datastore! ${BACKUPS} encryption-key fingerprint master-pubkey namespace password port username`,
    target: 'server datastore namespace',
  },
  zfspool: { ...DISKS, options: 'pool! blocksize bwlimit mountpoint sparse', target: 'pool' },
  lvmthin: { ...DISKS, options: 'vgname! thinpool! bwlimit', target: 'vgname thinpool' },
  lvm: { ...DISKS, options: 'vgname! bwlimit saferemove shared snapshot-as-volume-chain', target: 'vgname' },
  rbd: { ...DISKS, defaultContent: 'images', options: 'bwlimit namespace pool username', target: 'pool namespace' },
  drbd: { ...DISKS, options: DRBD_OPTIONS, target: '' },
};

/** Where a storage lies that a test describes by its type alone. Those of the installer are where it puts them. */
export function usualOptions(id: string, type: string): Properties {
  const [path, server] = [id === 'local' ? '/var/lib/vz' : `/mnt/pve/${id}`, 'storage.example.org'];
  const byType: Record<string, Properties> = {
    dir: { path },
    cephfs: { path },
    nfs: { path, server, export: `/${id}` },
    cifs: { path, server, share: id },
    pbs: { server, datastore: id, username: 'backup@pbs' },
    zfspool: { pool: id === 'local-zfs' ? 'rpool/data' : id },
    lvmthin: id === 'local-lvm' ? { vgname: 'pve', thinpool: 'data' } : { vgname: id, thinpool: id },
    lvm: { vgname: id },
    rbd: { pool: id },
  };
  return byType[type] ?? {};
}
