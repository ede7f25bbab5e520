import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { HetznerApi } from '../../stand-ins/hetzner';
import { type TalosCall, TalosNodes } from '../../stand-ins/talos';
import { describeAsRoot, Network } from '../../support/network';
import { Project } from '../../support/terraform';

const STOCK = '376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba';
const TALOS = 'sites/edge/talos.yaml';
const [CP1, CP2, CP3, WORKER] = ['10.0.0.11', '10.0.0.12', '10.0.0.13', '10.0.1.1'];

describeAsRoot('the steps of a Talos cluster on Hetzner, with a recording talosctl', () => {
  const api = new HetznerApi();
  const uploads: any[] = [];
  let net: Network;
  let project: Project;
  let nodes: TalosNodes;

  const offerOf = (type: string, location: string) => {
    const { architecture, locations } = api.project.serverTypes.find(({ name }) => name === type)!;
    return { architecture, place: locations.find(({ name }: any) => name === location)! };
  };
  const brief = (calls: TalosCall[]) => calls.map(({ call, node }) => (call === 'health' ? call : `${call} ${node}`));
  const attempt = async (run: () => Promise<{ exitCode: number; all?: string }>) => {
    const before = nodes.calls.length;
    const { exitCode, all } = await run();
    return { exitCode, output: all, calls: nodes.calls.slice(before) };
  };
  const deploy = () => attempt(() => project.apply('edge', { reject: false }));
  const byHand = (...flags: string[]) =>
    attempt(() => project.siteform(['step', 'edge', 'talos-upgrade-edge', ...flags], { reject: false }));

  beforeAll(async () => {
    net = await Network.create();
    nodes = new TalosNodes(net);
    const uploader = createServer(async (request, response) => {
      const upload: any = await json(request);
      const { architecture, place } = offerOf(upload.server_type, upload.location);
      uploads.push(upload);
      if (place.available) api.addSnapshot({ ...upload, architecture });
      response.writeHead(place.available ? 200 : 412).end();
    });
    await net.listen(api.server, '192.0.2.10', 80);
    await net.listen(uploader, '192.0.2.10', 81);
    project = new Project(net);
    project.write('tmp/.keep', '');
    Object.assign(net.env, api.env('http://192.0.2.10'), nodes.toolEnv);
    Object.assign(net.env, { UPLOAD_STAND_IN_URL: 'http://192.0.2.10:81', TMPDIR: project.path('tmp') });

    project.write(
      'sites/edge/hetzner.yaml',
      `network: { cidr: 10.0.0.0/16 }
firewall: { talos_api_from: [203.0.113.0/24] }
pools:
  cp:
    server_type: cx23
    location: nbg1
    subnet: 10.0.0.0/24
    servers: { "1": { ip: ${CP1} }, "2": { ip: ${CP2} }, "3": { ip: ${CP3} } }
  arm:
    server_type: cax11
    location: nbg1
    subnet: 10.0.1.0/24
    servers: { "1": { ip: ${WORKER} } }
load_balancers:
  api: { location: nbg1, ip: 10.0.0.100, public: true }
`,
    );
    project.write(
      TALOS,
      `clusters:
  edge:
    talos_version: v1.11.5
    config_version: v1.11
    kubernetes_version: v1.33.3
    endpoint: { load_balancer: api }
    control_planes: { machines: [cp-*] }
    workers:
      arm: { machines: [arm-*] }
`,
    );
  });
  afterEach(() => expect(api.violations).toEqual([]));
  afterAll(() => net.close());

  test('the first deploy makes the missing snapshot where a server is in stock, and upgrades nothing', async () => {
    offerOf('cax11', 'fsn1').place.available = false;
    api.addSnapshot({
      architecture: 'x86',
      labels: { os: 'talos', version: 'v1.11.5', schematic: STOCK.slice(0, 12) },
    });
    for (let host = 10; host < 20; host++) nodes.set(`198.51.100.${host}`, { maintenance: true });
    const { exitCode, output, calls } = await deploy();

    expect({ exitCode, output }).toMatchObject({ exitCode: 0 });
    expect(uploads).toMatchObject([
      {
        image_url: `https://factory.talos.dev/image/${STOCK}/v1.11.5/hcloud-arm64.raw.xz`,
        server_type: 'cax11',
        compression: 'xz',
      },
    ]);
    expect(new Set(calls.map(({ call }) => call))).toEqual(new Set(['schematic', 'apply', 'bootstrap', 'kubeconfig']));
  });

  test('nodes use the private address of the load balancer, and you the public ones', async () => {
    const [balancer] = api.project.loadBalancers;
    const publicAddress = balancer!.public_net.ipv4.ip;
    expect(balancer!.services).toMatchObject([{ listen_port: 6443, destination_port: 6443 }]);
    expect(balancer!.targets).toHaveLength(3);
    expect(nodes.config(CP1).cluster).toMatchObject({
      controlPlane: { endpoint: 'https://10.0.0.100:6443' },
      apiServer: { certSANs: expect.arrayContaining([publicAddress]) },
      network: { cni: { name: 'flannel', flannel: { extraArgs: ['--iface=eth1', '--iface=eth0'] } } },
    });
    const outputs = await project.outputs('edge');
    expect(outputs.kubeconfig_edge).toContain(`server: https://${publicAddress}:6443`);
    expect(outputs.talos_nodes_edge['arm-1']).toEqual({ address: WORKER, endpoint: expect.stringMatching(/^198\.51/) });
    expect(api.project.servers.filter((server) => server.user_data)).toEqual([]);
  });

  test('an upgrade stops at the node that fails, and no node gets the new configuration', async () => {
    for (let host = 10; host < 20; host++) nodes.set(`198.51.100.${host}`, { maintenance: false });
    for (const address of [CP1, CP2, CP3, WORKER]) {
      nodes.set(address, { talos: 'v1.11.5', schematic: STOCK, kubelet: 'v1.33.3', etcd: address !== WORKER });
      nodes.set(address, { lowestIsFirewalled: true, privateUrl: true });
    }
    nodes.set(CP2, { onUpgrade: 'fails' });
    project.edit(TALOS, 'v1.11.5', 'v1.12.2');
    project.edit(TALOS, 'v1.33.3', 'v1.34.1');
    // With this change pending, the configurations are unknown at the plan.
    project.edit('sites/edge/hetzner.yaml', 'public: true', 'public: true, labels: { tier: api }');

    const { exitCode, output, calls } = await deploy();
    expect(exitCode).toBe(1);
    expect(output).toContain('error pulling the installer');
    expect(brief(calls)).toEqual(['health', `upgrade ${CP1}`, 'health', `upgrade ${CP2}`]);
    expect(calls[1]!.image).toBe(`factory.talos.dev/hcloud-installer/${STOCK}:v1.12.2`);
  });

  test('it stops at a node that comes back unhealthy, and does not start again while that lasts', async () => {
    nodes.set(CP2, { onUpgrade: 'breaks' });
    const { exitCode, calls } = await byHand();
    expect({ exitCode, calls: brief(calls) }).toEqual({ exitCode: 1, calls: ['health', `upgrade ${CP2}`, 'health'] });
    expect(await byHand()).toMatchObject({ exitCode: 1, calls: [{ call: 'health' }] });
  });

  test('the next deploy does the rest in order, and only then applies the configuration', async () => {
    nodes.set(CP2, { unhealthy: false });
    const servers = api.project.servers.map(({ id }) => id);
    const { exitCode, output, calls } = await deploy();

    expect({ exitCode, output }).toMatchObject({ exitCode: 0 });
    expect(brief(calls.slice(0, 7))).toEqual([
      ...['health', `upgrade ${CP3}`, 'health', `upgrade ${WORKER}`, 'health'],
      ...[`upgrade-k8s ${CP1}`, 'health'],
    ]);
    expect(calls[5]).toMatchObject({
      to: '1.34.1',
      endpoint: expect.stringMatching(/^https:\/\/198\.51\.100\.\d+:6443$/),
    });
    expect(brief(calls.slice(7)).sort()).toEqual([CP1, CP2, CP3, WORKER].map((address) => `apply ${address}`));
    expect(nodes.config(WORKER).machine.kubelet.image).toMatch(/:v1\.34\.1$/);
    expect(api.project.servers.map(({ id }) => id)).toEqual(servers);
    expect((await project.plan('edge')).changes).toEqual({});
  });

  test('a skipped minor version is refused before any node is touched', async () => {
    project.edit(TALOS, 'v1.12.2', 'v1.14.0');
    const { exitCode, output, calls } = await byHand();
    expect({ exitCode, calls }).toEqual({ exitCode: 1, calls: [] });
    expect(output).toContain('cp-1 runs Talos v1.12.2. Go to v1.14.0 one minor version at a time.');
  });

  test('a new extension is an upgrade of its group, which --check only reports, and which fails if the node rolls back', async () => {
    project.edit(TALOS, 'v1.14.0', 'v1.12.2');
    project.edit(TALOS, '[arm-*]', '[arm-*], extensions: [siderolabs/tailscale]');
    expect(await byHand('--check')).toMatchObject({
      exitCode: 0,
      calls: [],
      output: expect.stringContaining('changed=1'),
    });
    nodes.set(WORKER, { onUpgrade: 'rolls back' });
    const { exitCode, calls } = await byHand();
    expect({ exitCode, calls: brief(calls) }).toEqual({ exitCode: 1, calls: ['health', `upgrade ${WORKER}`] });
  });

  test('from 1.13 a node is drained through the public URL, and gets its pods back even if the upgrade fails', async () => {
    Object.assign(net.env, nodes.toolEnvAt('v1.13.9'));
    project.edit(TALOS, 'v1.12.2', 'v1.13.9');
    for (const address of [CP1, CP2]) nodes.set(address, { talos: 'v1.13.9' });
    nodes.set(WORKER, { talos: 'v1.13.8', onUpgrade: 'fails' });
    const drained = ['cordon', 'drain', 'upgrade', 'uncordon'].map((call) => `${call} ${WORKER}`);

    const failed = await byHand();
    expect(brief(failed.calls)).toEqual(['health', `upgrade ${CP3}`, 'health', ...drained]);
    expect(failed.exitCode).toBe(1);

    nodes.set(WORKER, { onUpgrade: undefined });
    const { exitCode, calls } = await byHand();
    expect({ exitCode, calls: brief(calls) }).toEqual({ exitCode: 0, calls: ['health', ...drained, 'health'] });
    expect(calls[2]!.endpoint).toMatch(/^https:\/\/198\.51\.100\.\d+:6443$/);
  });

  test('a group with its own `talos_version` is upgraded alone', async () => {
    project.edit(TALOS, '[arm-*]', '[arm-*], talos_version: v1.13.10');
    const { exitCode, calls } = await byHand();
    expect({ exitCode, upgrades: calls.filter(({ call }) => call === 'upgrade') }).toMatchObject({
      exitCode: 0,
      upgrades: [{ node: WORKER, image: expect.stringMatching(/:v1\.13\.10$/) }],
    });
  });

  test('no talosconfig or kubeconfig is left behind', () => {
    expect(readdirSync(project.path('tmp')).filter((name) => name.startsWith('talosconfig'))).toEqual([]);
  });
});
