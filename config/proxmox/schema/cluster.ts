// What guests are placed on and made from.
import * as z from 'zod';
import { hostLabel, hostName, httpUrl, ipv6, tag, thingKeys } from '../../format/values';
import { sshSchema } from '../../machines/schema';
import { dnsKeys, linkKeys } from './guest';
import { bridge, containerTemplate, poolId, sizeGb, storageId, vmTemplate } from './values';

export const clusterSchema = z.strictObject({
  endpoint: z
    .string()
    .regex(/^https:\/\/[^\s/@]+(\/\S*)?$/, 'a URL such as `https://10.0.0.2:8006`, with no credentials')
    .optional()
    .describe("The API's address. Default: `PROXMOX_VE_ENDPOINT`."),
  insecure: z.boolean().optional().describe("Accept the API's certificate unverified. Default: `PROXMOX_VE_INSECURE`."),
  version: z.literal([8, 9]).default(9).describe('The major version of Proxmox VE.'),
  auth: z.enum(['token', 'root']).default('token').describe('`root` allows what only a `root@pam` login may set.'),
  qdevice: z.boolean().default(false).describe('Whether a QDevice adds a vote to the nodes.'),
  ...linkKeys,
  bridge: bridge.default('vmbr0').describe('The bridge for guests that name no network.'),
  ...dnsKeys,
  storage_iso: storageId.optional().describe('The storage for images and container templates.'),
  storage_snippets: storageId.optional().describe('The storage for cloud-init snippets.'),
  lxc_template: containerTemplate.optional().describe('The template for containers that name none.'),
  templates: z.record(hostLabel, vmTemplate).default({}).describe("The template for each node's VMs, by VMID or name."),
  existing_pools: z.array(poolId).default([]).describe('Pools that siteform must neither create nor delete.'),
  owner_tag: tag.optional().describe("The tag that marks the site's guests. Default: `siteform-<site>`."),
});

export const nodeSchema = z.strictObject({
  address: z
    .union([hostName, ipv6])
    .optional()
    .describe('Where Ansible reaches it. Without one, siteform leaves the host alone.'),
  threads: z.int().min(1).optional().describe('Its CPU threads.'),
  memory_mb: z.int().min(1).optional().describe('Its memory.'),
  bridges: z.array(bridge).optional().describe('Its bridges. Default: not checked.'),
  ssh: sshSchema.optional().describe("How Ansible reaches it, over the site's `ssh`. The user defaults to root."),
  ...thingKeys,
});

export const STORAGE_TYPES = [
  'dir',
  'btrfs',
  'lvm',
  'lvmthin',
  'zfspool',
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

export const storageSchema = z.strictObject({
  type: z.enum(STORAGE_TYPES).describe('Its type in Proxmox.'),
  size_gb: sizeGb.optional().describe('Its size, on each node unless it is shared.'),
  nodes: z.array(hostLabel).min(1).optional().describe('The nodes that have it. Default: all.'),
  shared: z.boolean().optional().describe('Whether all its nodes see the same content. Default: by its type.'),
  ...thingKeys,
});

export const networkSchema = z.strictObject({ ...linkKeys, ...dnsKeys });

export const imageSchema = z.strictObject({
  url: httpUrl.describe('Where the nodes download it from.'),
  storage: storageId.optional().describe('Where they keep it. Default: `cluster.storage_iso`.'),
  format: z.enum(['qcow2', 'raw', 'vmdk']).optional().describe("Default: by the URL's ending, and `qcow2` for `.img`."),
  checksum: z
    .string()
    .toLowerCase()
    .regex(/^(sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128})$/, '`sha256:` or `sha512:`, and then the digest')
    .optional()
    .describe('`sha256:<digest>` or `sha512:<digest>`.'),
  ...thingKeys,
});
