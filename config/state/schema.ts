import * as z from 'zod';
import { freeForm, httpUrl, secretRef } from '../format/values';

const encryption = z.strictObject({
  passphrase: secretRef.optional().describe('The secret to encrypt with, of at least 16 characters.'),
  previous_passphrase: secretRef
    .optional()
    .describe('Also read a state that this secret encrypted: for one deploy, after changing or dropping `passphrase`.'),
  accept_unencrypted: z
    .boolean()
    .default(false)
    .describe('Also read a state that is not encrypted: for one deploy, after adding `passphrase`.'),
});

export const stateSchema = z.strictObject({
  backend: z
    .string()
    .regex(/^[a-z][a-z0-9_]*$/, "a backend's name, such as `s3` or `http`")
    .default('local')
    .describe('`local`, `s3`, `http`, or any other backend, whose settings then go under `terraform`.'),
  bucket: z.string().min(1).optional().describe('For `s3`: the bucket, which must exist.'),
  key: z.string().min(1).optional().describe("For `s3`: the state's path in the bucket. No two sites may share one."),
  region: z.string().min(1).optional().describe('For `s3`. Default: `AWS_REGION`, or `us-east-1` with an `endpoint`.'),
  endpoint: httpUrl.optional().describe("For `s3`: the address of a vendor other than AWS. It turns AWS's checks off."),
  encrypt: z.boolean().optional().describe('For `s3`: ask the server to encrypt the state at rest. Default: true.'),
  address: httpUrl.optional().describe('For `http`: the URL of the state.'),
  lock: z.boolean().optional().describe('For `s3` and `http`: hold a lock while working. Default: true.'),
  encryption: encryption.optional().describe('Encrypt state and plans before they are stored. Needs OpenTofu.'),
  terraform: freeForm.optional().describe("Merged last into the backend's block."),
});

export type StateSettings = z.output<typeof stateSchema>;
export type Encryption = z.output<typeof encryption>;
