import type { Command } from 'commander';
import { enter } from '../open-site';
import { requireSite } from '../sites';

interface Options {
  readonly limit?: string;
  readonly check?: boolean;
}

export function addStep(program: Command): void {
  program
    .command('step')
    .description("run one of a site's Ansible steps, or list them")
    .argument('<site>')
    .argument('[name]', 'the step to run (default: list them)')
    .option('--limit <machine>', 'only on this machine or node, or on several with commas between')
    .option('--check', 'change nothing, and show what would change')
    .action(async (siteName: string, name: string | undefined, { limit, check }: Options) => {
      const site = requireSite(program, siteName);
      if (name !== undefined) {
        await enter(site);
        const { runSiteStep } = await import('../../operations/deploy/run-step');
        return runSiteStep(site, name, { limit: limit?.split(','), check });
      }
      const { steps } = (await import('../../steps/plan')).planSteps(site);
      const width = Math.max(...steps.map((step) => step.name.length));
      for (const { name, description, manual } of steps) {
        console.log(`${name.padEnd(width)}  ${description}${manual ? ' (only by hand)' : ''}`);
      }
      if (steps.length === 0) console.log(`The site \`${site.name}\` needs no step.`);
    });
}
