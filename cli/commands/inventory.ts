import type { Command } from 'commander';
import { existsSync } from 'node:fs';
import type { Site } from '../../config/model';
import { SiteformError } from '../../lib/errors';
import { lateAddressesIn, type MachineValues } from '../../steps/runner/late';
import { openSite } from '../open-site';

export function addInventory(program: Command): void {
  program
    .command('inventory')
    .description("print a site's Ansible inventory, with the addresses that Terraform knows")
    .argument('<site>')
    .action(async (name: string) => {
      const site = await openSite(program, name);
      const { inventoryOf, knownHostsOf, manifestOf } = await import('../../steps/inventory');
      const { forgetRebuiltMachines } = await import('../../steps/runner/known-hosts');
      const manifest = manifestOf(site);
      const needsState = lateAddressesIn(manifest).length > 0 || existsSync(knownHostsOf(site));
      const machines = needsState ? await deployedMachines(site) : {};
      await forgetRebuiltMachines(knownHostsOf(site), machines);
      console.log(JSON.stringify(inventoryOf(site, { machines, manifest }), null, 2));
    });
}

/** Most of an inventory is of use without the state, so being unable to read it is only a warning. */
async function deployedMachines(site: Site): Promise<Record<string, MachineValues>> {
  const { machinesIn, readOutputs } = await import('../../operations/deploy/outputs');
  try {
    return machinesIn(await readOutputs(site));
  } catch (error) {
    if (!(error instanceof SiteformError)) throw error;
    console.error(`warning: the inventory has only fixed addresses, because ${error.message}`);
    return {};
  }
}
