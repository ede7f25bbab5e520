import { z } from 'zod';
import { contains, first, gateway, hasHostBits, last, overlap, prefixOf } from './addresses';
import { actionsOn, editable, protectable, type View } from './collections';
import { find, type Project, remove, requireFreeName, type Thing } from './project';
import { labels, refuseIf, route } from './route';

const PRIVATE = ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16'];
const range = z.cidrv4().refine((cidr) => !hasHostBits(cidr), 'has host bits set');
const within = (outer: string, inner: string) => contains(outer, first(inner)) && contains(outer, last(inner));

const linkTo = (network: Thing, owner: Thing) => owner.private_net.find((link: any) => link.network === network.id);
const membersOf = (network: Thing, owners: Thing[]) => owners.filter((owner) => linkTo(network, owner));
const addressesIn = (network: Thing, project: Project): string[] =>
  membersOf(network, [...project.servers, ...project.loadBalancers]).flatMap((owner) => {
    const { ip, alias_ips = [] } = linkTo(network, owner);
    return [ip, ...alias_ips];
  });

const view: View = (network, project) => ({
  ...network,
  servers: membersOf(network, project.servers).map(({ id }) => id),
  load_balancers: membersOf(network, project.loadBalancers).map(({ id }) => id),
});

export function addNetwork(project: Project, fields: { name: string; ip_range: string; labels?: object }): Thing {
  requireFreeName(project.networks, fields.name);
  const fits = PRIVATE.some((block) => within(block, fields.ip_range)) && prefixOf(fields.ip_range) <= 24;
  refuseIf(!fits, 'invalid_input', 'ip_range must be a private range of /24 or larger');
  const defaults = { subnets: [], routes: [], expose_routes_to_vswitch: false, protection: { delete: false } };
  return project.add(project.networks, { ...defaults, ...fields });
}

/** The real API also picks an address when none is given. This one does not, since a site must never leave that to it. */
export const attachment = { network: z.int(), ip: z.ipv4(), ip_range: range.optional() };

/** Joins a server or a load balancer to a network, and returns the new link. */
export function attach(project: Project, owner: Thing, body: z.infer<z.ZodObject<typeof attachment>>): object {
  const network = find(project.networks, body.network);
  const subnet = network.subnets.find(({ ip_range }: any) => contains(ip_range, body.ip));
  refuseIf(!subnet || subnet.ip_range !== (body.ip_range ?? subnet.ip_range), 'invalid_input', 'ip is in no subnet');
  refuseIf(subnet.network_zone !== owner.location.network_zone, 'invalid_input', 'subnet is in another network zone');
  const reserved = [gateway(network.ip_range), first(subnet.ip_range), last(subnet.ip_range), '172.31.1.1'];
  const taken = [...reserved, ...addressesIn(network, project)].includes(body.ip);
  refuseIf(taken, 'ip_not_available', `ip ${body.ip} is not available`);
  const link = { network: network.id, ip: body.ip };
  owner.private_net.push(link);
  return link;
}

export function detach(project: Project, owner: Thing, networkId: number): void {
  const link = linkTo(find(project.networks, networkId), owner);
  refuseIf(!link, 'not_found', `${owner.name} is not attached to the network`, 404);
  owner.private_net.splice(owner.private_net.indexOf(link), 1);
}

const action = actionsOn('networks', (project) => project.networks);

export const networkRoutes = [
  ...editable({ path: 'networks', key: 'network', of: (project) => project.networks, view }),
  route(
    'POST /networks',
    { name: z.string().min(1), ip_range: range, labels, expose_routes_to_vswitch: z.boolean().optional() },
    ({ project, body }) => ({ network: view(addNetwork(project, body), project) }),
  ),
  route('DELETE /networks/{id}', {}, ({ project, id }) => {
    const network = find(project.networks, id);
    remove(project.networks, network);
    for (const owner of [...project.servers, ...project.loadBalancers]) {
      owner.private_net = owner.private_net.filter((link: any) => link.network !== id);
    }
    return undefined;
  }),
  action(
    'add_subnet',
    {
      type: z.literal('cloud'),
      ip_range: range,
      network_zone: z.enum(['eu-central', 'us-east', 'us-west', 'ap-southeast']),
    },
    (network, body) => {
      const others: any[] = network.subnets;
      refuseIf(!within(network.ip_range, body.ip_range), 'invalid_input', 'subnet is outside the network');
      refuseIf(prefixOf(body.ip_range) > 30, 'invalid_input', 'subnet is smaller than /30');
      refuseIf(others.length >= 50, 'resource_limit_exceeded', 'a network has at most 50 subnets', 403);
      for (const other of others) {
        refuseIf(overlap(other.ip_range, body.ip_range), 'invalid_input', `subnet overlaps ${other.ip_range}`);
        refuseIf(other.network_zone !== body.network_zone, 'invalid_input', 'a network has one zone');
      }
      others.push({ ...body, gateway: gateway(network.ip_range) });
    },
  ),
  action('delete_subnet', { ip_range: range }, (network, { ip_range }, project) => {
    const index = network.subnets.findIndex((subnet: any) => subnet.ip_range === ip_range);
    refuseIf(index < 0, 'not_found', 'subnet was not found', 404);
    // The real code is service_error, which the provider retries for many minutes.
    const used = addressesIn(network, project).some((address) => contains(ip_range, address));
    refuseIf(used, 'invalid_input', 'cannot remove subnet because servers are attached to it');
    network.subnets.splice(index, 1);
  }),
  action('add_route', { destination: range, gateway: z.ipv4() }, (network, body) => {
    const isUsable = contains(network.ip_range, body.gateway) && body.gateway !== gateway(network.ip_range);
    refuseIf(!isUsable, 'invalid_input', 'gateway is not usable');
    refuseIf(
      network.routes.some(({ destination }: any) => destination === body.destination),
      'invalid_input',
      'route overlaps another',
    );
    network.routes.push(body);
  }),
  action('delete_route', { destination: range, gateway: z.ipv4() }, (network, body) => {
    const index = network.routes.findIndex(
      (each: any) => each.destination === body.destination && each.gateway === body.gateway,
    );
    refuseIf(index < 0, 'not_found', 'route was not found', 404);
    network.routes.splice(index, 1);
  }),
  protectable(action),
];
