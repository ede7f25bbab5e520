// The keys that VMs and containers share.
import * as z from 'zod';
import { hostLabel, hostName, ipAddress, ipv4, ipv6, tag } from '../../format/values';
import { machineKeys } from '../../machines/schema';
import { type Part, PARTS } from '../spec/adoption';
import { bridge, mac, mtu, poolId, storageId, vlan, vmid } from './values';

export const dnsKeys = {
  dns: z.array(ipAddress).optional().describe("Name servers. Default: the node's."),
  search_domain: hostName.optional().describe('The DNS search domain.'),
};

/** Where a NIC is plugged in. A network gives these to its NICs, and a NIC may set its own. */
export const linkKeys = {
  bridge: bridge.optional().describe('The bridge on the node.'),
  vlan: vlan.optional().describe('The VLAN tag.'),
  mtu: mtu.optional().describe("The MTU, or 1 for the bridge's. Default: the bridge's."),
  gateway: ipv4.optional().describe('The gateway for a static address. Only `net0` inherits one.'),
  gateway6: ipv6.optional().describe('The gateway for a static IPv6 address.'),
};

const IP = '`dhcp`, or an address with its prefix, such as `10.0.0.5/24`';
const IPV6 = '`auto`, `dhcp`, or an address with its prefix, such as `fd00::5/64`';

export const nicKeys = {
  network: z.string().optional().describe("One of `networks`. Default: the cluster's bridge and gateway."),
  ...linkKeys,
  mac: mac.optional().describe('The MAC address. Default: Proxmox picks one.'),
  ip: z
    .union([z.literal('dhcp'), z.cidrv4(IP)], IP)
    .optional()
    .describe('`dhcp`, or an address with its prefix. Default: `dhcp` on `net0`, and none on the others.'),
  ipv6: z
    .union([z.enum(['auto', 'dhcp']), z.cidrv6(IPV6)], IPV6)
    .optional()
    .describe('`auto`, `dhcp`, or an address with its prefix.'),
  firewall: z.boolean().optional().describe("Pass its traffic through Proxmox's firewall. Default: false."),
};

const ha = z.strictObject({
  nodes: z
    .union([z.array(hostLabel).min(1), z.record(hostLabel, z.int().min(0).max(1000))])
    .describe(
      "The only nodes that it may run on. In a map the higher number is preferred; a list prefers the guest's own.",
    ),
  apart_from: z.array(z.string()).optional().describe('HA guests that it must not share a node with. Needs Proxmox 9.'),
  failback: z
    .boolean()
    .optional()
    .describe(
      'Move it back when a preferred node returns. Default: true, except for a new VM with a PCI or USB device.',
    ),
  max_restart: z.int().min(0).default(1).describe('How often to try a failed start again on the same node.'),
  max_relocate: z.int().min(0).default(1).describe('How many other nodes to try after that.'),
});

const replication = z.strictObject({
  to: z.array(hostLabel).min(1).describe('The nodes that receive a copy of its ZFS disks.'),
  schedule: z.string().default('*/15').describe('A Proxmox calendar event, such as `*/5` or `mon..fri 22:00`.'),
  rate_mb_s: z.number().min(1).optional().describe('A limit on the bandwidth.'),
});

const startup = z.strictObject({
  order: z.int().min(0).optional().describe('Lower numbers start first and stop last.'),
  up_delay_s: z.int().min(0).optional().describe('How long the next guest waits after this one starts.'),
  down_delay_s: z.int().min(0).optional().describe('How long to wait for this guest to shut down.'),
});

const adoption = z.strictObject({
  read_only: z.boolean().optional().describe('Never change or destroy it. Default: false.'),
  ignore: z
    .array(z.enum(Object.keys(PARTS) as Part[]))
    .optional()
    .describe('The parts that stay as they are on the guest.'),
  name: z
    .string()
    .regex(/^[\w.-]*$/, 'its name in Proxmox, or `""` if it has none')
    .optional()
    .describe('Its name in Proxmox, where the site calls it something else.'),
});

export const guestKeys = {
  enabled: z.boolean().optional().describe('With `false` it is not made, and its VMID is kept free. Default: true.'),
  count: z
    .int()
    .min(0)
    .max(1000)
    .optional()
    .describe('So many, as `<name>-1` and on. Their VMIDs, addresses and MAC addresses count up.'),
  node: z
    .union([hostLabel, z.array(hostLabel).min(1)])
    .describe('The node that it is created on. With `count`, a list of nodes that take turns.'),
  vmid: vmid.describe('Its VMID. A changed VMID replaces the guest.'),
  adopt: z
    .union([z.boolean(), adoption])
    .optional()
    .describe('Take over the guest that has this VMID and name, and make none. `siteform import` writes this.'),
  storage: storageId.describe('The storage for its disks.'),
  description: z.string().optional().describe('Shown as its notes in Proxmox.'),
  tags: z.array(tag).optional().describe("Tags, beside the site's."),
  pool: poolId.optional().describe('Its resource pool, which siteform creates unless `cluster.existing_pools` has it.'),
  started: z.boolean().optional().describe('Whether it runs. Default: true.'),
  restart: z
    .enum(['auto', 'never'])
    .optional()
    .describe('With `never`, a change that needs a restart is made and left pending. Default: `auto`.'),
  on_boot: z.boolean().optional().describe('Whether it starts with its node. Default: as `started`.'),
  startup: startup.optional().describe("Its place in the node's start order."),
  ...nicKeys,
  network: z
    .union([z.literal(false), z.string()])
    .optional()
    .describe("The network of `net0`, or `false` for no NIC. Default: the cluster's bridge and gateway."),
  ...dnsKeys,
  ha: ha.optional().describe('Have Proxmox restart it on another node when its own fails.'),
  replication: replication.optional().describe('Copy its disks to other nodes on a schedule.'),
  ...machineKeys,
};

export type HaSettings = z.output<typeof ha>;
