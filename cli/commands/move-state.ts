import type { Command } from 'commander';
import { findSites } from '../../config/folder/find';
import { loadSite, secretsIn } from '../../config/load';
import { STATE_NOT_MOVED } from '../../config/state/rules';
import { SiteformError } from '../../lib/errors';
import { enterFolder } from '../open-site';
import { outOption } from '../options';
import { printDiagnostics } from '../output';
import { sitesDirOf } from '../sites';

export function addMoveState(program: Command): void {
  program
    .command('move-state')
    .description("bring a site's state to the place that site.yaml now names")
    .argument('<site>')
    .option('--start-empty', 'give up the earlier state, or say that there never was one')
    .addOption(outOption())
    .action(async (given: string, { out, startEmpty = false }: { out: string; startEmpty?: boolean }) => {
      const [dir = ''] = findSites(sitesDirOf(program), [given]);
      const { name, diagnostics } = loadSite(dir);
      const errors = diagnostics.filter(({ severity, rule }) => severity === 'error' && rule !== STATE_NOT_MOVED.name);
      printDiagnostics(errors);
      if (errors.length > 0) throw new SiteformError(`the site \`${name}\` has errors`);

      await enterFolder(secretsIn(dir));
      const { engineName } = await import('../../clients/programs');
      const { moveState } = await import('../../operations/state/move');
      const workspace = { name, dir, outDir: out, engine: engineName() };
      console.log(await moveState(workspace, startEmpty));
    });
}
