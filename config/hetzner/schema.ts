import * as z from 'zod';
import type { FileSpec } from '../format/file';
import { foreignSettings, hostLabel, hostName, ipv4, thingKeys } from '../format/values';
import { machineKeys } from '../machines/schema';
import { child, inherit, mapAt, withKeys } from '../yaml/inherit';
import { marks } from '../yaml/marks';
import type { Node } from '../yaml/tree';
import { MOST_SERVERS, ZONES } from './catalog';
import { withCounted } from './count';
import { firewallSchema } from './firewall-schema';
import { loadBalancerSchema } from './load-balancer-schema';
import { labels, location, range } from './values';

const volume = z
  .strictObject({
    size_gb: z.int().min(10).max(10240).describe('Its size. A volume can grow, but never shrink.'),
    format: z
      .enum(['ext4', 'xfs'])
      .optional()
      .describe('Format it when it is made, and mount it under `/mnt`. Default: a blank disk.'),
    protect: z.boolean().optional().describe('Refuse to destroy it. Default: as its server.'),
  })
  .register(marks, { inherits: true });

const { renamed_from, ...inheritedMachineKeys } = machineKeys;

/** What a pool gives to its servers, and each of them may override. */
const shared = z.strictObject({
  server_type: z
    .string()
    .regex(/^[a-z][a-z0-9-]*$/, 'a server type in lower case, such as `cpx22`')
    .describe('The server type. The `cax` types are Arm.'),
  location: location.describe('Where it runs. Changing this replaces the server and its volumes.'),
  image: z
    .string()
    .regex(/^\w[\w.-]*$/, 'a name such as `debian-13`, or an id')
    .optional()
    .describe('The image of a server that does not run Talos. A change reaches only new servers.'),
  image_selector: z
    .string()
    .min(1)
    .optional()
    .describe('Boot from the newest snapshot whose labels match, such as `os=talos,version=v1.12.2`.'),
  cloud_config: foreignSettings
    .optional()
    .describe("Added to siteform's cloud-init settings. A change reaches only new servers."),
  placement_group: hostLabel.optional().describe('Servers that name the same group run on different hosts.'),
  public_ipv4: z.boolean().optional().describe('Whether it has a public IPv4 address. Default: true.'),
  public_ipv6: z.boolean().optional().describe('Whether it has a public IPv6 network. Default: true.'),
  backups: z.boolean().optional().describe("Whether Hetzner backs up the server's own disk daily. Default: false."),
  keep_disk: z
    .boolean()
    .optional()
    .describe('`false` grows the disk with a larger type, after which there is no way back. Default: true.'),
  labels: labels.optional().describe('Hetzner labels.'),
  volumes: z.record(hostLabel, volume).optional().describe('Volumes to attach, by name.'),
  ...inheritedMachineKeys,
});

const server = shared
  .extend({
    ip: ipv4.describe("Its private address, in the pool's subnet."),
    renamed_from: renamed_from.describe('Its former name, as `<pool>-<server>`. The server and its volumes are kept.'),
  })
  .register(marks, { inherits: true });

const pool = shared.partial().extend({
  subnet: range(30).describe("The pool's range within the network."),
  renamed_from: hostLabel.optional().describe("The pool's former name. Its subnet, servers and volumes are kept."),
  servers: z.record(hostLabel, server).default({}).describe('Its servers. Each is a machine named `<pool>-<server>`.'),
  count: z
    .int()
    .min(0)
    .max(MOST_SERVERS)
    .optional()
    .describe("Makes the servers `1` and on, at the subnet's first usable addresses. `servers` may add to each."),
  autoscale: z
    .strictObject({
      min: z.int().min(0).default(0).describe('The fewest servers.'),
      max: z.int().min(1).max(MOST_SERVERS).describe('The most.'),
    })
    .refine(({ min, max }) => min <= max, { path: ['min'], error: 'write no more than `max`' })
    .optional()
    .describe('Leaves its servers to the `autoscaler` of the cluster that lists `<pool>-*`.'),
});

const nat = shared
  .pick({ server_type: true, location: true, cloud_config: true, labels: true, protect: true, ssh: true })
  .extend({ subnet: range(30).describe('A subnet of its own.') });

const floatingIp = z.strictObject({
  location: location.describe('Its home. Changing this replaces the address.'),
  protect: z.boolean().default(false).describe('Refuse to destroy it.'),
  ...thingKeys,
});

const network = z.strictObject({
  zone: z.enum(ZONES).default('eu-central').describe('The network zone, in which every server must lie.'),
  cidr: range(24)
    .optional()
    .describe('The private range that holds all subnets. Needed unless `existing_id` is given.'),
  existing_id: z.int().min(1).optional().describe('Add the subnets to this network, which siteform never deletes.'),
  nat: nat.optional().describe('Adds the server `nat-1`, the way out for those that have no public IPv4 address.'),
});

const schema = z
  .strictObject({
    name_prefix: hostName
      .optional()
      .describe(
        'Goes before every name in Hetzner, so that sites can share a project. A Talos node has hyphens for its dots.',
      ),
    labels: labels.default({}).describe('Hetzner labels for everything in the site.'),
    existing_ssh_keys: z
      .array(z.string().min(1))
      .default([])
      .describe('Names of SSH keys in the project. Without one, Hetzner mails a root password for each new server.'),
    network: network.describe('The private network.'),
    firewall: firewallSchema.prefault({}).describe('What may reach the public addresses. Default: nothing.'),
    pools: z.record(hostLabel, pool).default({}).describe('Groups of servers that share a subnet and their settings.'),
    floating_ips: z.record(hostLabel, floatingIp).default({}).describe('Floating IPv4 addresses, by name.'),
    load_balancers: z.record(hostLabel, loadBalancerSchema).default({}).describe('Load balancers, by name.'),
  })
  .describe('One Hetzner Cloud project. The token comes from `HCLOUD_TOKEN`.');

function inheritFromPool(pool: Node): Node {
  const defaults = withKeys(pool, (key) => Object.hasOwn(shared.shape, key));
  return mapAt(pool, ['servers', '*'], (own) => inherit(defaults, own));
}

export type HetznerFile = z.output<typeof schema>;
export type PoolSettings = z.output<typeof pool>;
export type ServerSettings = z.output<typeof server>;
export const hetznerFile = {
  schema,
  inherit: (root) => mapAt(root, ['pools', '*'], (pool) => inheritFromPool(withCounted(pool, child(root, 'network')))),
} satisfies FileSpec;
