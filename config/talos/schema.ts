import * as z from 'zod';
import { fluxSchema } from '../flux/schema';
import type { FileSpec } from '../format/file';
import {
  freeForm,
  hostLabel,
  hostName,
  httpUrl,
  ipv4,
  ipv4Cidr,
  machinePatterns,
  port,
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
import { marks } from '../yaml/marks';
import { ciliumSchema } from './cilium-schema';
import { IMAGE_FACTORY } from './image';

const APPROVER =
  'https://raw.githubusercontent.com/alex1989hu/kubelet-serving-cert-approver/v0.11.0/deploy/standalone-install.yaml';

const withV = (version: string): string => version.replace(/^v?/, 'v');

function version(example: string): z.ZodType<string, string> {
  return z
    .string()
    .regex(/^v?1\.\d+\.\d+(-[\w.]+)?$/, `a whole version, such as \`${example}\``)
    .transform(withV);
}

const patches = z.array(z.union([z.string().min(1), freeForm, z.array(freeForm)])).default([]);

const groupKeys = {
  machines: machinePatterns.describe('VMs or Hetzner servers, by name or `*` pattern.'),
  talos_version: version('v1.12.2').optional().describe("Another Talos than the cluster's, to try an upgrade."),
  extensions: z
    .array(z.string().regex(/^[a-z0-9][a-z0-9-]*\/[a-z0-9][a-z0-9._-]*$/, 'a name such as `siderolabs/iscsi-tools`'))
    .optional()
    .describe("System extensions. On Proxmox the guest agent is added, and NVIDIA's for a VM with cards."),
  schematic_id: z
    .string()
    .regex(/^[0-9a-f]{64}$/, 'the 64 hexadecimal digits that the image factory gave')
    .optional()
    .describe('A schematic that the factory knows, in place of `extensions`. Nothing is added to it.'),
  install_disk: z
    .string()
    .regex(/^\/dev\/\S+$/, 'a device such as `/dev/sda`')
    .optional()
    .describe('The system disk. Default: the boot disk.'),
  labels: nodeLabels.default({}).describe('Labels for the Kubernetes nodes.'),
  taints: nodeTaints.default([]).describe('Taints, as `key[=value]:Effect`. A worker takes them only when it joins.'),
  patches: patches.describe("Patches, merged after the cluster's."),
  patches_after_boot: patches.describe('Patches that are merged last, once volumes are attached.'),
  ...thingKeys,
};

const workerGroup = z.strictObject(groupKeys);

const endpoint = z
  .strictObject({
    vip: ipv4.optional().describe("A free address in the control planes' subnet, which they share. Proxmox only."),
    load_balancer: z
      .string()
      .optional()
      .describe('A load balancer in `hetzner.yaml`. Its service and targets are added.'),
    floating_ip: z.string().optional().describe('A floating IP in `hetzner.yaml`, which the control planes share.'),
    host: hostName.optional().describe('A name or address that you point at the control planes.'),
    port: port.optional().describe('The port of `host` or of the load balancer. Default: 6443.'),
  })
  .refine(
    ({ vip, load_balancer, floating_ip, host }) => [vip, load_balancer, floating_ip, host].filter(Boolean).length === 1,
    'give exactly one of `vip`, `load_balancer`, `floating_ip` and `host`',
  )
  .refine(({ vip, floating_ip, port = 6443 }) => !(vip ?? floating_ip) || port === 6443, {
    path: ['port'],
    error: 'remove it: a VIP answers on 6443',
  });

const snapshots = z.strictObject({
  schedule: snapshotSchedule.describe('When one is taken, as cron has it, in UTC. Default: every 12 hours.'),
  retention: snapshotRetention,
  s3: s3Schema.describe("Where they go. The folder defaults to the cluster's name."),
  age_recipient: z
    .string()
    .regex(/^age1[02-9ac-hj-np-z]{58}$/, 'a public key of age, as `age-keygen -y` prints it')
    .register(marks, { sensitive: true })
    .optional()
    .describe('Encrypts them for this key.'),
});

const cluster = z.strictObject({
  renamed_from: hostName.optional().describe('Its former name. The cluster and its keys are kept.'),
  keys: z
    .string()
    .min(1)
    .optional()
    .describe("A SOPS file with its keys, from the site's folder. Default: in the state alone."),
  talos_version: version('v1.12.2').describe('The Talos that the nodes run. Changing it upgrades them.'),
  config_version: z
    .string()
    .regex(/^v?1\.\d+$/, 'a minor version, such as `v1.12`')
    .transform(withV)
    .describe(
      'The Talos whose defaults the configuration has. Set it when the cluster is made; upgrades leave it alone.',
    ),
  kubernetes_version: version('v1.35.0').describe('The Kubernetes that the nodes run. Changing it upgrades them.'),
  endpoint: endpoint.optional().describe('Where the Kubernetes API is. Default: on the only control plane.'),
  connect_by: z
    .enum(['public', 'private', 'hostname'])
    .default('public')
    .describe('How your computer reaches the nodes. On Proxmox, `public` and `private` are the same address.'),
  talos_endpoints: z
    .array(
      z.string().regex(/^([\w.-]+|\[[\da-f:]+\])(:\d+)?$/i, 'a name or an address, with a port if it is not 50000'),
    )
    .min(1)
    .optional()
    .describe("Where the control planes' Talos API is, over `connect_by`."),
  pod_cidr: ipv4Cidr.default('10.244.0.0/16').describe('The range of the pods.'),
  service_cidr: ipv4Cidr.default('10.96.0.0/12').describe('The range of the services.'),
  ...ipv6RangeKeys,
  patches: patches.describe('Patches for every node, each a file or in place. `${name}` in one is a secret.'),
  patches_after_boot: patches.describe('Patches for every node that are merged once volumes are attached.'),
  control_planes: z
    .strictObject({
      ...groupKeys,
      schedulable: z.boolean().default(false).describe('Whether ordinary pods run on them.'),
    })
    .describe('The nodes that run etcd and the Kubernetes API.'),
  workers: z.record(hostLabel, workerGroup).default({}).describe('Groups of workers, by name.'),
  nodes: z
    .record(
      hostName,
      z.strictObject({
        patches: patches.describe("Merged after its group's."),
        patches_after_boot: patches.describe("Merged after its group's."),
      }),
    )
    .default({})
    .describe("Patches for one machine, by that machine's name."),
  cilium: ciliumSchema.optional().describe('Cilium, in place of Flannel and kube-proxy.'),
  ...addonKeys,
  kubelet_certificate_rotation: z
    .boolean()
    .default(false)
    .describe('Gives kubelets signed certificates, as metrics-server wants, and installs an approver for them.'),
  certificate_approver_url: httpUrl.default(APPROVER).describe("That approver's manifest, which the nodes fetch."),
  snapshots: snapshots.optional().describe("etcd's snapshots."),
  flux: fluxSchema.optional().describe('Installs Flux, and points it at a Git repository.'),
  ...thingKeys,
});

const schema = z.strictObject({
  image_factory_url: httpUrl.default(IMAGE_FACTORY).describe('The image factory, if you run your own.'),
  clusters: z.record(hostName, cluster).default({}).describe('The clusters, by name.'),
});

export type GroupSettings = z.output<typeof workerGroup>;
export type ClusterSettings = z.output<typeof cluster>;
export type TalosFile = z.output<typeof schema>;
export const talosFile = { schema, included: VALUES_PATHS } satisfies FileSpec;
