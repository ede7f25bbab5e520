import * as z from 'zod';
import { hostLabel } from '../format/values';
import { addressRange, ruleKeys } from '../machines/firewall-schema';

const ranges = z.array(addressRange).max(100);

const rule = z.strictObject({
  ...ruleKeys,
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
