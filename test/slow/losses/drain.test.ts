import { pathTo } from '../../stand-ins/talos/kubernetes';
import { Kubernetes } from '../../support/kubernetes';
import { describeAsRoot } from '../../support/network';
import { type TalosLab, talosLab } from '../../system/talos/cluster';

const WORKERS = ['w-1', 'w-2'];
const PODS = '/api/v1/namespaces/default/pods';

describeAsRoot('workers that must restart, with the real kubectl and API server', () => {
  let lab: TalosLab['lab'];
  let cluster: Kubernetes;

  const names = (items: any[]) => items.map(({ metadata }) => metadata.name);
  const look = async () => ({
    cordoned: names((await cluster.list('/api/v1/nodes')).filter(({ spec }) => spec.unschedulable)),
    pods: names(await cluster.list(PODS)),
  });

  async function addPod(node: string) {
    await cluster.create(PODS, {
      metadata: { name: `on-${node}`, labels: { app: 'app' } },
      spec: { nodeName: node, terminationGracePeriodSeconds: 0, containers: [{ name: 'app', image: 'app' }] },
    });
    await cluster.patch(`${PODS}/on-${node}/status`, { status: { phase: 'Running' } });
  }

  beforeAll(async () => {
    ({ lab } = await talosLab(['cp-1', ...WORKERS], { steps: true }));
    cluster = await Kubernetes.start(lab.network, { address: '10.0.10.60' });
    lab.network.env.PATH = pathTo(cluster, lab.network.env.PATH!);
    for (const name of ['cp-1', ...WORKERS]) await cluster.addNode(name);
    await lab.up();
    lab.pve.on('start', ({ config, boots }) =>
      cluster.patch(`/api/v1/nodes/${config.name}/status`, { status: { nodeInfo: { bootID: `${boots}` } } }),
    );
  });
  afterAll(() => lab.close());

  test('go one at a time, each drained, and are put back to work', async () => {
    for (const name of WORKERS) await addPod(name);
    const atStops: Promise<unknown>[] = [];
    lab.pve.on('stop', () => atStops.push(look()));
    lab.edit(/(?<=w-\d.*)4096/g, '8192');
    await lab.up();

    expect(await Promise.all(atStops)).toEqual([
      { cordoned: ['w-1'], pods: ['on-w-2'] },
      { cordoned: ['w-2'], pods: [] },
    ]);
    expect((await look()).cordoned).toEqual([]);
  });

  test('stay up while a disruption budget holds a pod', async () => {
    await addPod('w-1');
    await cluster.create('/apis/policy/v1/namespaces/default/poddisruptionbudgets', {
      metadata: { name: 'app' },
      spec: { minAvailable: 1, selector: { matchLabels: { app: 'app' } } },
    });
    lab.edit(/8192/g, '6144');
    expect(await lab.refusal('up', ['--timeout', '2'])).toContain('disruption budget');
    expect(await look()).toEqual({ cordoned: [], pods: ['on-w-1'] });
  });
});
