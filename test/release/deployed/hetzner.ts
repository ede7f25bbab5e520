import type { HetznerApi } from '../../stand-ins/hetzner';
import type { Network } from '../../support/network';

/** The stand-in's lists, by their path in the API. */
const LISTS = {
  servers: 'servers',
  volumes: 'volumes',
  networks: 'networks',
  firewalls: 'firewalls',
  placement_groups: 'placementGroups',
  load_balancers: 'loadBalancers',
  ssh_keys: 'sshKeys',
  images: 'images',
} as const;

/** What a project holds, as its API lists it. Of the images, only snapshots are the project's own. */
export async function recordHetzner(net: Network): Promise<Record<string, any[]>> {
  const headers = { authorization: `Bearer ${net.env.HCLOUD_TOKEN}` };
  const record: Record<string, any[]> = {};
  for (const path of Object.keys(LISTS)) {
    const query = path === 'images' ? '?type=snapshot' : '';
    const answer: any = await (await net.fetch(`${net.env.HCLOUD_ENDPOINT}/${path}${query}`, { headers })).json();
    record[path] = answer[path];
  }
  return record;
}

/** Fills an empty project. No call chooses an id, so the things are put in place as they were listed. */
export function replayHetzner({ project }: HetznerApi, record: Record<string, any[]>) {
  for (const [path, list] of Object.entries(LISTS)) project[list].push(...structuredClone(record[path]!));
  for (const server of project.servers) server.placement_group &&= server.placement_group.id;
}
