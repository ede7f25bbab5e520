import type { Command } from 'commander';
import type { BackupOptions } from '../../operations/recovery/backup';
import { renderPoints } from '../../operations/recovery/point';
import { openSite } from '../open-site';
import { formatOption, outOption } from '../options';
import { printError } from '../output';

export function addBackup(program: Command): void {
  program
    .command('backup')
    .description("back up guests or a cluster's etcd now, or list backups and snapshots")
    .argument('<site>')
    .argument('[name...]', 'guests, patterns and clusters (default: all that the site backs up)')
    .option('--list', 'take none, and list those that exist')
    .option('--storage <id>', "where a guest's backup goes (default: where its job's go)")
    .addOption(formatOption(['text', 'json']))
    .addOption(outOption())
    .action(async (name: string, names: string[], options: BackupOptions & { format: string }) => {
      const site = await openSite(program, name);
      const { backup } = await import('../../operations/recovery/backup');
      const { points, failures } = await backup(site, names, options);
      if (options.format === 'json') console.log(JSON.stringify(points, null, 2));
      else
        process.stdout.write(
          renderPoints(points) || (failures.length > 0 ? '' : 'There is no backup that the token may see.\n'),
        );
      for (const failure of failures) printError(failure);
      if (failures.length > 0) process.exitCode = 1;
    });
}
