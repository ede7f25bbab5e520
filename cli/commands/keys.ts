import type { Command } from 'commander';
import { openSite } from '../open-site';

export function addKeys(program: Command): void {
  program
    .command('keys')
    .description("print a Talos cluster's keys, from the state or else from a control plane")
    .argument('<site>')
    .argument('[cluster]', "the cluster's name (default: the only one)")
    .option('--talosconfig <file>', 'ask a control plane with this (default: the one that `up` has saved)')
    .action(async (name: string, cluster: string | undefined, { talosconfig }: { talosconfig?: string }) => {
      const site = await openSite(program, name);
      const { fetchKeys } = await import('../../operations/recovery/keys');
      process.stdout.write(await fetchKeys(site, cluster, talosconfig));
    });
}
