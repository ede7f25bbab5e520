import execa from 'execa';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SiteformError } from '../../lib/errors';

/**
 * Does `work` with a private key in an agent of its own, and hands it the variables that name the agent.
 * Unlike a key file, an agent also serves the connection to a jump host, and leaves nothing on the runner.
 */
export async function withSshKey<T>(key: string | undefined, work: (env: NodeJS.ProcessEnv) => Promise<T>): Promise<T> {
  if (!key) return work({});
  const folder = mkdtempSync(join(tmpdir(), 'siteform-agent-'));
  const env = { SSH_AUTH_SOCK: join(folder, 'socket') };
  const agent = execa('ssh-agent', ['-D', '-a', env.SSH_AUTH_SOCK], { reject: false });
  try {
    // The agent prints its address once it listens.
    await Promise.race([agent, new Promise((resolve) => agent.stdout?.once('data', resolve))]);
    const input = `${key.replaceAll('\r', '').trim()}\n`;
    const added = await execa('ssh-add', ['-'], {
      env: { ...env, SSH_ASKPASS_REQUIRE: 'never' },
      input,
      reject: false,
    });
    if (added.failed) {
      throw new SiteformError(
        `cannot load SITEFORM_SSH_KEY, which must be a private key with no passphrase: ${added.stderr || 'ssh-add is missing'}`,
      );
    }
    return await work(env);
  } finally {
    agent.kill();
    await agent;
    rmSync(folder, { recursive: true, force: true });
  }
}
