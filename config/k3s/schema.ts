import * as z from 'zod';
import { gitKeys } from '../flux/git';
import { fluxSchema } from '../flux/schema';
import type { FileSpec } from '../format/file';
import {
  debianPackage,
  foreignValue,
  hostLabel,
  hostName,
  httpUrl,
  ipv4,
  ipv4Cidr,
  machinePatterns,
  secretRef,
  thingKeys,
} from '../format/values';
import { addonKeys, VALUES_PATHS } from '../kubernetes/addon-schema';
import {
  ipv6RangeKeys,
  nodeLabels,
  nodeTaints,
  s3Schema,
  snapshotRetention,
  snapshotSchedule,
} from '../kubernetes/schema';

const settingName = z
  .string()
  .regex(/^[a-z][a-z0-9-]*$/, "one of k3s's flags without its dashes, such as `kubelet-arg`");
const settings = z.record(settingName, foreignValue).default({});

const nodeGroup = z.strictObject({
  machines: machinePatterns.describe('Machines, by name or by a `*` pattern.'),
  labels: nodeLabels.default({}).describe('Labels for these nodes.'),
  taints: nodeTaints.default([]).describe('Taints for these nodes, as `key=value:Effect`.'),
  config: settings.describe('More k3s settings, for these nodes alone.'),
  ...thingKeys,
});

const snapshots = z.strictObject({
  schedule: snapshotSchedule.describe('When each voter takes one, as cron has it. Default: every 12 hours.'),
  retention: snapshotRetention,
  s3: s3Schema.optional().describe('Also uploads them.'),
});

const ansiblePull = z.strictObject({
  ...gitKeys,
  playbook: z
    .string()
    .regex(/^[\w.][^\n]*$/, 'a path from the top of the repository')
    .default('local.yml')
    .describe("The playbook's path in the repository."),
  every_minutes: z.int().min(1).default(30).describe('Minutes from the end of one pull to the next.'),
});

const cluster = z.strictObject({
  version: z
    .string()
    .regex(/^v1\.\d+\.\d+(-rc\d+)?\+k3s\d+$/, 'a release such as `v1.36.3+k3s1`')
    .describe("k3s's release. Changing it upgrades the cluster, by at most one minor at a time."),
  mirror: httpUrl
    .optional()
    .describe("Where releases lie, each in a folder named after its version. Default: k3s's own."),
  token: secretRef.describe('Joins servers and encrypts snapshots. Raise its `revision` to rotate it.'),
  agent_token: secretRef.optional().describe('Joins agents and nothing else. Default: agents get `token`.'),
  endpoint: z
    .strictObject({
      vip: ipv4.optional().describe("A free address in the servers' subnet, which kube-vip moves between them."),
      vip_image: z
        .string()
        .regex(/^\S+$/, 'an image')
        .optional()
        .describe("Another image of kube-vip than siteform's."),
      load_balancer: z
        .string()
        .optional()
        .describe('A load balancer in `hetzner.yaml`. Its service and targets are added.'),
      host: hostName
        .optional()
        .describe('A name or address of yours that leads to the servers, or to one of those two.'),
    })
    .default({})
    .describe("Where users reach the API. Default: a server's own address."),
  tls_sans: z
    .array(z.string().regex(/^[\w*:][\w.:-]*$/, 'a name or an address'))
    .default([])
    .describe("More names and addresses for the API's certificate."),
  pod_cidr: ipv4Cidr.default('10.42.0.0/16').describe("The pods' range. It cannot change later."),
  service_cidr: ipv4Cidr.default('10.43.0.0/16').describe("The services' range. It cannot change later."),
  ...ipv6RangeKeys,
  disable: z
    .array(hostLabel)
    .default([])
    .describe('Bundled components to leave out, such as `traefik` and `servicelb`.'),
  config: settings.describe('Any other k3s setting, for every server and witness.'),
  secret_config: z
    .record(settingName, secretRef)
    .default({})
    .describe('The same, for settings whose values are secret.'),
  packages: z.array(debianPackage).default([]).describe('Packages for every node, such as `open-iscsi`.'),
  kernel_modules: z
    .array(z.string().regex(/^\w[\w-]*$/, 'the name of a kernel module'))
    .default([])
    .describe('Kernel modules for every node, beside `overlay` and `br_netfilter`.'),
  snapshots: snapshots.default({}).describe("etcd's snapshots."),

  servers: nodeGroup.describe('The nodes that run etcd and the API, and workloads unless they are tainted.'),
  witnesses: nodeGroup.optional().describe('Nodes that only vote in etcd. They are tainted, and serve no API.'),
  agents: z.record(hostLabel, nodeGroup).default({}).describe('Groups of nodes that only run workloads.'),

  scheduled_gpus: z
    .array(z.string().min(1))
    .default([])
    .describe('The cards that Kubernetes hands out: PCI mappings, by name or by a `*` pattern.'),
  reboot_times: z
    .record(z.string().min(1), z.string().regex(/^([01]?\d|2[0-3]):[0-5]\d$/, 'a time of day such as `"02:00"`'))
    .default({})
    .describe(
      "When each node may reboot for an update, in the site's time zone. A node that is not listed never does.",
    ),
  ansible_pull: ansiblePull.optional().describe('Has each node run a playbook of yours on itself, from Git.'),
  ...addonKeys,
  flux: fluxSchema.optional().describe('Installs Flux, and points it at a Git repository.'),
  ...thingKeys,
});

const schema = z
  .strictObject({ clusters: z.record(hostName, cluster).default({}).describe('The clusters, by name.') })
  .describe('k3s clusters, made of machines from either platform.');

export type K3sFile = z.output<typeof schema>;
export type ClusterSettings = z.output<typeof cluster>;
export type NodeGroupSettings = z.output<typeof nodeGroup>;
export const k3sFile = { schema, included: VALUES_PATHS } satisfies FileSpec;
