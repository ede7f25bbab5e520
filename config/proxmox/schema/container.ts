import * as z from 'zod';
import { absolutePath } from '../../format/values';
import { CONTAINER_OS_TYPES } from '../spec/container';
import { guestKeys, nicKeys } from './guest';
import { containerTemplate, sizeGb, slot, storageId } from './values';

const mount = z.strictObject({
  path: absolutePath.describe('Where it appears in the container.'),
  size_gb: sizeGb.optional().describe('The size of a volume.'),
  storage: storageId.optional().describe("The volume's storage. Default: the container's `storage`."),
  host_path: absolutePath.optional().describe('A folder of the node to bind, in place of a size and a storage.'),
  read_only: z.boolean().optional().describe('Default: false.'),
  backup: z.boolean().optional().describe('Include it in backups. Default: true for a volume.'),
  replicate: z.boolean().optional().describe('Include it in replication. Default: true for a volume.'),
  shared: z.boolean().optional().describe('Whether every node has this `host_path`. Default: false.'),
});

const device = z.strictObject({
  path: z
    .string()
    .regex(/^\/dev\/[^\s,]+$/, 'a path under `/dev/`')
    .describe('The device on the node.'),
  uid: z.int().min(0).optional().describe('Its owner in the container.'),
  gid: z.int().min(0).optional().describe('Its group in the container.'),
  mode: z
    .string()
    .regex(/^0[0-7]{3}$/, 'an octal mode such as `0660`')
    .optional()
    .describe('Default: `0660`.'),
  read_only: z.boolean().optional().describe('Default: false.'),
});

const features = z.strictObject({
  nesting: z.boolean().optional().describe('Needed by systemd and Docker. Default: true, unless `privileged`.'),
  keyctl: z.boolean().optional().describe('Needed by Docker in an unprivileged container.'),
  fuse: z.boolean().optional().describe('Allow FUSE file systems.'),
  mknod: z.boolean().optional().describe('Allow it to create device nodes.'),
  mount: z
    .array(z.enum(['nfs', 'cifs']))
    .optional()
    .describe('File systems that it may mount.'),
});

export const containerSchema = z.strictObject({
  ...guestKeys,
  template: containerTemplate.optional().describe('Its template. Default: `cluster.lxc_template`.'),
  image: z.string().optional().describe('One of `images`, in place of a `template`.'),
  os_type: z.enum(CONTAINER_OS_TYPES).optional().describe('Default: `debian`.'),
  privileged: z.boolean().optional().describe('Default: false.'),
  features: features.optional().describe('What it may do beyond the usual.'),
  cores: z.int().min(1).max(8192).optional().describe('Default: 1.'),
  memory_mb: z.int().min(16).optional().describe('Default: 512.'),
  swap_mb: z.int().min(0).optional().describe('Default: 512.'),
  disk_gb: sizeGb.optional().describe('The size of its root disk. Default: 8.'),
  nics: z
    .record(slot({ net: 9 }), z.strictObject(nicKeys))
    .optional()
    .describe('More NICs, by slot. `net1` is `eth1`.'),
  mounts: z
    .record(slot({ mp: 255 }), mount)
    .optional()
    .describe('Volumes and bind mounts, by slot.'),
  devices: z
    .record(slot({ dev: 127 }), device)
    .optional()
    .describe('Devices of the node, by slot.'),
});

export type ContainerSettings = z.output<typeof containerSchema>;
