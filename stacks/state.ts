import { TerraformBackend, type TerraformStack } from 'cdktf';
import { join, relative } from 'node:path';
import type { Site } from '../config/model';
import { LOCAL_FILE, LOCAL_STATE, stateSecrets } from '../config/state/model';
import type { Encryption, StateSettings } from '../config/state/schema';
import { literal, RawBlock } from '../constructs/terraform';
import { merged } from '../lib/records';
import { stackDir } from './paths';

type Block = Record<string, unknown>;

/** What other vendors' S3 lacks: AWS's account services, its regions, its checksums, and a host name for each bucket. */
const NOT_AWS = {
  region: 'us-east-1',
  use_path_style: true,
  skip_credentials_validation: true,
  skip_metadata_api_check: true,
  skip_region_validation: true,
  skip_requesting_account_id: true,
  skip_s3_checksum: true,
};

/** The content of the backend's block, for Terraform run in `workDir`. */
export function backendBlock(state: StateSettings, siteDir: string, workDir: string): Block {
  const { backend, bucket, key, region, endpoint, encrypt = true, address, lock = true, terraform = {} } = state;
  // Forgejo, Gitea and GitLab all lock in this way.
  const lockAddress = address?.replace(/\/*(\?|$)/, '/lock$1');
  const locking = {
    lock_address: lockAddress,
    lock_method: 'POST',
    unlock_address: lockAddress,
    unlock_method: 'DELETE',
  };
  const vendor = endpoint && { ...NOT_AWS, endpoints: { s3: endpoint } };
  const blocks: Record<string, Block> = {
    // Relative, so that a checkout can move.
    local: { path: literal(relative(workDir, join(siteDir, LOCAL_FILE))) },
    s3: { bucket, key, encrypt, use_lockfile: lock, ...vendor, ...(region && { region }) },
    http: { address, ...(lock && locking) },
  };
  return merged(blocks[backend], terraform) as Block;
}

/** OpenTofu's `encryption` block, with the variables that it reads. Only their names are in it. */
export function encryptionBlocks(encryption: Encryption): { terraform: Block; variable: Block } {
  const secrets = [...new Set(stateSecrets({ ...LOCAL_STATE, encryption }))];
  const forEach = (block: (name: string) => Block): Block =>
    Object.fromEntries(secrets.map((name) => [name, block(name)]));
  const aes = secrets.map((name) => `method.aes_gcm.${name}`);
  const plain = 'method.unencrypted.none';
  // The first method writes. Each of the others is tried in turn for reading.
  const methods = !encryption.passphrase ? [plain, ...aes] : encryption.accept_unencrypted ? [...aes, plain] : aes;
  const chain = ([method, ...rest]: string[]): Block => ({ method, ...(rest.length > 0 && { fallback: chain(rest) }) });
  return {
    variable: forEach(() => ({ type: 'string', sensitive: true })),
    terraform: {
      encryption: {
        // A key provider's name is stored in the state, and must be the same when that is read.
        key_provider: { pbkdf2: forEach((name) => ({ passphrase: `\${var.${name}}` })) },
        method: {
          aes_gcm: forEach((name) => ({ keys: `\${key_provider.pbkdf2.${name}}` })),
          ...(methods.includes(plain) && { unencrypted: { none: {} } }),
        },
        state: chain(methods),
        plan: { method: methods[0] },
      },
    },
  };
}

/** Any backend, with its settings as they are given. */
class Backend extends TerraformBackend {
  constructor(
    stack: TerraformStack,
    name: string,
    private readonly block: Block,
  ) {
    super(stack, 'backend', name);
  }

  protected synthesizeAttributes(): Block {
    return this.block;
  }

  getRemoteStateDataSource(): never {
    throw new Error("Another stack cannot refer to a site's stack. Read its outputs with a remote state data source.");
  }
}

export function addState(stack: TerraformStack, { dir, settings: { state = LOCAL_STATE } }: Site): void {
  new Backend(stack, state.backend, backendBlock(state, dir, stackDir(stack)));
  if (state.encryption) new RawBlock(stack, 'encryption', encryptionBlocks(state.encryption));
}
