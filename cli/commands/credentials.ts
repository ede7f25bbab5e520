import type { Command } from 'commander';
import { openSite } from '../open-site';

const COMMANDS = [
  ['kubeconfig', "print the administrator's kubeconfig of a Talos or k3s cluster", 'fetchKubeconfig'],
  ['talosconfig', "print the administrator's talosconfig of a Talos cluster", 'fetchTalosconfig'],
] as const;

export function addCredentials(program: Command): void {
  for (const [name, description, fetch] of COMMANDS) {
    program
      .command(name)
      .description(description)
      .argument('<site>')
      .argument('[cluster]', "the cluster's name (default: the only one)")
      .action(async (siteName: string, cluster: string | undefined) => {
        const site = await openSite(program, siteName);
        const credentials = await import('../../operations/deploy/credentials');
        process.stdout.write(await credentials[fetch](site, cluster));
      });
  }
}
