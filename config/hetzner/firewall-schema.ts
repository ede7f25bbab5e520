import * as ipaddr from 'ipaddr.js';
import * as z from 'zod';
import { hostLabel, ipAddress } from '../format/values';

const anyCidr = z.union([z.cidrv4(), z.cidrv6()]);

/** The range as Hetzner spells it, or undefined if Hetzner would refuse it. One address is a range of one. */
function canonical(text: string): string | undefined {
  const cidr = ipAddress.safeParse(text).success ? `${text}/${text.includes(':') ? 128 : 32}` : text;
  if (!anyCidr.safeParse(cidr).success) return undefined;
  const [address, bits] = ipaddr.parseCIDR(cidr);
  const first = (address.kind() === 'ipv4' ? ipaddr.IPv4 : ipaddr.IPv6).networkAddressFromCIDR(cidr).toString();
  return first === address.toString() ? `${first}/${bits}` : undefined;
}

const ranges = z
  .array(
    z
      .string()
      .refine(canonical, 'write one address, or a range by its first address, such as `203.0.113.0/24`')
      .overwrite((text) => canonical(text) ?? text),
  )
  .max(100);

function isPortRange(text: string): boolean {
  const [low = 0, high = low] = text.split('-').map(Number);
  return /^[1-9]\d*(-[1-9]\d*)?$/.test(text) && low <= high && high <= 65535;
}

const rule = z.strictObject({
  protocol: z.enum(['tcp', 'udp', 'icmp', 'esp', 'gre']).default('tcp').describe('The protocol.'),
  port: z
    .string()
    .refine(isPortRange, 'write a port from 1 to 65535, or a range such as `30000-32767`')
    .optional()
    .describe('A port or a range of ports, for `tcp` and `udp`.'),
  from: ranges.min(1).optional().describe('Lets traffic in from these addresses.'),
  to: ranges
    .min(1)
    .optional()
    .describe('Lets traffic out to these addresses. With its first such rule, a server can reach nothing else.'),
  pools: z.array(z.string()).min(1).optional().describe('The pools whose servers get the rule. Default: all.'),
});

export const firewallSchema = z.strictObject({
  talos_api_from: ranges.default([]).describe('Who may reach the Talos API, port 50000, on every Talos node.'),
  kube_api_from: ranges.default([]).describe('Who may reach the Kubernetes API, port 6443, on the control planes.'),
  ssh_from: ranges.default([]).describe('Who may reach SSH on the servers that do not run Talos.'),
  rules: z.record(hostLabel, rule).default({}).describe('Rules of your own, by name.'),
});

export type FirewallSettings = z.output<typeof firewallSchema>;
