// What is installed with Helm once a cluster runs.
import * as z from 'zod';
import { foreignSettings, ipv4, ipv4Cidr, secretRef } from '../format/values';

const chartVersion = z
  .string()
  .regex(/^v?1\.\d+\.\d+(-[\w.]+)?$/, 'a whole version, such as `1.19.4`')
  .transform((version) => version.replace(/^v/, ''));

function repository(fallback: string): z.ZodDefault<z.ZodURL> {
  return z
    .url({ protocol: /^(https?|oci)$/, error: 'a URL that begins with `https://`, `http://` or `oci://`' })
    .default(fallback)
    .describe('The Helm repository, or the OCI location, that holds the chart.');
}

const values = foreignSettings.default({}).describe("Helm values, merged over siteform's. `null` removes one.");

const range = z
  .string()
  .refine(
    (text) => /^[^-]+-[^-]+$/.test(text) && text.split('-').every((end) => ipv4.safeParse(end).success),
    'an address, a range such as `10.0.0.16/28`, or `FIRST-LAST`',
  );

export const ciliumSchema = z.strictObject({
  version: chartVersion.describe('The version of the chart.'),
  repository: repository('https://helm.cilium.io'),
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
  values,
});

export const hcloudControllerSchema = z.strictObject({
  version: chartVersion.describe('The version of the chart.'),
  repository: repository('https://charts.hetzner.cloud'),
  token: secretRef.optional().describe('The API token that it keeps in the cluster. Default: `HCLOUD_TOKEN`.'),
  values,
});
