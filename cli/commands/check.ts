import type { Command } from 'commander';
import { DIAGNOSTIC_FORMATS, type DiagnosticFormat } from '../../config/diagnostics/render';
import { count } from '../../lib/wording';
import { formatOption } from '../options';
import { reportDiagnostics } from '../output';
import { loadSites } from '../sites';

export function addCheck(program: Command): void {
  program
    .command('check')
    .description('report every problem in the sites, without using the network')
    .argument('[site...]', 'the sites to check (default: all)')
    .addOption(formatOption(DIAGNOSTIC_FORMATS))
    .action((names: string[], { format }: { format: DiagnosticFormat }) => {
      const sites = loadSites(program, names);
      const diagnostics = sites.flatMap((site) => site.diagnostics);
      reportDiagnostics(diagnostics, format, (found) => `Checked ${count(sites.length, 'site')}: ${found}.`);
    });
}
