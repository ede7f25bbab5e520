import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { siteFile } from '../../../config/settings/schema';
import { Source } from '../../../config/yaml/source';
import { SiteformError } from '../../../lib/errors';

/** The keys that `ssh` offers without being told to. */
const USUAL = ['id_ed25519', 'id_ecdsa', 'id_rsa', 'id_ed25519_sk', 'id_ecdsa_sk'].map((name) => `${name}.pub`);

export interface PublicKey {
  readonly file: string;
  readonly text: string;
  /** The private key's file, if `ssh` must be told of it. */
  readonly identity?: string;
}

/** The one in `given`, or else the user's own. */
export function findPublicKey(home: string, given?: string): PublicKey {
  const folder = join(home, '.ssh');
  const usual = USUAL.map((name) => join(folder, name));
  const others = (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => name.endsWith('.pub'))
    .map((name) => join(folder, name))
    // One without its private half may be somebody else's.
    .sort((a, b) => Number(hasPrivateHalf(b)) - Number(hasPrivateHalf(a)) || a.localeCompare(b));

  for (const file of given ? [given] : [...usual, ...others]) {
    const text = keyIn(file);
    if (text)
      return { file, text, identity: !usual.includes(file) && hasPrivateHalf(file) ? file.slice(0, -4) : undefined };
  }
  throw new SiteformError(
    given
      ? `${given} ${existsSync(given) ? 'is not a public key' : 'does not exist'}: give --ssh-key a \`.pub\` file`
      : `there is no public key in ${folder}, so nobody could log in to the VM.\n` +
          'Make one with `ssh-keygen -t ed25519`, or name its file with --ssh-key.',
  );
}

function hasPrivateHalf(file: string): boolean {
  return file.endsWith('.pub') && existsSync(file.slice(0, -4));
}

function keyIn(file: string): string | undefined {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return undefined;
  const { text } = Source.decode(file, readFileSync(file));
  return siteFile.schema.safeParse({ ssh_keys: [text] }).data?.ssh_keys[0];
}
