import type { Command } from 'commander';
import { resolve } from 'node:path';
import { hasErrors } from '../../config/diagnostics/diagnostic';
import { shownPath } from '../../lib/shown-path';
import { count } from '../../lib/wording';
import { outOption } from '../options';
import { printDiagnostics } from '../output';
import { loadSites } from '../sites';

export function addSynth(program: Command): void {
  program
    .command('synth')
    .description('check the sites, and write a Terraform stack for each')
    .argument('[site...]', 'the sites to write (default: all)')
    .addOption(outOption())
    .action(async (names: string[], { out }: { out: string }) => {
      const sites = loadSites(program, names);
      const diagnostics = sites.flatMap((site) => site.diagnostics);
      printDiagnostics(diagnostics);

      const { stackFile, synthesize } = await import('../../stacks/synth');
      synthesize(sites, out);
      for (const { name, site } of sites) {
        const file = shownPath(resolve(stackFile(out, name)));
        console.log(
          site ? `Wrote ${file} (${count(site.machines.size, 'machine')})` : `Wrote nothing for ${name}: it has errors`,
        );
      }
      if (hasErrors(diagnostics)) process.exitCode = 1;
      else if (!process.env.CDKTF_OUTDIR) console.log(NEXT);
    });
}

const NEXT = `
Next, edit a site to match your hardware and put its credentials in .env. Then:
  npx --no siteform plan SITE    shows what would change
  npx --no siteform up SITE      applies it, as does \`cdktf deploy SITE\``;
