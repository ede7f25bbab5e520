// The API and the nodes.
import * as z from 'zod';
import { hostLabel, hostName, ipv6, secretRef, tag, thingKeys } from '../../format/values';
import { sshSchema } from '../../machines/schema';
import { dnsKeys, linkKeys } from './guest';
import { bridge, containerTemplate, poolId, storageId, vmTemplate } from './values';

const endpoint = z
  .string()
  .regex(/^https:\/\/[^\s/@]+(\/\S*)?$/, 'a URL such as `https://10.0.0.2:8006`, with no credentials');

export const clusterSchema = z.strictObject({
  endpoint: endpoint.optional().describe("The API's address. Default: `PROXMOX_VE_ENDPOINT`."),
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
  endpoint: endpoint
    .optional()
    .describe('The address of its own API. With one, it stands alone, and has its own VMIDs.'),
  token: secretRef.optional().describe("The token for that API. Default: the environment's credentials."),
  threads: z.int().min(1).optional().describe('Its CPU threads.'),
  memory_mb: z.int().min(1).optional().describe('Its memory.'),
  bridges: z.array(bridge).optional().describe('Its bridges. Default: not checked.'),
  ssh: sshSchema.optional().describe("How Ansible reaches it, over the site's `ssh`. The user defaults to root."),
  ...thingKeys,
});
