import type { Command } from 'commander';
import { DIAGNOSTIC_FORMATS, type DiagnosticFormat } from '../../config/diagnostics/render';
import { findSites } from '../../config/folder/find';
import { count } from '../../lib/wording';
import { formatOption } from '../options';
import { reportDiagnostics } from '../output';
import { loadSites, sitesDirOf } from '../sites';

export function addCheck(program: Command): void {
  program
    .command('check')
    .description('report every problem in the sites, without using the network')
    .argument('[site...]', 'the sites to check (default: all)')
    .option('--fix', 'first correct what has one right answer, such as a misspelt key or a missing VMID')
    .addOption(formatOption(DIAGNOSTIC_FORMATS))
    .action(async (names: string[], { fix, format }: { fix?: boolean; format: DiagnosticFormat }) => {
      const fixes = fix
        ? (await import('../../operations/fix')).fixSites(findSites(sitesDirOf(program), names))
        : undefined;
      const sites = loadSites(program, names);
      const diagnostics = sites.flatMap((site) => site.diagnostics);
      reportDiagnostics(diagnostics, format, (found) => `Checked ${count(sites.length, 'site')}: ${found}.`, fixes);
    });
}
