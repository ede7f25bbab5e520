import type { Command } from 'commander';
import type { RestoreOptions } from '../../operations/recovery/options';
import { askYesOrNo } from '../approval';
import { openSite } from '../open-site';
import { namesOption, outOption, wholeNumber, withClaims, withConsent } from '../options';

type Options = Omit<RestoreOptions, 'timeoutS'> & { readonly yes?: boolean; readonly timeout: number };

export function addRestore(program: Command): void {
  withConsent(withClaims(program.command('restore')))
    .description("bring back a guest or a cluster's etcd")
    .argument('<site>')
    .argument('<name>', 'a guest or a cluster')
    .option(
      '--from <id>',
      'a backup or snapshot from `backup --list`, or for a cluster a file (default: the newest backup)',
    )
    .option(
      '--as <vmid>',
      "restore a copy beside the guest, disconnected and not the site's",
      wholeNumber('Give a VMID.'),
    )
    .option('--no-backup', 'take no backup of what is overwritten')
    .addOption(namesOption('--allow-destroy <name>', 'let this guest or cluster lose data that the backup lacks'))
    .addOption(namesOption('--rebuild <name>', 'make this voter anew; one that exists needs --allow-destroy too'))
    .addOption(outOption())
    .action(async (siteName: string, name: string, { yes, timeout, ...options }: Options) => {
      const site = await openSite(program, siteName);
      const { restore } = await import('../../operations/recovery/restore');
      const approvals = { first: askYesOrNo('Restore it?', yes), rest: askYesOrNo('', true) };
      console.log(`\n${await restore(site, name, { ...options, timeoutS: timeout }, approvals)}`);
    });
}
