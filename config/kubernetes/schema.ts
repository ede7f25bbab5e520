import * as z from 'zod';
import { ipv6Cidr, secretRef } from '../format/values';

const NAME = '[A-Za-z0-9]([\\w.-]{0,61}[A-Za-z0-9])?';
const KEY = `([a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?/)?${NAME}`;

export const nodeLabels = z.record(
  z.string().regex(new RegExp(`^${KEY}$`), 'a label such as `example.org/role`'),
  z.string().regex(new RegExp(`^(${NAME})?$`), 'up to 63 letters, digits and inner `-_.`'),
);

export const nodeTaints = z.array(
  z
    .string()
    .regex(
      new RegExp(`^${KEY}(=(${NAME})?)?:(NoSchedule|PreferNoSchedule|NoExecute)$`),
      '`key:Effect` or `key=value:Effect`, with NoSchedule, PreferNoSchedule or NoExecute',
    ),
);

export const s3Schema = z.strictObject({
  bucket: z.string().min(1).describe('The bucket, which must exist.'),
  endpoint: z
    .string()
    .regex(/^(https:\/\/)?[\w.-]+(:\d+)?\/?$/, 'a host name, with a port if it needs one')
    .optional()
    .describe("The S3 server, reached by HTTPS. Default: Amazon's."),
  region: z.string().min(1).optional().describe('The region.'),
  folder: z.string().min(1).optional().describe('A folder in the bucket.'),
  access_key: secretRef.describe('The access key.'),
  secret_key: secretRef.describe('The secret key.'),
});

export type S3 = z.output<typeof s3Schema>;

export const snapshotSchedule = z
  .string()
  .regex(/^([\w*/,?-]+( [\w*/,?-]+){4}|@(hourly|daily|weekly|monthly))$/, 'five cron fields, such as `0 */12 * * *`')
  .optional();

export const snapshotRetention = z.int().min(1).optional().describe('How many are kept. Default: 5.');

export interface Taint {
  readonly key: string;
  readonly value?: string;
  readonly effect: string;
}

export function parseTaint(text: string): Taint {
  const [pair = '', effect = ''] = text.split(':');
  const [key = '', value] = pair.split('=');
  return { key, value: value || undefined, effect };
}

export const ipv6RangeKeys = {
  pod_cidr6: ipv6Cidr
    .optional()
    .describe('An IPv6 range for the pods, beside the other: a /48 to /60. It cannot change later.'),
  service_cidr6: ipv6Cidr.optional().describe('The same for the services: a /108 or less.'),
};
