import * as z from 'zod';
import { httpUrl, secretRef } from '../format/values';
import { gitKeys } from './git';

export const fluxSchema = z.strictObject({
  version: z
    .string()
    .regex(/^v2\.\d+\.\d+$/, 'a release such as `v2.9.4`')
    .describe("Flux's release."),
  ...gitKeys,
  path: z.string().min(1).default('./').describe('The folder of the repository that Flux applies.'),
  interval: z
    .string()
    .regex(/^(\d+(\.\d+)?(ms|s|m|h))+$/, 'a duration in `s`, `m` or `h`, such as `10m`')
    .default('10m')
    .describe('How often Flux undoes drift. It looks for new commits every minute.'),
  prune: z.boolean().default(true).describe('Whether Flux deletes what leaves the repository.'),
  sops_age_key: secretRef.optional().describe('An age key, with which Flux decrypts SOPS files.'),
  mirror: httpUrl
    .optional()
    .describe("Where releases lie, each in a folder named after its version. Default: Flux's own."),
  sha256: z
    .string()
    .regex(/^[0-9a-f]{64}$/, '64 hexadecimal digits')
    .optional()
    .describe("The checksum of the release's `install.yaml`. Default: the one that the release lists."),
});

export type FluxSettings = z.output<typeof fluxSchema>;
