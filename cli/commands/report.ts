import type { Command } from 'commander';
import { writeFileSync } from 'node:fs';
import { SiteformError } from '../../lib/errors';
import { reportAsJson, reportOf } from '../../operations/report/report';
import { reportAsText } from '../../operations/report/terminal';
import { formatOption } from '../options';
import { usesColor } from '../output';
import { requireSite } from '../sites';

export function addReport(program: Command): void {
  program
    .command('report')
    .description("show each node's capacity, and what the loss of each node or location would take down")
    .argument('<site>', 'the site to report on')
    .option('--html <file>', 'write the report as one self-contained page')
    .addOption(formatOption(['text', 'json']))
    .action(async (name: string, { format, html }: { format: 'text' | 'json'; html?: string }) => {
      const report = reportOf(requireSite(program, name));
      if (html !== undefined) {
        const { reportAsHtml } = await import('../../operations/report/page');
        writePage(html, reportAsHtml(report));
      }
      if (format === 'json') process.stdout.write(reportAsJson(report));
      else if (html === undefined) process.stdout.write(reportAsText(report, usesColor(process.stdout)));
      else console.log(`Wrote ${html}`);
    });
}

function writePage(file: string, page: string): void {
  try {
    writeFileSync(file, page);
  } catch (error) {
    throw new SiteformError(`cannot write the page: ${(error as Error).message}`);
  }
}
