import { clusters, Proxmox, unprepared } from '../../stand-ins/proxmox';
import { describeAsRoot, Network } from '../../support/network';
import { OWN_KEY, PUBLIC_KEY } from '../../support/sites';
import { Project } from '../../support/terraform';

describeAsRoot('siteform doctor', () => {
  let net: Network;
  let pve: Proxmox | undefined;
  beforeEach(async () => void (net = await Network.create()));
  afterEach(async () => {
    pve?.close();
    await net.close();
  });

  test.each([
    ['minimal', clusters.minimal],
    ['proxmox-talos', clusters.proxmoxTalos],
    ['homelab', unprepared(clusters.homelab)],
    ['gpu-lab', unprepared(clusters.gpuLab)],
    ['k3s-ha', unprepared(clusters.k3sHa)],
  ])('finds nothing wrong with %s before its first deploy', async (site, cluster) => {
    pve = await new Proxmox(cluster).listen(net);
    const env = pve.env(site === 'homelab' ? 'root' : undefined);
    const project = new Project(net, [site]);
    if (site !== 'proxmox-talos') project.edit(`sites/${site}/site.yaml`, PUBLIC_KEY, OWN_KEY);
    const { all } = await project.siteform(['doctor', site], { env, reject: false });
    expect(all).toBe(`Examined \`${site}\`: no problems.`);
    expect(pve.writes()).toEqual([]);
  });

  test("`up` warns of the examples' key too, before it asks for anything", async () => {
    const { stderr } = await new Project(net, ['minimal']).siteform(['up', 'minimal'], { reject: false });
    expect(stderr).toMatch(/^warning\[example-key\]/);
  });

  test('reads .env, and reports an API that is down as check would', async () => {
    await net.addAddress('192.168.1.2');
    const project = new Project(net, ['minimal']);
    project.write('.env', 'PROXMOX_VE_ENDPOINT=https://192.168.1.2:8006\nPROXMOX_VE_API_TOKEN="me@pve!x=y"\n');
    const { stdout, exitCode } = await project.siteform(['doctor', 'minimal', '--format', 'json'], { reject: false });
    const message = expect.stringMatching(/^cannot reach https:\/\/192.168.1.2:8006: .*ECONNREFUSED/);
    expect(JSON.parse(stdout).diagnostics).toMatchObject([
      { rule: 'no-answer', file: 'sites/minimal/proxmox.yaml', message },
      { rule: 'example-key', file: 'sites/minimal/site.yaml', line: 2 },
    ]);
    expect(exitCode).toBe(1);
    expect((await project.siteform(['explain', 'no-answer'])).stdout).toContain('no-answer (error)');
  });
});
