import { HetznerProject } from '../../../clients/hetzner';
import { deletes } from '../../review/changes';
import { joined } from '../judgements';
import type { Platform, Survey } from '../platform';
import { creationsIn, takingBack } from '../repair';
import { costOf } from './cost';
import { inventoryOf } from './inventory';
import { judge, type ServerBackup } from './judge';
import { kinds } from './kinds';
import { server } from './kinds/server';
import { leftoversIn } from './leftovers';
import { type Page, possessionsIn, refuseForeignState } from './ownership';
import { powerOf } from './power';
import { Retirement } from './retirement';
import { Teardown } from './teardown';

export const hetzner: Platform = {
  name: 'hetzner',
  kinds,
  async observe(scene) {
    const { site, things } = scene;
    const { hetzner } = site;
    if (!hetzner) return [];
    const project = new HetznerProject();
    const inventory = await inventoryOf(project);
    const possessions = possessionsIn(scene.state, inventory);
    refuseForeignState(possessions, hetzner, scene);

    // By the address that each is to have, once the plan has told.
    const servers = new Map<string, number>();
    const teardown = scene.command === 'down' ? new Teardown(inventory, hetzner, scene) : undefined;
    const retirement = new Retirement(hetzner, scene);
    const survey: Survey = {
      async recover(plan) {
        const found = leftoversIn(inventory, hetzner, plan.resource_changes ?? []);
        return creationsIn(plan).flatMap((creation) => {
          const known = found.get(creation.address);
          return known ? takingBack(creation, plan, known) : [];
        });
      },
      async judge(changes, plan) {
        for (const { address, change } of plan.resource_changes ?? []) {
          if (things.at(address).kind === server && change.before) servers.set(address, Number(change.before.id));
        }
        const losesServer = changes.some((change) => deletes(change) && things.at(change.address).kind === server);
        const backups = losesServer ? await project.list<ServerBackup>('images', { type: 'backup' }) : [];
        return joined([
          judge(changes, { plan, inventory, possessions, scene, backups }),
          teardown?.judge() ?? retirement.judge(inventory, changes, plan),
          { changes: [], ...(await costOf(project, plan, possessions, scene)) },
        ]);
      },
      retirees: (which) => retirement.retirees(which),
      sweep: teardown?.isNeeded ? () => teardown.sweep() : undefined,
      finish: async () => (await teardown?.finish()) ?? [],
      controlsOf(address) {
        const id = servers.get(address) ?? possessions.find((each) => each.address === address)?.live?.id;
        return id !== undefined && things.at(address).kind === server ? powerOf(project, id) : undefined;
      },
      page: (): Page => ({ site: site.name }),
    };
    return [survey];
  },
};
