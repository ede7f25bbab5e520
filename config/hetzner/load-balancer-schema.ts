import * as z from 'zod';
import { freeForm, hostLabel, ipv4, machinePatterns, port, thingKeys } from '../format/values';
import { labels, location, range } from './values';

const service = z.strictObject({
  listen_port: port.describe('The port on the load balancer.'),
  destination_port: port.optional().describe('The port on the targets. Default: `listen_port`.'),
  protocol: z.enum(['tcp', 'http', 'https']).default('tcp').describe('`tcp` passes TLS through. `https` ends it.'),
  certificates: z.array(z.int().min(1)).default([]).describe('For `https`: the ids of certificates in the project.'),
  proxyprotocol: z.boolean().default(false).describe("Tell the targets each client's address by the PROXY protocol."),
  health_check: z
    .strictObject({
      port: port.optional().describe('Default: `destination_port`.'),
      path: z
        .string()
        .regex(/^\/\S*$/, 'a path that begins with `/`')
        .optional()
        .describe('Ask for this path by HTTP. Default: only connect.'),
    })
    .default({})
    .describe('How a target is judged, every 15 seconds.'),
});

export const loadBalancerSchema = z.strictObject({
  type: z.enum(['lb11', 'lb21', 'lb31']).default('lb11').describe('Its size.'),
  location: location.describe('Where it runs. Changing this replaces it, and its public address with it.'),
  ip: ipv4.describe("Its private address, in a pool's subnet or in its own."),
  subnet: range(30).optional().describe('A subnet of its own.'),
  public: z
    .boolean()
    .default(false)
    .describe('Give it a public address. No firewall applies to a load balancer, so everyone can then reach it.'),
  algorithm: z.enum(['round_robin', 'least_connections']).default('round_robin').describe('How it picks a target.'),
  targets: machinePatterns.optional().describe('The servers behind it, by name or pattern.'),
  services: z.record(hostLabel, service).default({}).describe('What it forwards, by name.'),
  labels: labels.optional().describe('Hetzner labels.'),
  protect: z.boolean().default(false).describe('Refuse to destroy it.'),
  terraform: freeForm.optional().describe('Merged last into its Terraform block.'),
  ...thingKeys,
});

export type LoadBalancerSettings = z.output<typeof loadBalancerSchema>;
