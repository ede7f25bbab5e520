import type { Command } from 'commander';
import { sitesDirOf } from '../sites';

export function addCi(program: Command): void {
  const ci = program.command('ci').description('the jobs of the GitHub and Forgejo workflows');
  const finish = (passed: boolean): void => void (process.exitCode = passed ? 0 : 1);

  ci.command('changed')
    .description('print the sites whose output the commits since BASE change')
    .argument('<base>', 'a branch or commit')
    .action(async (base: string) => {
      const { changedSites } = await import('../../operations/ci/changed-sites');
      for (const site of (await changedSites(sitesDirOf(program), base)).changed) console.log(site);
    });

  ci.command('plan')
    .description('plan the live sites that a pull request changes, and keep one comment up to date')
    .action(async () => {
      const { planJob } = await import('../../operations/ci/jobs');
      finish(await planJob(sitesDirOf(program), process.env));
    });

  ci.command('sites')
    .description("print the live sites as a step's output, for a job matrix")
    .argument('[site]', 'only this one')
    .action(async (site?: string) => {
      const { liveSites } = await import('../../operations/ci/live-sites');
      console.log(`sites=${JSON.stringify(liveSites(sitesDirOf(program), process.env, site))}`);
    });

  ci.command('deploy')
    .description('deploy the live sites, and verify them')
    .argument('[site]', 'only this one')
    .option('--allow-destroy <names>', 'machines and volumes that may be destroyed, separated by spaces', '')
    .action(async (site: string | undefined, options: { allowDestroy: string }) => {
      const { deployJob } = await import('../../operations/ci/jobs');
      const allowDestroy = options.allowDestroy.split(/[\s,]+/).filter(Boolean);
      finish(await deployJob(sitesDirOf(program), process.env, { site, allowDestroy }));
    });

  ci.command('drift')
    .description('fail if a live site differs from its files')
    .action(async () => {
      const { driftJob } = await import('../../operations/ci/jobs');
      finish(await driftJob(sitesDirOf(program), process.env));
    });
}
