import execa from 'execa';
import { join } from 'node:path';
import { readVariables } from '../../clients/env';
import { Redactor } from '../../clients/secrets';
import { Source } from '../../config/yaml/source';
import { packageRoot } from '../../lib/package-root';

/** Jobs for one site may meet at its lock, and should then wait rather than fail. */
const LOCK_WAIT = '-lock-timeout=10m';
const SECRET_NAME = /^TF_VAR_|TOKEN|PASS|SECRET|KEY|CONN_STR/;

/** Runs siteform's own commands for a job, with the credentials that the workflow was given. */
export class Runner {
  private readonly env: NodeJS.ProcessEnv;
  private readonly redactor: Redactor;

  constructor(
    readonly sitesDir: string,
    env: NodeJS.ProcessEnv,
  ) {
    const { SITEFORM_ENV = '', SITEFORM_SSH_KEY, GITHUB_TOKEN, ...inherited } = env;
    const given = readVariables(Source.decode('SITEFORM_ENV', Buffer.from(SITEFORM_ENV)));
    this.env = { TF_CLI_ARGS_plan: LOCK_WAIT, TF_CLI_ARGS_apply: LOCK_WAIT, NO_COLOR: '1', ...inherited, ...given };
    const variables = Object.entries({ ...this.env, SITEFORM_SSH_KEY, GITHUB_TOKEN });
    this.redactor = new Redactor(variables.flatMap(([name, value]) => (value && SECRET_NAME.test(name) ? value : [])));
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
