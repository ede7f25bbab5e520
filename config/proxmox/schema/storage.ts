import * as z from 'zod';
import { absolutePath, hostLabel, hostName, ipv6, secretRef, thingKeys } from '../../format/values';
import { CONTENT_TYPES } from '../spec/storage';
import { sizeGb } from './values';

/** Those that every node sees alike, unless the site says otherwise. */
export const SHARED_TYPES = [
  'nfs',
  'cifs',
  'cephfs',
  'glusterfs',
  'rbd',
  'iscsi',
  'iscsidirect',
  'zfs',
  'drbd',
  'pbs',
] as const;
export const STORAGE_TYPES = ['dir', 'btrfs', 'lvm', 'lvmthin', 'zfspool', ...SHARED_TYPES] as const;

const word = z.string().regex(/^[^\s]([^\n]*\S)?$/, 'one line of text');

/** Which keys a type takes is for a rule to say, since zod would name only the options that it has tried. */
const create = z.strictObject({
  path: z
    .string()
    .regex(/^(\/(?!\.\.?(\/|$))[\w.@-]+)+\/?$/, 'a path such as `/mnt/data`, of letters, digits and `_.@-`')
    // As Proxmox spells it.
    .overwrite((path) => path.replace(/\/$/, ''))
    .optional()
    .describe('For `dir`: the folder on each node.'),
  server: z.union([hostName, ipv6]).optional().describe('For `nfs`, `cifs` and `pbs`: its name or address.'),
  export: absolutePath.optional().describe('For `nfs`: the path that the server exports.'),
  options: word.optional().describe('For `nfs` and `cifs`: mount options, such as `vers=4.2`.'),
  share: word.optional().describe("For `cifs`: the share's name."),
  subdirectory: absolutePath.optional().describe('For `cifs`: a folder in the share.'),
  domain: word.optional().describe("For `cifs`: the user's domain."),
  username: word.optional().describe('For `cifs` and `pbs`: who logs in. For `pbs`, a user or a token.'),
  password: secretRef.optional().describe("For `cifs` and `pbs`: the password, or the token's secret."),
  datastore: word.optional().describe('For `pbs`: the datastore.'),
  namespace: word.optional().describe('For `pbs`: a namespace in it.'),
  fingerprint: z
    .string()
    .regex(/^([0-9a-f]{2}:){31}[0-9a-f]{2}$/i, '32 pairs of hex digits, joined by colons')
    .optional()
    .describe("For `pbs`: that of the server's certificate, if the nodes do not trust it."),
  encryption_key: secretRef
    .optional()
    .describe('For `pbs`: the text of a file from `proxmox-backup-client key create --kdf none`.'),
  pool: word.optional().describe('For `zfspool`: a pool or dataset that exists. For `lvmthin`: a thin pool.'),
  volume_group: word.optional().describe('For `lvmthin`: the volume group of that pool.'),
  content: z.array(z.enum(CONTENT_TYPES)).min(1).optional().describe('What it takes. Default: all that its type can.'),
});

export const storageSchema = z.strictObject({
  type: z.enum(STORAGE_TYPES).describe('Its type in Proxmox.'),
  size_gb: sizeGb.optional().describe('Its size, on each node unless it is shared.'),
  nodes: z.array(hostLabel).min(1).optional().describe('The nodes that have it. Default: all.'),
  shared: z.boolean().optional().describe('Whether all its nodes see the same content. Default: by its type.'),
  create: create.optional().describe('Has siteform add it to Proxmox. No disk is formatted. Default: it must exist.'),
  ...thingKeys,
});

export type StorageCreation = z.output<typeof create>;
