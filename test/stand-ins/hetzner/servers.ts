import { z } from 'zod';
import { actionsOn, editable, type View } from './collections';
import { applyFirewall } from './firewalls';
import { attach, attachment, detach } from './networks';
import { requireRoomIn, viewPlacementGroup } from './placement-groups';
import { find, type Project, remove, requireFreeName, type Thing } from './project';
import { labels, reference, refuseIf, route } from './route';

const hostname = z.string().regex(/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?(\.[a-z\d]([a-z\d-]{0,61}[a-z\d])?)*$/i);

// The API never gives `user_data` and `ssh_keys` back. They are kept for tests to read.
const view: View = ({ user_data, ssh_keys, ignores_shutdown, ...server }, project) => ({
  ...server,
  placement_group:
    server.placement_group && viewPlacementGroup(find(project.placementGroups, server.placement_group), project),
  volumes: project.volumes.filter((volume) => volume.server === server.id).map(({ id }) => id),
});

function typeSoldIn(project: Project, type: number | string, location: Thing): Thing {
  const serverType = find(project.serverTypes, type);
  const offer = serverType.locations.find(({ name }: any) => name === location.name);
  refuseIf(!offer, 'invalid_input', `server type ${serverType.name} is not sold in ${location.name}`);
  refuseIf(!offer.available, 'resource_unavailable', `server type ${serverType.name} is sold out`, 412);
  return serverType;
}

const requireOff = (server: Thing) => refuseIf(server.status !== 'off', 'server_not_stopped', 'server must be stopped');

const create = route(
  'POST /servers',
  {
    name: hostname,
    server_type: reference,
    image: reference,
    location: z.string(),
    labels,
    user_data: z
      .string()
      .refine((text) => Buffer.byteLength(text) <= 32_768, 'is longer than 32 KiB')
      .optional(),
    ssh_keys: z.array(reference).default([]),
    firewalls: z.array(z.strictObject({ firewall: z.int() })).default([]),
    placement_group: z.int().optional(),
    public_net: z
      .strictObject({ enable_ipv4: z.boolean(), enable_ipv6: z.boolean() })
      .default({ enable_ipv4: true, enable_ipv6: true }),
    start_after_create: z.boolean().default(true),
  },
  ({ project, body: { firewalls, public_net, start_after_create, ...body } }) => {
    requireFreeName(project.servers, body.name);
    const location = find(project.locations, body.location);
    const server_type = typeSoldIn(project, body.server_type, location);
    const fitting = project.images.filter(({ architecture }) => architecture === server_type.architecture);
    const { ipv4, ipv6Prefix } = project.publicAddresses();
    const offline = !public_net.enable_ipv4 && !public_net.enable_ipv6;
    refuseIf(offline && start_after_create, 'invalid_input', 'a server with no network cannot start');
    if (body.placement_group) requireRoomIn(project, body.placement_group);

    const fields = {
      ...body,
      location,
      server_type,
      image: find(fitting, body.image),
      ssh_keys: body.ssh_keys.map((key) => find(project.sshKeys, key).name),
      placement_group: body.placement_group ?? null,
      status: start_after_create ? 'running' : 'off',
      primary_disk_size: server_type.disk,
      public_net: {
        ipv4: public_net.enable_ipv4 ? { ip: ipv4, blocked: false, dns_ptr: '' } : null,
        ipv6: public_net.enable_ipv6 ? { ip: `${ipv6Prefix}/64`, blocked: false, dns_ptr: [] } : null,
        floating_ips: [],
        firewalls: [],
      },
      private_net: [],
      protection: { delete: false, rebuild: false },
      backup_window: null,
      iso: null,
      locked: false,
      rescue_enabled: false,
      included_traffic: null,
      ingoing_traffic: null,
      outgoing_traffic: null,
    };
    for (const { firewall } of firewalls) applyFirewall(find(project.firewalls, firewall), fields);
    const server = view(project.add(project.servers, fields), project);
    return { server, action: project.action('create_server'), next_actions: [], root_password: null };
  },
);

const action = actionsOn('servers', (project) => project.servers);

export const serverRoutes = [
  ...editable({ path: 'servers', key: 'server', of: (project) => project.servers, view }, hostname),
  create,
  route('DELETE /servers/{id}', {}, ({ project, id }) => {
    remove(project.servers, find(project.servers, id));
    for (const volume of project.volumes) if (volume.server === id) volume.server = null;
    for (const balancer of project.loadBalancers) {
      balancer.targets = balancer.targets.filter((target: any) => target.server.id !== id);
    }
    return { action: project.action('delete_server') };
  }),
  action('poweron', {}, (server) => (server.status = 'running')),
  action('poweroff', {}, (server) => (server.status = 'off')),
  // The action only presses the button, and succeeds whatever the system does.
  action('shutdown', {}, (server) => server.ignores_shutdown || (server.status = 'off')),
  action('enable_backup', {}, (server) => (server.backup_window = '22-02')),
  action('disable_backup', {}, (server) => (server.backup_window = null)),
  action('change_protection', { delete: z.boolean(), rebuild: z.boolean() }, (server, body) => {
    refuseIf(body.delete !== body.rebuild, 'invalid_input', 'delete and rebuild must have the same value');
    server.protection = body;
  }),
  action('change_type', { server_type: reference, upgrade_disk: z.boolean() }, (server, body, project) => {
    requireOff(server);
    const type = typeSoldIn(project, body.server_type, server.location);
    refuseIf(type.architecture !== server.server_type.architecture, 'invalid_server_type', 'another architecture');
    refuseIf(type.disk < server.primary_disk_size, 'invalid_server_type', 'the disk does not fit the new type');
    Object.assign(server, { server_type: type, status: 'running' });
    if (body.upgrade_disk) server.primary_disk_size = type.disk;
  }),
  action('attach_to_network', { ...attachment, alias_ips: z.array(z.ipv4()).default([]) }, (server, body, project) => {
    const attached = server.private_net.some(({ network }: any) => network === body.network);
    refuseIf(attached, 'server_already_attached', 'server is already attached to the network');
    Object.assign(attach(project, server, body), { alias_ips: body.alias_ips, mac_address: '86:00:00:00:00:01' });
  }),
  action('detach_from_network', { network: z.int() }, (server, body, project) => detach(project, server, body.network)),
  action('add_to_placement_group', { placement_group: z.int() }, (server, body, project) => {
    requireOff(server);
    requireRoomIn(project, body.placement_group);
    server.placement_group = body.placement_group;
  }),
  action('remove_from_placement_group', {}, (server) => (server.placement_group = null)),
];
