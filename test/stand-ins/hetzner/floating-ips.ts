import { z } from 'zod';
import { actionsOn, editable, protectable } from './collections';
import { find, remove, requireFreeName } from './project';
import { labels, route } from './route';

const action = actionsOn('floating_ips', (project) => project.floatingIps);

export const floatingIpRoutes = [
  ...editable({ path: 'floating_ips', key: 'floating_ip', of: (project) => project.floatingIps }),
  route(
    'POST /floating_ips',
    {
      type: z.literal('ipv4'),
      name: z.string().min(1),
      home_location: z.string(),
      description: z.string().optional(),
      labels,
    },
    ({ project, body }) => {
      requireFreeName(project.floatingIps, body.name);
      const floating_ip = project.add(project.floatingIps, {
        description: null,
        ...body,
        ip: project.publicAddresses().ipv4,
        home_location: find(project.locations, body.home_location),
        server: null,
        dns_ptr: [],
        blocked: false,
        protection: { delete: false },
      });
      return { floating_ip };
    },
  ),
  route('DELETE /floating_ips/{id}', {}, ({ project, id }) =>
    remove(project.floatingIps, find(project.floatingIps, id)),
  ),
  protectable(action),
];
