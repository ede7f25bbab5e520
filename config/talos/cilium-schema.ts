import * as z from 'zod';
import { ipv4, ipv4Cidr } from '../format/values';
import { knownChart } from '../kubernetes/addon-schema';

const range = z
  .string()
  .refine(
    (text) => /^[^-]+-[^-]+$/.test(text) && text.split('-').every((end) => ipv4.safeParse(end).success),
    'an address, a range such as `10.0.0.16/28`, or `FIRST-LAST`',
  );

export const ciliumSchema = z.strictObject({
  ...knownChart('1.19.4', 'https://helm.cilium.io'),
  hubble: z.boolean().default(false).describe("Whether to run Hubble's relay and UI."),
  load_balancer: z
    .strictObject({
      addresses: z
        .array(z.union([ipv4Cidr, ipv4, range], 'an address, a range such as `10.0.0.16/28`, or `FIRST-LAST`'))
        .min(1)
        .describe('What services of type LoadBalancer are given: addresses, CIDR ranges, or `FIRST-LAST`.'),
      announce_from: z.enum(['workers', 'all']).default('all').describe('The nodes that answer ARP for them.'),
      interfaces: z
        .array(z.string().min(1))
        .min(1)
        .optional()
        .describe('Regular expressions for the links to announce on. Default: all.'),
    })
    .optional()
    .describe('An address pool, announced on the local network. Proxmox only.'),
});
