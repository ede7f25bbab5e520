// What the workflows do. Each job returns whether it passed, and goes on to the next site after one that fails.
import { SiteformError } from '../../lib/errors';
import { changedSites } from './changed-sites';
import { renderComment, type SitePlan } from './comment';
import { isLive, liveSites, obstacleTo } from './live-sites';
import { PullRequest } from './pull-request';
import { Runner } from './runner';
import { withSshKey } from './ssh-agent';

/** Plans the live sites whose output a pull request changes, and keeps the result in one comment. */
export async function planJob(sitesDir: string, env: NodeJS.ProcessEnv): Promise<boolean> {
  const pullRequest = new PullRequest(env);
  if (pullRequest.fromFork) {
    console.log('This pull request comes from a fork, so nothing is planned.');
    return true;
  }
  const { changed, removed } = await changedSites(sitesDir, pullRequest.baseCommit);
  const plans: SitePlan[] = [];
  for (const site of changed.filter((name) => isLive(name, env))) {
    const plan = await planSite(site, sitesDir, env);
    console.log([plan.review, plan.failure].filter(Boolean).join('\n'));
    plans.push(plan);
  }
  if (plans.length === 0) console.log('This pull request changes no live site.');

  const liveAndRemoved = removed.filter((site) => isLive(site, env));
  const notLive = changed.filter((site) => !isLive(site, env));
  const comment = renderComment({ commit: pullRequest.headCommit, plans, notLive, removed: liveAndRemoved });
  await pullRequest.comment(comment, { onlyUpdate: plans.length + liveAndRemoved.length === 0 });
  return plans.every(({ failure }) => failure === undefined);
}

/** A runner for a site, or why there can be none. */
async function runnerFor(site: string, sitesDir: string, env: NodeJS.ProcessEnv): Promise<Runner | string> {
  try {
    return obstacleTo(site, sitesDir) ?? (await Runner.for(sitesDir, site, env));
  } catch (error) {
    if (error instanceof SiteformError) return error.message;
    throw error;
  }
}

async function planSite(site: string, sitesDir: string, env: NodeJS.ProcessEnv): Promise<SitePlan> {
  const runner = await runnerFor(site, sitesDir, env);
  if (typeof runner === 'string') return { site, review: '', failure: runner };
  const { stdout, stderr, failed } = await runner.capture(['plan', site, '--format', 'markdown', '--one-at-a-time']);
  return { site, review: stdout, failure: failed ? stderr : undefined };
}

export interface DeployOptions {
  /** @default - every live site */
  readonly site?: string;
  readonly allowDestroy: readonly string[];
}

/** Deploys, and then plans again to see that nothing is left to do. */
export async function deployJob(sitesDir: string, env: NodeJS.ProcessEnv, options: DeployOptions): Promise<boolean> {
  if (env.GITHUB_EVENT_NAME?.startsWith('pull_request')) throw new SiteformError('a pull request is never deployed');
  const sites = liveSites(sitesDir, env, options.site);
  const allowed = options.allowDestroy.map((name) => `--allow-destroy=${name}`);
  return forEachSite(sites, sitesDir, env, async (site, runner) => {
    const isDeployed = await withSshKey(runner.sshKey, (agent) =>
      runner.show(['up', site, '--yes', ...allowed], agent),
    );
    if (!isDeployed) return 'was not deployed';
    const settled = await runner.show(['plan', site, '--detailed-exitcode']);
    return settled ? undefined : 'was deployed, but does not match its files';
  });
}

/** Compares every live site with its files, and changes nothing. */
export function driftJob(sitesDir: string, env: NodeJS.ProcessEnv): Promise<boolean> {
  return forEachSite(liveSites(sitesDir, env), sitesDir, env, async (site, runner) => {
    const matches = await runner.show(['plan', site, '--detailed-exitcode']);
    return matches ? undefined : 'differs from its files, or could not be planned';
  });
}

/** `work` returns what went wrong with a site, if anything did. That becomes an annotation of the run. */
async function forEachSite(
  sites: readonly string[],
  sitesDir: string,
  env: NodeJS.ProcessEnv,
  work: (site: string, runner: Runner) => Promise<string | undefined>,
): Promise<boolean> {
  if (sites.length === 0) console.log('No site is live: name them in the repository variable SITEFORM_LIVE_SITES.');
  let passed = true;
  for (const site of sites) {
    const runner = await runnerFor(site, sitesDir, env);
    const failure =
      typeof runner === 'string' ? runner : await work(site, runner).then((what) => what && `\`${site}\` ${what}`);
    console.log(failure ? `::error::${failure}` : `\`${site}\` matches its files.`);
    passed &&= !failure;
  }
  return passed;
}
