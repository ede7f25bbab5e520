import execa from 'execa';
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { SiteformError } from '../lib/errors';
import { isInstalled } from './programs';

export function encryptFile(from: string, to: string, recipient: string): Promise<void> {
  return age(['--encrypt', `--recipient=${recipient}`, `--output=${to}`, from], 'encrypt the snapshot');
}

/** With the keys that SOPS would try. */
export function decryptFile(from: string, to: string, name: string): Promise<void> {
  const { SOPS_AGE_KEY: key = '', SOPS_AGE_KEY_FILE: file = '', XDG_CONFIG_HOME: config } = process.env;
  const folders = config ? [config] : ['.config', 'Library/Application Support'].map((each) => join(homedir(), each));
  const files = [file, ...folders.map((folder) => join(folder, 'sops/age/keys.txt'))].filter((each) =>
    existsSync(each),
  );
  const keys = [key, ...files.map((each) => readFileSync(each, 'utf8'))].join('\n');
  const purpose = `decrypt ${name} with the key in SOPS_AGE_KEY or SOPS_AGE_KEY_FILE`;
  return age(['--decrypt', '--identity=-', `--output=${to}`, from], purpose, keys);
}

async function age(args: readonly string[], purpose: string, input = ''): Promise<void> {
  if (!isInstalled('age')) throw new SiteformError(`to ${purpose}, siteform needs the program age, on PATH`);
  const { failed, stderr } = await execa('age', args, { input, reject: false });
  if (failed) throw new SiteformError(`cannot ${purpose}: ${stderr.split('\n')[0]}`);
}
