import type { Command } from 'commander';
import { toDiagnostics } from '../../config/diagnostics/diagnostic';
import { exampleKeysIn } from '../../operations/doctor/example-key';
import type { Wishes } from '../../operations/platforms/platform';
import { askYesOrNo } from '../approval';
import { openSite } from '../open-site';
import { outOption, withConsent, withWishes } from '../options';
import { printDiagnostics } from '../output';

interface Options extends Wishes {
  readonly out: string;
  readonly yes?: boolean;
  readonly allowPowerCut: string[];
  readonly verify: boolean;
  readonly timeout: number;
}

export function addUp(program: Command): void {
  withConsent(withWishes(program.command('up')))
    .description('review the plan, apply it, and verify the clusters')
    .argument('<site>')
    .addOption(outOption())
    .action(async (name: string, { yes, timeout, ...options }: Options) => {
      const site = await openSite(program, name);
      printDiagnostics(toDiagnostics(name, exampleKeysIn(site)));
      const approve = askYesOrNo('Apply this?', yes);
      const { up } = await import('../../operations/deploy/up');
      await up(site, { ...options, timeoutS: timeout }, approve);
    });
}
