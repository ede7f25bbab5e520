// What guests are made from.
import * as z from 'zod';
import { hostLabel, httpUrl, thingKeys } from '../../format/values';
import { sizeGb, storageId, vmid } from './values';

export const imageSchema = z.strictObject({
  url: httpUrl.describe(
    'Where the nodes download it from. The ending says what it is: a disk, packed or not, an ISO, or a container template.',
  ),
  storage: storageId.optional().describe('Where they keep it. Default: `cluster.storage_iso`.'),
  format: z.enum(['qcow2', 'raw', 'vmdk']).optional().describe("Of a disk. Default: by the URL's ending."),
  checksum: z
    .string()
    .toLowerCase()
    .regex(/^(sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128})$/, '`sha256:` or `sha512:`, and then the digest')
    .optional()
    .describe('`sha256:<digest>` or `sha512:<digest>`, of the file as it is downloaded.'),
  ...thingKeys,
});

export const templateSchema = z.strictObject({
  image: z.string().describe('One of `images`, which is a disk.'),
  storage: storageId.describe('The storage for its disk.'),
  disk_gb: sizeGb.default(8).describe("The size of its disk: no less than the image's, and no more than a clone's."),
  vmids: z
    .record(hostLabel, vmid)
    .refine((vmids) => Object.keys(vmids).length > 0, 'name at least one node, such as `{ pve: 9000 }`')
    .describe('The nodes to build it on, each with its VMID there.'),
  ...thingKeys,
});
