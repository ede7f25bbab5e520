import * as z from 'zod';
import { hostLabel, machinePatterns, thingKeys } from '../../format/values';
import { addressRange, ruleKeys } from '../../machines/firewall-schema';

const rule = z.strictObject({
  ...ruleKeys,
  from: z
    .array(z.string().min(1))
    .min(1)
    .describe('Addresses, ranges, machines by name or `*` pattern, nodes, or names of `networks`.'),
  guests: machinePatterns.optional().describe('The guests that admit it. Default: all, unless `nodes` is true.'),
  nodes: z.boolean().default(false).describe('Whether the nodes admit it.'),
  ...thingKeys,
});

export const firewallSchema = z.strictObject({
  admin_from: z
    .array(addressRange)
    .min(1)
    .describe("Where the site is deployed and looked after from. These reach Proxmox, SSH and the clusters' APIs."),
  guests: machinePatterns.optional().describe('More guests to filter, beside those that a rule names.'),
  rules: z.record(hostLabel, rule).default({}).describe('Rules of your own, by name.'),
  ...thingKeys,
});
