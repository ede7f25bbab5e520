import * as z from 'zod';
import { hostLabel, thingKeys } from '../../format/values';
import { dnsKeys, linkKeys } from './guest';

const ports = z.array(
  z
    .string()
    .max(15)
    .regex(/^[a-z]\w+(\.[1-9]\d{0,3})?$/i, 'an interface such as `eno2`, or a VLAN on one, such as `eno2.30`'),
);

const create = z.strictObject({
  ports: z
    .union([ports, z.record(hostLabel, ports)])
    .default([])
    .describe(
      'The interfaces that it joins, or those of each node that is to have it. `eno2.30` is VLAN 30 on `eno2`.',
    ),
  vlan_aware: z.boolean().default(false).describe('Whether it filters VLANs, which `trunks` needs.'),
});

export const networkSchema = z.strictObject({
  ...linkKeys,
  ...dnsKeys,
  create: create.optional().describe('Has siteform make its bridge, with no address. Default: it must exist.'),
  ...thingKeys,
});
