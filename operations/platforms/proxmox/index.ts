import { ProxmoxApi } from '../../../clients/proxmox/api';
import type { Platform } from '../platform';
import { kinds } from './kinds';
import { observe, searchOf } from './observe';
import { refuseForeignState, refuseStrangers } from './ownership';
import { CONNECTION, type Pages } from './page';
import { forgettingWhatIsGone } from './repairs';
import { membersOf, recognize } from './roster';
import { ProxmoxSurvey } from './survey';

export const proxmox: Platform = {
  name: 'proxmox',
  kinds,
  async observe(scene) {
    const { proxmox } = scene.site;
    if (!proxmox) return undefined;
    const { ownerTag } = proxmox.cluster;
    const api = new ProxmoxApi(proxmox.cluster);
    const page = (scene.page as Pages | undefined)?.[CONNECTION];

    const expected = membersOf(scene, proxmox, page);
    const { sightings, offline, authority } = await observe(api, expected, scene.command !== 'plan');
    const members = recognize(expected, { sightings, ownerTag, trustsOldNotes: !page, claimed: scene.claim ?? [] });
    refuseForeignState(members, page, { endpoint: api.endpoint, ownerTag, authority }, scene);
    refuseStrangers(members, scene);

    const search = searchOf(
      api,
      ownerTag,
      members.flatMap(({ live }) => live ?? []),
    );
    const forgotten = await forgettingWhatIsGone(scene.state, search);
    return new ProxmoxSurvey({ api, proxmox, scene, members, offline, authority, search, forgotten });
  },
};
