import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export interface Repository {
  readonly dir: string;
  /** Runs the command, and gives what it printed. It throws on any other exit status than the one expected. */
  siteform(args: string[], status?: number): string;
}

/** Gives `work` a scratch repository with a copy of `sites`, and the command of a built checkout, with no engine. */
export function withRepository<T>(checkout: string, sites: string, work: (repository: Repository) => T): T {
  const dir = mkdtempSync(join(tmpdir(), 'siteform-release-'));
  const siteform = (args: string[], expected = 0) => {
    const { status, stdout, stderr } = spawnSync(process.execPath, [join(checkout, 'dist/siteform.js'), ...args], {
      cwd: dir,
      env: { PATH: '/nowhere' },
      encoding: 'utf8',
    });
    if (status !== expected) throw new Error(`siteform ${args.join(' ')} exited with ${status}:\n${stderr}`);
    return stdout;
  };
  try {
    copySites(sites, join(dir, 'sites'));
    return work({ dir, siteform });
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

/** Without what a deploy from that folder may have left there. */
export function copySites(from: string, to: string) {
  cpSync(from, to, { recursive: true, filter: (file) => !/terraform\.tfstate|known_hosts|\/\.[^/]+$/.test(file) });
}
