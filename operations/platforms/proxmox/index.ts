import { ProxmoxApi } from '../../../clients/proxmox/api';
import type { Proxmox } from '../../../config/proxmox/model';
import type { Platform, Scene } from '../platform';
import { kinds } from './kinds';
import { type Observation, observe, searchOf } from './observe';
import { refuseForeignState, refuseStrangers } from './ownership';
import { CONNECTION, type Pages } from './page';
import { forgettingWhatIsGone } from './repairs';
import { type Member, membersOf, recognize } from './roster';
import { ProxmoxSurvey } from './survey';

export interface Muster extends Omit<Observation, 'sightings'> {
  readonly api: ProxmoxApi;
  readonly members: readonly Member[];
}

/** Finds the site's guests on the cluster. It throws if the state does not belong there. */
export async function muster(scene: Scene, proxmox: Proxmox): Promise<Muster> {
  const { ownerTag } = proxmox.cluster;
  const api = new ProxmoxApi(proxmox.cluster);
  const page = (scene.page as Pages | undefined)?.[CONNECTION];

  const expected = membersOf(scene, proxmox, page);
  const { sightings, offline, authority } = await observe(api, expected, scene.command !== 'plan');
  const members = recognize(expected, { sightings, ownerTag, trustsOldNotes: !page, claimed: scene.claim ?? [] });
  refuseForeignState(members, page, { endpoint: api.endpoint, ownerTag, authority }, scene);
  return { api, members, offline, authority };
}

export const proxmox: Platform = {
  name: 'proxmox',
  kinds,
  async observe(scene) {
    const { proxmox } = scene.site;
    if (!proxmox) return undefined;
    const found = await muster(scene, proxmox);
    refuseStrangers(found.members, scene);

    const guests = found.members.flatMap(({ live }) => live ?? []);
    const search = searchOf(found.api, proxmox.cluster.ownerTag, guests);
    const forgotten = await forgettingWhatIsGone(scene.state, search);
    return new ProxmoxSurvey({ ...found, proxmox, scene, search, forgotten });
  },
};
