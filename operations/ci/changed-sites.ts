import execa from 'execa';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, relative } from 'node:path';
import { findSites } from '../../config/folder/find';
import { stackFolder } from '../../config/state/stack-folder';
import { SiteformError } from '../../lib/errors';
import { packageRoot } from '../../lib/package-root';
import { siteform } from './runner';

export interface Changes {
  /** New sites, and those whose synthesized output differs. */
  readonly changed: readonly string[];
  readonly removed: readonly string[];
}

/** For each site, a digest of its output. It is absent for a site that does not synthesize. */
type Outputs = Map<string, string | undefined>;

async function git(cwd: string, args: string[], env: NodeJS.ProcessEnv = {}): Promise<string> {
  const { failed, stdout, stderr } = await execa('git', args, { cwd, env, reject: false });
  if (!failed) return stdout;
  throw new SiteformError(
    `git ${args[0]} failed. The checkout needs its history, with \`fetch-depth: 0\`.\n${stderr ?? ''}`,
  );
}

/** Compares what the last commit synthesizes to with what the commit from which it left `base` does. */
export async function changedSites(sitesDir: string, base: string): Promise<Changes> {
  const root = await git(sitesDir, ['rev-parse', '--show-toplevel']);
  const sitesPath = relative(root, realpathSync(sitesDir));
  const fork = await git(root, ['merge-base', 'HEAD', '--end-of-options', base]);
  const files = (await git(root, ['diff', '--name-only', '-z', fork, 'HEAD'])).split('\0').filter(Boolean);

  const scratch = mkdtempSync(join(tmpdir(), 'siteform-changed-'));
  try {
    const before = await outputsAt(fork, root, sitesPath, scratch);
    const after = await outputsAt('HEAD', root, sitesPath, scratch);
    const all = files.some((file) => isPartOfSiteform(file, root, sitesPath));
    const sites = findSites(sitesDir).map((dir) => basename(dir));
    return {
      changed: sites.filter((site) => all || !after.get(site) || after.get(site) !== before.get(site)),
      removed: [...before.keys()].filter((site) => !sites.includes(site)),
    };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Both commits are synthesized by the same siteform, so a change to siteform itself has to count for every site. */
function isPartOfSiteform(file: string, root: string, sitesPath: string): boolean {
  if (/^package(-lock)?\.json$/.test(basename(file))) return true;
  const isOwnRepository = realpathSync(packageRoot) === root;
  return isOwnRepository && !file.startsWith(`${sitesPath}/`) && !/^(docs|test)\/|\.md$/.test(file);
}

/** Output holds relative paths, so each commit is unpacked at the same place. */
async function outputsAt(commit: string, root: string, sitesPath: string, scratch: string): Promise<Outputs> {
  const [tree, out] = [join(scratch, 'tree'), join(scratch, 'out')];
  for (const folder of [tree, out]) rmSync(folder, { recursive: true, force: true });
  mkdirSync(tree);
  const env = { GIT_INDEX_FILE: join(scratch, 'index') };
  await git(root, ['read-tree', commit], env);
  await git(root, ['checkout-index', '--all', `--prefix=${tree}/`], env);

  const sitesDir = join(tree, sitesPath);
  const entries = existsSync(sitesDir) ? readdirSync(sitesDir, { withFileTypes: true }) : [];
  await siteform(['--sites', sitesDir, 'synth', '--out', out], { cwd: tree });
  const sites = entries.filter((entry) => !entry.isFile() && !entry.name.startsWith('.'));
  return new Map(sites.map(({ name }) => [name, digest(stackFolder(out, name))]));
}

function digest(folder: string): string | undefined {
  if (!existsSync(folder)) return undefined;
  const hash = createHash('sha256');
  for (const file of readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort()) {
    if (statSync(join(folder, file)).isFile()) hash.update(`${file}\0`).update(readFileSync(join(folder, file)));
  }
  return hash.digest('hex');
}
