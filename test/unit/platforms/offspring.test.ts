import { offspringIn } from '../../../operations/platforms/hetzner/offspring';
import { siteOf } from '../../support/sites';

const { hetzner, talos } = siteOf({}, { example: 'shop' });
const { group } = talos!.clusters[0]!.pools[0]!;
const [OURS, THEIRS] = [1, 2];

const recorded = (type: string, name: string, id: number) => ({
  mode: 'managed',
  type,
  name,
  instances: [{ attributes: { id: String(id) } }],
});
const state: any = { resources: [recorded('hcloud_network', 'network', OURS), recorded('hcloud_server', 'cp-1', 10)] };
const thing = (id: number, name: string, labels: object, network?: number, more = {}) => ({
  id,
  name,
  labels,
  private_net: network ? [{ network }] : [],
  ...more,
});
const balancer = (name: string, network: number, ...servers: number[]) =>
  thing(0, name, { 'hcloud-ccm/service-uid': 'a' }, network, { targets: servers.map((id) => ({ server: { id } })) });

function found(inventory: Record<string, object[]>) {
  const all = offspringIn(new Map(Object.entries(inventory)) as any, hetzner!, { state });
  return Object.fromEntries(Object.entries(all).map(([key, some]) => [key, some.map(({ name }: any) => name)]));
}

test("a server is the site's by its group's mark and its network", () => {
  const of = (name: string) => ({ 'hcloud/node-group': name });
  const servers = [
    thing(11, 'current', of(group), OURS),
    thing(12, 'outdated', of(`${group.slice(0, -6)}000000`), OURS),
    thing(13, 'joining', of(group)),
    thing(14, 'of a namesake', of(group), THEIRS),
    thing(15, 'of another autoscaler', of('shop-burst'), OURS),
    thing(16, 'by hand', { site: 'shop' }, OURS),
  ];
  expect(found({ servers }).servers).toEqual(['current', 'outdated', 'joining']);
});

test('a load balancer by its targets or, with none, by a network that nobody else is in', () => {
  const load_balancers = [
    balancer('ours', OURS, 10),
    balancer('mixed', OURS, 10, 20),
    balancer('idle', OURS),
    balancer('far', THEIRS),
    balancer('by public addresses', 0, 10),
    thing(0, 'by hand', {}, OURS, { targets: [] }),
  ];
  expect(found({ load_balancers })).toMatchObject({ balancers: ['ours', 'idle', 'by public addresses'], doubtful: [] });
  expect(found({ load_balancers, servers: [thing(20, 'guest', {}, OURS)] })).toMatchObject({
    balancers: ['ours', 'by public addresses'],
    doubtful: ['idle'],
  });
});

test('a volume by all its labels, unless a stranger has it', () => {
  const labels = { 'managed-by': 'csi-driver', site: 'shop', network: 'shop', cluster: 'main' };
  const volumes = [
    thing(1, 'attached', labels, undefined, { server: 10 }),
    thing(2, 'loose', labels),
    thing(5, 'unlabelled', { 'managed-by': 'csi-driver' }, undefined, { server: 10 }),
    thing(3, 'taken', labels, undefined, { server: 20 }),
    ...Object.keys(labels)
      .slice(0, -1)
      .map((key) => thing(4, `another ${key}`, { ...labels, [key]: 'other' })),
  ];
  expect(found({ volumes })).toMatchObject({ volumes: ['attached', 'loose'], doubtful: ['unlabelled'] });
});
