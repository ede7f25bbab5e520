import type { Command } from 'commander';
import { DIAGNOSTIC_FORMATS, type DiagnosticFormat } from '../../config/diagnostics/render';
import { enter } from '../open-site';
import { formatOption } from '../options';
import { reportDiagnostics } from '../output';
import { loadSites } from '../sites';

export function addDoctor(program: Command): void {
  program
    .command('doctor')
    .description('compare a site with the live Proxmox cluster and Hetzner project, changing nothing')
    .argument('<site>')
    .addOption(formatOption(DIAGNOSTIC_FORMATS))
    .action(async (name: string, { format }: { format: DiagnosticFormat }) => {
      const [{ site, diagnostics: offline = [] } = {}] = loadSites(program, [name]);
      if (site) await enter(site);
      // The warnings of a site that loads are left to `check`.
      const diagnostics = site ? await (await import('../../operations/doctor')).examine(site) : offline;
      reportDiagnostics(diagnostics, format, (found) =>
        site
          ? `Examined \`${site.name}\`: ${found}.`
          : `The site \`${name}\` has errors of its own, so the APIs were not asked.`,
      );
    });
}
