import execa from 'execa';
import { SiteformError } from '../lib/errors';
import { shownPath } from '../lib/shown-path';
import { isInstalled } from './programs';

/** The exit statuses of sops. */
const NO_KEY = 128;
const DAMAGED = [24, 25, 51, 52];

/** The content of a file, which `sops` decrypts into a pipe. `env` tells it where the key is. */
export async function decrypt(file: string, env: NodeJS.ProcessEnv = process.env): Promise<Record<string, unknown>> {
  const name = shownPath(file);
  if (!isInstalled('sops')) throw new SiteformError(`to read ${name}, siteform needs the program sops, on PATH`);
  const args = ['--decrypt', '--input-type=yaml', '--output-type=json', file];
  const { exitCode, stdout } = await execa('sops', args, { env, extendEnv: false, reject: false, stdin: 'inherit' });
  if (exitCode === 0) return JSON.parse(stdout);
  // What sops says is not passed on, as it quotes a value that it cannot decrypt.
  if (DAMAGED.includes(exitCode)) {
    throw new SiteformError(
      `${name} is damaged: take the last good one from Git, and change it only with \`sops edit\``,
    );
  }
  const problem =
    exitCode === NO_KEY
      ? `none of your keys opens ${name}. Set SOPS_AGE_KEY or SOPS_AGE_KEY_FILE`
      : `sops cannot read ${name}`;
  throw new SiteformError(`${problem}; \`sops decrypt ${name}\` says more`);
}
