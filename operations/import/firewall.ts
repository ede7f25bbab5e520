import { guestPath } from '../../clients/proxmox/api';
import type { LiveCluster } from '../../clients/proxmox/cluster';
import { CLUSTER_FIREWALL, readFirewall } from '../../clients/proxmox/firewall';
import { count } from '../../lib/wording';
import type { Draft } from './draft';

/** Rules that were made by hand stay where they are, whatever a site adds, so none is written as the site's. */
export async function notesOnFirewall(live: LiveCluster, drafts: readonly Draft[]): Promise<string[]> {
  if (!(await live.may('/', 'Sys.Audit')) || !(await readFirewall(live, CLUSTER_FIREWALL)).isOn) return [];
  for (const draft of drafts) {
    const { isOn, rules } = await readFirewall(live, `${guestPath(draft.guest)}/firewall`);
    if (isOn) draft.notes.push(`its firewall stays on, with its ${count(rules.length, 'rule')}`);
  }
  return ["the cluster's firewall is on, and stays as it is. A `firewall` in the site adds its rules to those"];
}
