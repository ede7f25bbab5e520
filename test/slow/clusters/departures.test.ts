// Real etcd members, and a real API server with its scheduler and controllers. Each test starts where the last ended.
import { runPods } from '../../stand-ins/k3s/kubelet';
import { controlLoop } from '../../stand-ins/k3s/loop';
import { pathTo } from '../../stand-ins/talos/kubernetes';
import type { Etcd } from '../../support/etcd';
import { Kubernetes } from '../../support/kubernetes';
import { describeAsRoot } from '../../support/network';
import { waitFor } from '../../support/tools';
import { addressOf, brief, type TalosLab, talosLab, vm } from '../../system/talos/cluster';

const VOTERS = ['cp-1', 'cp-2', 'cp-3'];
const PODS = '/api/v1/namespaces/default/pods';
const BUDGETS = '/apis/policy/v1/namespaces/default/poddisruptionbudgets';

describeAsRoot('Talos nodes that come and go', () => {
  let lab: TalosLab['lab'];
  let nodes: TalosLab['nodes'];
  let [kube, etcd, stop] = [] as unknown as [Kubernetes, Etcd, () => Promise<void>];
  let isJoiningHeld = false;
  /** What etcd and Kubernetes had as each VM was destroyed. */
  const atDestroy: Promise<unknown>[] = [];

  const members = async () => Object.keys(await etcd.members(addressOf('cp-2'))).sort();
  const nodeNames = async () => (await kube.list('/api/v1/nodes')).map(({ metadata }) => metadata.name);
  const podsOn = async (node: string) => (await kube.list(PODS)).filter(({ spec }) => spec.nodeName === node).length;
  const noteOn = async (name: string, ...flags: string[]) =>
    (await lab.review(...flags)).changes.find((each: any) => each.kind === 'VM' && each.name === name).note;
  const up = async (...flags: string[]) => brief(await nodes.during(() => lab.up(...flags)));

  beforeAll(async () => {
    ({ lab, nodes } = await talosLab([...VOTERS, 'w-1', 'w-2'], { steps: true }));
    kube = await Kubernetes.start(lab.network, { address: '10.0.10.60', workloads: true });
    lab.network.env.PATH = pathTo(kube, lab.network.env.PATH!);
    for (const name of VOTERS) await kube.addNode(name);
    for (const name of ['w-1', 'w-2']) await kube.addNode(name, { role: 'worker' });
    await lab.up();
    etcd = await nodes.runEtcd(VOTERS.map(addressOf));
    await etcd.ctl(addressOf('cp-1'), 'put', 'proof', 'kept');

    lab.pve.on('destroy', ({ config }) => {
      atDestroy.push(Promise.all([members(), nodeNames()]));
      nodes.renew(addressOf(config.name));
    });
    // A control plane that is configured joins etcd, and then registers.
    let seen = nodes.calls.length;
    stop = controlLoop(async () => {
      await runPods(kube, (node) => node?.startsWith('w-'));
      for (const call of isJoiningHeld ? [] : nodes.calls.slice(seen)) {
        seen++;
        const [verb, name] = brief([call])[0]!.split(' ');
        if (verb !== 'apply' || (await nodeNames()).includes(name)) continue;
        await etcd.join(call.node!);
        await kube.addNode(name!);
      }
    });
  });
  afterAll(async () => {
    await stop();
    await lab.close();
  });

  test('a worker stays while a disruption budget holds its pod', async () => {
    const labels = { app: 'app' };
    const spread = [
      {
        maxSkew: 1,
        topologyKey: 'kubernetes.io/hostname',
        whenUnsatisfiable: 'ScheduleAnyway',
        labelSelector: { matchLabels: labels },
      },
    ];
    const pod = {
      nodeSelector: { role: 'worker' },
      topologySpreadConstraints: spread,
      containers: [{ name: 'app', image: 'app' }],
    };
    await kube.create('/apis/apps/v1/namespaces/default/deployments', {
      metadata: { name: 'app' },
      spec: { replicas: 4, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
    });
    await kube.create(BUDGETS, {
      metadata: { name: 'app' },
      spec: { minAvailable: 4, selector: { matchLabels: labels } },
    });
    await waitFor('the pods', async () => (await kube.get(`${BUDGETS}/app`)).status.currentHealthy === 4);
    const before = await podsOn('w-2');

    lab.edit(vm('w-2'), '');
    expect(await lab.refusal('up', ['--allow-destroy', 'w-2', '--timeout', '2'])).toContain('disruption budget');
    expect([before > 0, await podsOn('w-2'), (await kube.get('/api/v1/nodes/w-2')).spec]).toEqual([true, before, {}]);
  });

  test('and goes once its pods have moved, one at a time', async () => {
    await kube.patch(`${BUDGETS}/app`, { spec: { minAvailable: 3 } });
    expect(await up('--allow-destroy', 'w-2')).toEqual([]);
    expect(await atDestroy.pop()).toEqual([VOTERS.map(addressOf), [...VOTERS, 'w-1']]);
    await waitFor('all pods on w-1', async () => (await podsOn('w-1')) === 4);
  });

  test('a live control plane leaves after its successor has joined, and before its VM goes', async () => {
    lab.edit(vm('cp-1'), vm('cp-4'));
    expect(await noteOn('cp-1')).toContain('is drained and leaves the etcd of `home`, after `cp-4` has joined');
    isJoiningHeld = true;
    const waiting = await nodes.during(async () => {
      for (let attempt = 0; attempt < 2; attempt++) {
        const { stderr } = await lab.run('up', ['--yes', '--allow-destroy', 'cp-1', '--timeout', '1']);
        expect(stderr).toContain('`cp-4` has not joined etcd');
      }
    });
    isJoiningHeld = false;
    expect([brief(waiting), await up('--allow-destroy', 'cp-1')]).toEqual([['apply cp-4'], ['leave cp-1']]);
    expect(await atDestroy.pop()).toEqual([['cp-2', 'cp-3', 'cp-4'].map(addressOf), ['cp-2', 'cp-3', 'cp-4', 'w-1']]);
    await lab.expectSettled();
  });

  test('a dead one is removed through a survivor, before its successor joins', async () => {
    await etcd.wipe(addressOf('cp-3'));
    nodes.set(addressOf('cp-3'), { down: true });
    lab.edit(vm('cp-3'), vm('cp-5'));
    expect(await up('--allow-destroy', 'cp-3')).toEqual(['remove cp-3', 'apply cp-5']);
    expect(await members()).toEqual(['cp-2', 'cp-4', 'cp-5'].map(addressOf));
    expect(await nodeNames()).toEqual(['cp-2', 'cp-4', 'cp-5', 'w-1']);
  });

  test('one that is rebuilt, or whose VM has vanished, joins as a new member', async () => {
    const before = await etcd.members(addressOf('cp-2'));
    const flags = ['--rebuild', 'cp-4', '--allow-destroy', 'cp-4'];
    const fault = lab.pve.fail(/^DELETE .*\/qemu\/164/, { status: 403 });
    const failed = await nodes.during(async () =>
      expect((await lab.run('up', ['--yes', ...flags])).stderr).toContain(`keep ${flags.join(' ')}`),
    );
    fault.clear();
    expect([brief(failed), await up(...flags)]).toEqual([['leave cp-4'], ['apply cp-4']]);
    await etcd.wipe(addressOf('cp-5'));
    lab.pve.delete('cp-5');
    nodes.renew(addressOf('cp-5'));
    expect(await up('--rebuild', 'cp-5')).toEqual(['remove cp-5', 'apply cp-5']);

    const after = await etcd.members(addressOf('cp-2'));
    expect(Object.keys(after).filter((name) => after[name] === before[name])).toEqual([addressOf('cp-2')]);
    expect(Object.values(await etcd.read('proof'))).toEqual(['kept', 'kept', 'kept']);
    await lab.expectSettled();
  });

  test('none goes while no other control plane answers', async () => {
    for (const name of ['cp-2', 'cp-4']) nodes.set(addressOf(name), { down: true });
    lab.edit(vm('cp-5'), '');
    expect(await lab.refusal('up', ['--allow-destroy', 'cp-5'])).toContain('no other control plane answers');
  });
});

describeAsRoot('the only control plane', () => {
  test('is replaced only by a successor that can join it first', async () => {
    const { lab, nodes } = await talosLab(['cp-1', 'w-1']);
    try {
      await lab.up();
      lab.edit(vm('cp-1'), vm('cp-2'));
      nodes.set(addressOf('cp-1'), { down: true });
      expect(await lab.refusal('up', ['--allow-destroy', 'cp-1'])).toContain('would go with `cp-1`');
      nodes.set(addressOf('cp-1'), { down: false });
      expect(brief(await nodes.during(() => lab.up('--allow-destroy', 'cp-1')))).toEqual(['apply cp-2', 'leave cp-1']);
    } finally {
      await lab.close();
    }
  });
});
