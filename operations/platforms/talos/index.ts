import type { Platform } from '../platform';
import { objectionToKeys } from './keys';
import { kinds } from './kinds';
import { membersOf } from './members';
import { Lookout } from './sightings';

/** Its machines are another platform's. */
export const talos: Platform = {
  name: 'talos',
  kinds,
  async observe(scene) {
    const clusters = scene.site.talos?.clusters ?? [];
    if (scene.command === 'down' || clusters.length === 0) return undefined;
    return {
      async judge(changes, plan) {
        const objections = clusters.map(async (cluster) => {
          const members = membersOf(cluster, plan, scene).filter(({ planned }) => planned);
          const sightings = await new Lookout(cluster, scene.state, scene.scratch).sight(members);
          return objectionToKeys(cluster, sightings, scene) ?? [];
        });
        return { changes, refusals: (await Promise.all(objections)).flat() };
      },
    };
  },
};
