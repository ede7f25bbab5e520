import type { ResourceChange, Values } from '../../clients/engine/formats';
import { HetznerProject } from '../../clients/hetzner';
import type { Hetzner, LoadBalancer } from '../../config/hetzner/model';
import { contains } from '../../lib/addresses';
import { addressName } from '../../lib/terraform-name';

/** The fields that are read of any resource in a project. */
interface Live {
  readonly id: number;
  readonly name: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly subnets?: readonly { readonly ip_range: string }[];
  readonly private_net?: readonly { readonly network: number; readonly ip: string }[];
  readonly server?: number | null;
  readonly services?: readonly { readonly listen_port: number }[];
  readonly targets?: readonly { readonly server?: { readonly id: number } }[];
}

type Found = [address: string, known: Values];
type Finder = (type: string, name: string) => Live | undefined;

/** The resources that have a name and labels. The API's collection of each is its type in the plural. */
const NAMED = ['network', 'firewall', 'placement_group', 'server', 'volume', 'load_balancer'];

const addressOf = (type: string, name: string): string => `hcloud_${type}.${addressName(name)}`;

/**
 * What a plan would create although it exists, with its planned name and the site's label, as after a deploy that was
 * killed. For each address it gives the id, and the references that the plan could not know.
 */
export async function findHetznerLeftovers(
  hetzner: Hetzner,
  changes: readonly ResourceChange[],
  project = new HetznerProject(),
): Promise<Map<string, Values>> {
  const own = changes.filter(({ mode, type }) => mode === 'managed' && type.startsWith('hcloud_'));
  const creations = new Set(
    own.filter(({ change }) => change.actions.join() === 'create').map(({ address }) => address),
  );
  if (creations.size === 0) return new Map();

  const ours = new Map<string, Live>();
  for (const type of NAMED) {
    const all = await project.list<Live>(`${type}s`);
    const planned = own.filter((each) => each.type === `hcloud_${type}`);
    // What the state has under another address is about to be deleted there.
    const recorded = new Set(planned.map(({ change }) => Number(change.before?.id)));
    for (const { address, change } of planned.filter(({ change }) => change.after)) {
      const site = (change.after?.labels as Live['labels'] | null)?.site;
      const live = all.find(({ id, name, labels }) =>
        change.before
          ? id === Number(change.before.id)
          : name === change.after?.name && site && labels.site === site && !recorded.has(id),
      );
      if (live) ours.set(address, live);
    }
  }

  const find: Finder = (type, name) => ours.get(addressOf(type, name));
  const { existingId } = hetzner.network;
  const network =
    find('network', 'network') ?? (await project.list<Live>('networks')).find(({ id }) => id === existingId);
  const recordedIds = new Set(own.map(({ type, change }) => `${type} ${change.before?.id}`));
  const found: Found[] = [
    ...[...ours].map(([address, { id }]): Found => [address, { id: String(id) }]),
    ...(network ? subnets(hetzner, network, [...ours.values()]) : []),
    ...attachments(hetzner, find),
    ...hetzner.loadBalancers.flatMap((balancer) => [...loadBalancerParts(hetzner, balancer, find)]),
  ];
  return new Map(
    found.filter(([address, { id }]) => creations.has(address) && !recordedIds.has(`${address.split('.')[0]} ${id}`)),
  );
}

function* subnets({ network, pools, loadBalancers }: Hetzner, live: Live, ours: readonly Live[]): Iterable<Found> {
  const members = ours.flatMap(({ private_net = [] }) => private_net).filter((link) => link.network === live.id);
  for (const { name, subnet } of [
    ...pools,
    ...loadBalancers.map((one) => ({ ...one, name: `load_balancer_${one.name}` })),
  ]) {
    if (!subnet || !live.subnets?.some(({ ip_range }) => ip_range === subnet)) continue;
    // A subnet has no labels. In somebody else's network, only what is in it shows whose it is.
    const isOurs = network.existingId === undefined || members.some(({ ip }) => contains(subnet, ip));
    if (isOurs) yield [addressOf('network_subnet', name), { id: `${live.id}-${subnet}` }];
  }
}

function* attachments({ servers }: Hetzner, find: Finder): Iterable<Found> {
  for (const { name, volumes } of servers) {
    for (const { id } of volumes) {
      const volume = find('volume', id);
      if (volume?.server && volume.server === find('server', name)?.id) {
        yield [addressOf('volume_attachment', id), { id: String(volume.id) }];
      }
    }
  }
}

/** Taken from the live load balancer, since a Talos cluster adds parts that the model does not list. */
function* loadBalancerParts({ pools, servers }: Hetzner, balancer: LoadBalancer, find: Finder): Iterable<Found> {
  const { name, pool, subnet = pools.find((one) => one.name === pool)?.subnet } = balancer;
  const { id, private_net: [link] = [], services = [], targets = [] } = find('load_balancer', name) ?? {};
  if (link) {
    const known = { id: `${id}-${link.network}`, load_balancer_id: id, network_id: link.network };
    yield [addressOf('load_balancer_network', name), { ...known, subnet_id: `${link.network}-${subnet}` }];
  }
  for (const { listen_port } of services) {
    yield [addressOf('load_balancer_service', `${name}_${listen_port}`), { id: `${id}__${listen_port}` }];
  }
  for (const server of servers) {
    const server_id = find('server', server.name)?.id;
    if (!server_id || !targets.some((target) => target.server?.id === server_id)) continue;
    const known = { id: `lb-srv-tgt-${server_id}-${id}`, load_balancer_id: id, server_id };
    yield [addressOf('load_balancer_target', `${name}_${server.name}`), known];
  }
}
