import { outagesOf } from '../../../config/availability/analysis';
import type { Site } from '../../../config/model';
import { exampleText, type Files, siteOf } from '../../support/sites';
import { cluster, DRBD } from './sites';

const without = (site: Site, name: string) => outagesOf(site).find((outage) => outage.name === name)!;
const verdicts = (site: Site) => Object.fromEntries(outagesOf(site).map(({ name, verdict }) => [name, verdict]));

function example(name: string, file?: string, from = '', to = '') {
  if (file) expect(exampleText(name, file)).toContain(from);
  return siteOf(file ? { [file]: exampleText(name, file).replace(from, to) } : {}, { example: name });
}

describe('k3s-ha', () => {
  test('survives the loss of any one host', () => {
    const site = example('k3s-ha');
    expect(verdicts(site)).toEqual({ pve1: 'survives', pve2: 'survives', pve3: 'survives' });
    expect(without(site, 'pve1')).toMatchObject({
      quorums: [
        { system: 'proxmox', votes: 3, left: 2, state: 'kept' },
        { system: 'etcd', name: 'home', votes: 3, left: 2, state: 'kept' },
        { system: 'drbd', name: 'linstor_storage', votes: 3, left: 2, state: 'kept' },
      ],
      down: [{ machine: 'k3s-server-1', cause: 'not-ha' }],
      clusters: [{ name: 'home', api: 'up', workers: 2, workersLeft: 1 }],
      linstorControllerDown: false,
    });
    expect(without(site, 'pve3')).toMatchObject({ linstorControllerDown: true, clusters: [{ workersLeft: 2 }] });
  });

  test('does not with its witness on pve1', () => {
    const site = example('k3s-ha', 'proxmox.yaml', 'etcd-witness: { node: pve3', 'etcd-witness: { node: pve1');
    expect(verdicts(site)).toEqual({ pve1: 'fails', pve2: 'survives', pve3: 'survives' });
    expect(without(site, 'pve1').quorums).toContainEqual({
      system: 'etcd',
      name: 'home',
      votes: 3,
      left: 1,
      state: 'lost',
    });
    expect(without(site, 'pve1').clusters[0]!.api).toBe('down');
  });

  test('without a VIP, its kubeconfig goes with the first server', () => {
    const site = example('k3s-ha', 'k3s.yaml', 'endpoint: { vip: 10.100.20.5 }');
    expect(outagesOf(site).map(({ clusters }) => clusters[0]!.api)).toEqual(['unreachable', 'up', 'up']);
  });

  test('without a tiebreaker, DRBD goes on unguarded', () => {
    const site = example('k3s-ha', 'linstor.yaml', 'diskless: [pve3]');
    expect(without(site, 'pve1').quorums.at(-1)).toMatchObject({ system: 'drbd', votes: 2, state: 'unguarded' });
    expect(without(site, 'pve3').quorums.map(({ system }) => system)).toEqual(['proxmox', 'etcd']);
  });

  test('with one replica, the named volume goes with its node', () => {
    const site = example('k3s-ha', 'linstor.yaml', 'replicas: 2', 'replicas: 1');
    expect(outagesOf(site).map(({ volumesDown }) => volumesDown)).toEqual([['shared-data'], [], []]);
    expect(verdicts(site).pve1).toBe('degraded');
  });
});

describe('gpu-lab', () => {
  test('without pve44 loses embed and keeps chat', () => {
    expect(without(example('gpu-lab'), 'pve44')).toMatchObject({
      verdict: 'degraded',
      restarts: [],
      modelServers: [
        { name: 'chat', answering: ['gpu-pve42'], lost: ['gpu-pve44'] },
        { name: 'embed', answering: [], lost: ['gpu-pve44'] },
      ],
    });
  });

  test('without pve41 restarts its only k3s server from a replica', () => {
    expect(without(example('gpu-lab'), 'pve41')).toMatchObject({
      verdict: 'survives',
      quorums: [{ system: 'proxmox' }, { system: 'etcd', left: 0, state: 'regained' }],
      restarts: [
        { machine: 'k3s-server', node: 'pve42', shortMb: 0 },
        { machine: 'ops', node: 'pve44', shortMb: 0 },
      ],
      dataLoss: [
        { machine: 'k3s-server', minutes: 5 },
        { machine: 'ops', minutes: 15 },
      ],
      down: [{ machine: 'gpu-pve41' }],
      clusters: [{ api: 'interrupted', workers: 4, workersLeft: 3 }],
    });
  });

  test.each([
    ['*/7', 7],
    ['2,22:30', 20 * 60],
    ['mon..fri 22:00', 3 * 24 * 60],
    ['weekly', 7 * 24 * 60],
    ['monthly', undefined],
  ])('replication at %s may lose %s minutes', (schedule, minutes) => {
    const site = example('gpu-lab', 'proxmox.yaml', '*/5', schedule);
    expect(without(site, 'pve41').dataLoss[0]).toEqual({ machine: 'k3s-server', schedule, minutes });
  });
});

test('hetzner-talos keeps etcd without any location, but all its workers and its endpoint are in nbg1', () => {
  const site = example('hetzner-talos');
  expect(verdicts(site)).toEqual({ fsn1: 'survives', hel1: 'survives', nbg1: 'fails' });
  expect(without(site, 'nbg1')).toMatchObject({
    kind: 'location',
    quorums: [{ system: 'etcd', left: 2, state: 'kept' }],
    clusters: [{ api: 'unreachable', workers: 5, workersLeft: 0 }],
  });
});

test('two nodes lose their quorum with either, unless a QDevice votes, and a stopped guest is not lost', () => {
  const cellar = without(example('homelab'), 'cellar');
  expect(cellar).toMatchObject({ verdict: 'fails', quorums: [{ votes: 2, left: 1, state: 'lost' }] });
  expect(cellar.down.map(({ machine }) => machine)).toEqual(['docker', 'media', 'nas']);

  const withVote = example('homelab', 'proxmox.yaml', 'auth: root', 'auth: root\n  qdevice: true');
  expect(without(withVote, 'cellar')).toMatchObject({ verdict: 'degraded', quorums: [{ votes: 3, state: 'kept' }] });
});

test('a site that declares no nodes gets no guess at a quorum', () => {
  expect(outagesOf(example('minimal'))).toMatchObject([{ name: 'pve', verdict: 'fails', quorums: [] }]);
});

describe('HA', () => {
  const withoutA = (files: Files) => without(siteOf(files), 'a');
  const onVersion8 = (files: ReturnType<typeof cluster>) => ({
    ...files,
    'proxmox.yaml': files['proxmox.yaml'].replace('cluster: {', 'cluster: { version: 8,'),
  });
  const targets = (files: Files) => withoutA(files).restarts.map(({ machine, node }) => `${machine} ${node}`);

  test('goes by priority, then by the number of guests, then by name', () => {
    const spread = cluster([
      'v1: { node: a, ha: { nodes: [a, b, c] } }',
      'v2: { node: a, ha: { nodes: [a, b, c] } }',
      'v3: { node: a, ha: { nodes: { a: 3, b: 1, c: 2 } } }',
      'plain: { node: b }',
    ]);
    expect(targets(spread)).toEqual(['v1 c', 'v2 b', 'v3 c']);
    expect(targets(onVersion8(spread))).toEqual(['v1 b', 'v2 c', 'v3 c']);
  });

  test('on Proxmox 9, tells the worse of counting all guests and only those of HA', () => {
    const site = (onB: number, onC: number) =>
      cluster([
        'v1: { node: a, memory_mb: 5000, ha: { nodes: [a, b, c] } }',
        `b1: { node: b, memory_mb: ${onB} }`,
        'b2: { node: b, memory_mb: 500 }',
        `c1: { node: c, memory_mb: ${onC} }`,
      ]);
    expect(withoutA(site(500, 4000)).restarts).toMatchObject([{ node: 'c', shortMb: 1000 }]);
    expect(withoutA(site(4000, 500)).restarts).toMatchObject([{ node: 'b', shortMb: 1500 }]);
    expect(withoutA(onVersion8(site(500, 4000))).restarts).toMatchObject([{ node: 'b', shortMb: 0 }]);
  });

  test('keeps guests apart, whichever of the two asks', () => {
    const site = cluster([
      'v1: { node: a, ha: { nodes: [a, b, c] } }',
      'v2: { node: b, ha: { nodes: [a, b, c], apart_from: [v1] } }',
      'v3: { node: c, ha: { nodes: [b, c] } }',
    ]);
    expect(targets(site)).toEqual(['v1 c']);
  });

  test('adds up what arrives and what runs there, but not what is stopped', () => {
    const site = cluster([
      'v1: { node: a, memory_mb: 3000, ha: { nodes: [a, b] } }',
      'v2: { node: a, memory_mb: 3000, ha: { nodes: [a, b] } }',
      'busy: { node: b, memory_mb: 3000 }',
      'off: { node: b, memory_mb: 3000, started: false }',
    ]);
    expect(withoutA(site)).toMatchObject({ verdict: 'degraded', restarts: [{ shortMb: 1000 }, { shortMb: 1000 }] });
  });

  test('a guest on a diskless node goes with the only replica of its disk', () => {
    const site = { ...cluster(['v1: { node: c, storage: drbd }']), 'linstor.yaml': DRBD('b', '[a, b]', 1) };
    expect(withoutA(site).down).toEqual([{ machine: 'v1', cause: 'only-replica' }]);
  });

  test('a controller that HA restarts is there for those that try for long enough', () => {
    const site = (tries: number) => ({ ...cluster(guests(tries)), 'linstor.yaml': DRBD('ctl', '[a, b]', 2) });
    const guests = (tries: number) => [
      `v1: { node: a, storage: drbd, ha: { nodes: [a, c], max_restart: ${tries} } }`,
      'ctl: { node: a, ip: 10.0.0.9/24, ha: { nodes: [a, b] } }',
    ];
    expect(targets(site(18))).toEqual(['ctl b', 'v1 c']);
    expect(withoutA(site(1)).down).toEqual([{ machine: 'v1', cause: 'no-controller' }]);
  });
});
