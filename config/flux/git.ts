// A Git repository and the way into it, as both Flux and ansible-pull take them.
import * as z from 'zod';
import type { Finding, RuleInfo } from '../diagnostics/rule';
import { secretRef } from '../format/values';
import { marks } from '../yaml/marks';
import type { Place } from '../yaml/tree';

export const gitKeys = {
  url: z
    .string()
    .regex(
      /^(https?:\/\/|ssh:\/\/[\w.-]+@)([\w.-]+|\[[\da-f:]+\])(:\d+)?\/[^\s?#]+$/i,
      'a URL such as `https://host/path` or `ssh://git@host/path`, with no credentials in it',
    )
    .describe('The repository. SSH takes the form `ssh://git@host/path`.')
    .register(marks, { sensitive: true }),
  branch: z
    .string()
    .regex(/^[^\s~^:?*[\\-][^\s~^:?*[\\]*$/, 'the name of a branch')
    .default('main')
    .describe('The branch.'),
  token: secretRef.optional().describe('A token or password, for an HTTPS URL.'),
  username: z.string().regex(/^\S+$/, 'a user name').default('git').describe('The user name that goes with the token.'),
  ssh_key: secretRef.optional().describe('A private key without a passphrase, for an SSH URL.'),
  known_hosts: z
    .string()
    .trim()
    .regex(/^\S+ (ssh|ecdsa|sk)-\S+ AAAA/m, 'what `ssh-keyscan` prints for the server')
    .optional()
    .describe("The server's host keys, as `ssh-keyscan` prints them. An SSH URL needs them."),
};

export interface GitSource {
  readonly at: Place;
  readonly url: string;
  readonly branch: string;
  readonly username: string;
  /** The name of a secret, as is `sshKey`. */
  readonly token?: string;
  readonly sshKey?: string;
  readonly knownHosts?: string;
}

export function resolveGit(value: z.output<z.ZodObject<typeof gitKeys>>, at: Place): GitSource {
  const { url, branch, username, token, ssh_key, known_hosts } = value;
  return { at, url, branch, username, token: token?.secret, sshKey: ssh_key?.secret, knownHosts: known_hosts };
}

export const GIT_CREDENTIALS: RuleInfo = {
  name: 'git-credentials',
  severity: 'error',
  why: "A token works only over HTTP, and a key only over SSH. Nobody is there to confirm an SSH server's host key, so the site must give it.",
};

export function* checkGitCredentials({ url, at }: GitSource): Iterable<Finding> {
  const isSsh = /^ssh:/i.test(url);
  const misplaced = (isSsh ? ['token'] : ['ssh_key', 'known_hosts']).find((key) => at.has(key));
  if (misplaced) {
    const help = isSsh ? 'use `ssh_key`, or an `https://` URL' : 'use `token`, or an `ssh://` URL';
    return yield { at: at.get(misplaced).key, message: `\`${misplaced}\` does not go with this URL`, help };
  }
  for (const key of isSsh ? ['ssh_key', 'known_hosts'].filter((key) => !at.has(key)) : []) {
    const help = key === 'ssh_key' ? 'add `ssh_key: { secret: name }`' : 'add what `ssh-keyscan` prints for the server';
    yield { at: at.get('url'), message: `an SSH URL needs \`${key}\``, help, missing: key };
  }
}
