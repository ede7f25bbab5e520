import { type Command, InvalidArgumentError } from 'commander';
import { toDiagnostics } from '../../config/diagnostics/diagnostic';
import { exampleKeysIn } from '../../operations/doctor/example-key';
import type { Wishes } from '../../operations/platforms/platform';
import { askToApply } from '../approval';
import { namesOption, outOption, withWishes } from '../options';
import { printDiagnostics } from '../output';
import { requireSite } from '../sites';

interface Options extends Wishes {
  readonly out: string;
  readonly yes?: boolean;
  readonly allowPowerCut: string[];
  readonly verify: boolean;
  readonly timeout: number;
}

export function addUp(program: Command): void {
  withWishes(program.command('up'))
    .description('review the plan, apply it, and verify the clusters')
    .argument('<site>')
    .option('-y, --yes', 'apply without asking')
    .addOption(namesOption('--allow-power-cut <name>', 'cut the power of this machine if it does not shut down'))
    .option('--no-verify', "do not wait for the clusters' nodes to be ready")
    .option('--timeout <seconds>', 'how long to wait for them, and for a machine to shut down', seconds, 600)
    .addOption(outOption())
    .action(async (name: string, { yes, timeout, ...options }: Options) => {
      const site = requireSite(program, name);
      printDiagnostics(toDiagnostics(name, exampleKeysIn(site)));
      const approve = askToApply('Apply this? [y/N]', (answer) => /^y(es)?$/i.test(answer), yes ? 'yes' : undefined);
      const { up } = await import('../../operations/deploy/up');
      await up(site, { ...options, timeoutS: timeout }, approve);
    });
}

function seconds(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Give a whole number of seconds.');
  return Number(text);
}
