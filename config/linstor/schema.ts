import * as z from 'zod';
import type { FileSpec } from '../format/file';
import { hostLabel, hostName, ipv4, thingKeys } from '../format/values';
import { sizeGb } from '../proxmox/schema/values';

function linstorName(minLength: number): z.ZodString {
  return z
    .string()
    .regex(
      new RegExp(`^[a-zA-Z][\\w-]{${minLength - 2},46}[a-zA-Z0-9]$`),
      `${minLength} to 48 letters, digits and inner \`_-\`, with a letter first`,
    );
}

const volumeName = linstorName(2)
  .refine((name) => !/^(all|proxy)$/i.test(name), 'choose another name: DRBD reserves this one')
  .refine(
    (name) => !/^(vm-\d+-|pm-[0-9a-f]{8}(_|$)|snap_)/i.test(name),
    "choose a name unlike those of Proxmox's disks: a guest never picks up a volume that was made for it",
  );

const pool = z.strictObject({
  driver: z.enum(['lvm', 'lvm_thin', 'zfs', 'zfs_thin']).describe('The kind of storage behind it.'),
  backing: z
    .string()
    .regex(/^\w[\w-]*(\/[\w-]+)*$/, 'a name such as `vg`, `vg/thinpool` or `tank/linstor`')
    .describe('The volume group, `group/thinpool` or ZFS dataset. It must exist on each node.'),
  size_gb: sizeGb.optional().describe('Its size on each node. Default: not checked.'),
  nodes: z.array(hostLabel).min(1).describe('The Proxmox nodes that have it.'),
  ...thingKeys,
});

const storage = z.strictObject({
  pool: z.string().describe('The pool that holds its replicas.'),
  replicas: z.int().min(1).max(16).default(2).describe('How many nodes hold a copy of each volume.'),
  properties: z
    .record(z.string().regex(/^[\w-]+(\/[\w.-]+)*$/, 'a property such as `DrbdOptions/Net/max-buffers`'), z.string())
    .default({})
    .describe("LINSTOR properties of its resource group, over siteform's own."),
  ...thingKeys,
});

const volume = z.strictObject({
  storage: z.string().describe('The storage that it belongs to.'),
  size_gb: sizeGb.describe('Its size. It grows when this rises, and is never shrunk.'),
  node: hostLabel.optional().describe('A node that must hold a replica. Default: LINSTOR chooses all of them.'),
  ...thingKeys,
});

const schema = z.strictObject({
  controller: hostName.describe('The Proxmox node, or the Debian guest, that runs the controller.'),
  diskless: z.array(hostLabel).default([]).describe('Satellites without a pool, such as one that only breaks ties.'),
  addresses: z
    .record(hostLabel, ipv4)
    .default({})
    .describe("The addresses that nodes replicate over, by node. Default: each node's `address`."),
  pools: z.record(linstorName(3), pool).default({}).describe('Storage pools, by name.'),
  storages: z
    .record(linstorName(2), storage)
    .default({})
    .describe('Each becomes a LINSTOR resource group and a Proxmox storage of this name.'),
  volumes: z.record(volumeName, volume).default({}).describe('Volumes that belong to no guest, by name.'),
});

export type LinstorFile = z.output<typeof schema>;
export const linstorFile = { schema } satisfies FileSpec;
