import execa from 'execa';
import { join } from 'node:path';
import { readVariables, withoutShared } from '../../clients/env';
import { Redactor } from '../../clients/secrets';
import { environmentOf } from '../../clients/site-env';
import { secretsIn } from '../../config/load';
import { Source } from '../../config/yaml/source';
import { packageRoot } from '../../lib/package-root';

/** Jobs for one site may meet at its lock, and should then wait rather than fail. */
const LOCK_WAIT = '-lock-timeout=10m';
const DEFAULTS = { TF_CLI_ARGS_plan: LOCK_WAIT, TF_CLI_ARGS_apply: LOCK_WAIT, NO_COLOR: '1' };
const SECRET_NAME = /^TF_VAR_|TOKEN|PASS|SECRET|KEY|CONN_STR/;

/** Runs siteform's own commands on one site, with its variables and those that the workflow was given. */
export class Runner {
  /** For the site's steps. */
  readonly sshKey?: string;
  private readonly env: NodeJS.ProcessEnv;
  private readonly redactor: Redactor;

  private constructor(
    private readonly sitesDir: string,
    all: NodeJS.ProcessEnv,
  ) {
    const { SITEFORM_ENV: _, SITEFORM_SSH_KEY, GITHUB_TOKEN: __, ...env } = all;
    this.sshKey = SITEFORM_SSH_KEY;
    // A command that lacked a name of the site's SOPS file would decrypt that again.
    this.env = { ...DEFAULTS, ...env, ...(SITEFORM_SSH_KEY && { SITEFORM_SSH_KEY: '' }) };
    const secrets = Object.entries(all).filter(([name]) => SECRET_NAME.test(name));
    this.redactor = new Redactor(secrets.flatMap(([, value]) => value ?? []));
  }

  /** `SITEFORM_ENV` stands for the working folder's `.env`, so the site's own files outrank it. */
  static async for(sitesDir: string, site: string, env: NodeJS.ProcessEnv): Promise<Runner> {
    const shared = readVariables(Source.decode('SITEFORM_ENV', Buffer.from(env.SITEFORM_ENV ?? '')));
    // A workflow gives a secret that the repository lacks as an empty value.
    const given = Object.entries(withoutShared(env)).filter(([name, value]) => value && !(name in shared));
    const folder = secretsIn(join(sitesDir, site));
    return new Runner(sitesDir, await environmentOf(folder, { ...env, ...shared }, Object.fromEntries(given)));
  }

  /** Returns what the command printed. A comment is public and is not masked as a log is, so secrets are taken out again. */
  async capture(args: readonly string[]): Promise<{ stdout: string; stderr: string; failed: boolean }> {
    const { stdout, stderr, failed } = await this.start(args, {});
    return { stdout: this.redactor.redact(stdout), stderr: this.redactor.redact(stderr), failed };
  }

  /** Lets the command print as it goes, and says whether it succeeded. */
  async show(args: readonly string[], env: NodeJS.ProcessEnv = {}): Promise<boolean> {
    return !(await this.start(args, { stdout: 'inherit', stderr: 'inherit', env })).failed;
  }

  private start(args: readonly string[], options: execa.Options): execa.ExecaChildProcess {
    return siteform(['--sites', this.sitesDir, ...args], {
      ...options,
      env: { ...this.env, ...options.env },
      extendEnv: false,
    });
  }
}

export function siteform(args: readonly string[], options: execa.Options): execa.ExecaChildProcess {
  const command = [join(packageRoot, 'dist', 'siteform.js'), ...args];
  return execa(process.execPath, command, { stdin: 'ignore', reject: false, ...options });
}
