// What a site's clusters have made in the project, outside the state, and how each is known to be theirs.
import { instancesIn } from '../../../clients/engine/state';
import type { Hetzner } from '../../../config/hetzner/model';
import { bearsMark, GROUP_LABEL } from '../../../config/kubernetes/pools';
import { volumeLabels } from '../../../config/kubernetes/records';
import type { Scene } from '../platform';
import type { Live } from './kind';
import type { Inventory } from './leftovers';

export interface Offspring {
  readonly servers: readonly Live[];
  readonly balancers: readonly Live[];
  /** The load balancers in the site's network, and the volumes on its servers, that may be another cluster's. */
  readonly doubtful: readonly Live[];
  readonly volumes: readonly (Live & { readonly cluster: string })[];
}

/** The id of the site's network, once it exists. With the state lost, its name and label tell, as they do for a deploy. */
export function networkIdOf(
  { network, labels }: Hetzner,
  inventory: Inventory,
  { state }: Pick<Scene, 'state'>,
): number {
  const recorded = instancesIn(state).get('hcloud_network.network')?.attributes.id;
  const found = inventory
    .get('networks')
    ?.find((live) => live.name === network.name && live.labels.site === labels.site);
  return Number(network.existingId ?? recorded ?? found?.id);
}

export function offspringIn(inventory: Inventory, hetzner: Hetzner, scene: Pick<Scene, 'state'>): Offspring {
  const network = networkIdOf(hetzner, inventory, scene);
  const isInside = ({ private_net = [] }: Live): boolean => private_net.some((link) => link.network === network);
  const all = inventory.get('servers') ?? [];

  // The autoscaler attaches a server to the network only after it has made it.
  const servers = all.filter((live) => {
    const group = live.labels[GROUP_LABEL] ?? '';
    const isJoining =
      live.private_net?.length === 0 && group.startsWith(hetzner.prefix.replaceAll('.', '-').toLowerCase());
    return bearsMark(group, hetzner) && (isInside(live) || isJoining);
  });
  const recorded = [...instancesIn(scene.state)].filter(([address]) => address.startsWith('hcloud_server.'));
  const declared = all.filter(
    (live) =>
      isInside(live) &&
      live.labels.site === hetzner.labels.site &&
      hetzner.servers.some(({ hostname }) => hostname === live.name),
  );
  const ours = new Set([
    ...recorded.map(([, { attributes }]) => Number(attributes.id)),
    ...[...declared, ...servers].map(({ id }) => id),
  ]);
  const isOurs = (id: number | null | undefined): boolean => ours.has(id ?? Number.NaN);

  // The controller's label names no cluster. Only the targets do or, with none, a network that nobody else is in.
  const ofServices = (inventory.get('load_balancers') ?? []).filter(
    ({ labels, targets = [] }) =>
      'hcloud-ccm/service-uid' in labels && targets.every(({ server }) => isOurs(server?.id)),
  );
  const isAlone = hetzner.network.existingId === undefined && all.every((live) => isOurs(live.id) || !isInside(live));
  const isProven = (live: Live): boolean => Boolean(live.targets?.length) || (isAlone && isInside(live));

  const claimed = (inventory.get('volumes') ?? []).filter(({ labels }) => labels['managed-by'] === 'csi-driver');
  const isLabelled = ({ labels }: Live): boolean =>
    Object.entries(volumeLabels(labels.cluster ?? '', hetzner)).every(([key, value]) => labels[key] === value);
  return {
    servers,
    balancers: ofServices.filter(isProven),
    volumes: claimed
      .filter((live) => isLabelled(live) && (!live.server || isOurs(live.server)))
      .map((live) => ({ ...live, cluster: live.labels.cluster ?? '' })),
    doubtful: [
      ...ofServices.filter((live) => isInside(live) && !isProven(live)),
      ...claimed.filter((live) => !isLabelled(live) && isOurs(live.server)),
    ],
  };
}
