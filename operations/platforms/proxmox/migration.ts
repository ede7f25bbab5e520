// The provider would replace a container for another node, so `up` moves it: shut down, and after all its other edits.
import { isOn, parseProperties, type ProxmoxApi } from '../../../clients/proxmox/api';
import { LiveCluster } from '../../../clients/proxmox/cluster';
import { volumesOf as declaredVolumesOf } from '../../../config/proxmox/model';
import type { Muster } from './muster';
import type { Present } from './roster';
import type { Edit } from './slots/edits';
import { volumesOf } from './volumes';

export function migrationOf({ name, declared, live, entry }: Present, { offline, scene }: Muster): Edit[] {
  if (declared?.kind !== 'container' || declared.ha || declared.adopt?.readOnly) return [];
  const isAsked = entry?.wasPlaced || (scene.only?.includes(name) && !scene.restored?.includes(name));
  if (declared.node === live.node || offline.has(declared.node) || !isAsked) return [];
  const differences = [{ path: 'node_name', before: live.node, after: declared.node }];
  return [{ slot: 'node', action: 'migrate', params: { target: declared.node }, differences, keys: [], takes: 'stop' }];
}

/** Proxmox finds most of these only once the container is down, and a missing bridge only once it has moved. */
export async function obstacleToMigration(api: ProxmoxApi, { live, declared }: Present): Promise<Edit['obstacle']> {
  if (!declared) return undefined;
  const cluster = new LiveCluster(api);
  const { node, nics } = declared;
  if (!(await cluster.isOnline(node))) return { fact: `finds no node \`${node}\``, help: 'name a node of the cluster' };
  if (!(await cluster.may(`/vms/${live.vmid}`, 'VM.Migrate'))) {
    return { fact: 'needs VM.Migrate, which the token lacks', help: 'add it to the role' };
  }
  if (live.hastate) return { fact: 'is under HA that the site does not set up', help: 'move it in Proxmox' };

  const planned = new Map(declaredVolumesOf(declared).map(({ slot, storage }) => [slot, storage]));
  for (const { id, slot = '' } of volumesOf(live)) {
    if (id.startsWith('/')) {
      if (isOn(parseProperties(live.config[slot]).shared)) continue;
      return {
        fact: `has ${id} of its node`,
        help: `give ${slot} \`shared: true\` if \`${node}\` has that folder too`,
      };
    }
    const storage = planned.get(slot) ?? id.replace(/:.*/, '');
    const [here, there] = await Promise.all([live.node, node].map((each) => cluster.storage(each, storage)));
    if (!here?.active || !there?.active) {
      const fact = `needs \`${storage}\` on both \`${live.node}\` and \`${node}\``;
      return { fact, help: 'move it by way of a storage that both have' };
    }
    if (live.config.parent !== undefined && !here.shared && !['zfspool', 'btrfs'].includes(here.type)) {
      return { fact: `has snapshots on \`${storage}\``, help: 'delete them first' };
    }
  }
  const bridges = await cluster.bridges(node);
  const lacking = Object.values(nics).find(({ bridge }) => !bridges.includes(bridge));
  return lacking && { fact: `finds no bridge \`${lacking.bridge}\` on \`${node}\``, help: 'make that first' };
}
