import { clusters, Proxmox, unprepared } from '../../stand-ins/proxmox';
import { describeAsRoot, Network } from '../../support/network';
import { addProxmoxHosts } from '../../support/proxmox-hosts';
import { exampleText, PUBLIC_KEY } from '../../support/sites';
import { Project } from '../../support/terraform';

describeAsRoot("deploying gpu-lab's Proxmox part onto fresh nodes", () => {
  const pve = new Proxmox(unprepared(clusters.gpuLab));
  const FILE = 'sites/lab/proxmox.yaml';
  let net: Network;
  let project: Project;

  beforeAll(async () => {
    net = await Network.create();
    await pve.listen(net);
    await addProxmoxHosts(net, pve);
    Object.assign(net.env, pve.env());
    project = new Project(net);
    project.write('sites/lab/site.yaml', `ssh_keys: [${PUBLIC_KEY}]\n`);
    project.write(FILE, exampleText('gpu-lab', 'proxmox.yaml'));
  });
  afterAll(async () => {
    pve.close();
    await net.close();
  });

  test('`cdktf deploy` prepares the nodes, makes the guests, and then sets up HA', async () => {
    await project.deploy('lab');

    expect(pve.vmids()).toEqual([141, 142, 144, 150, 201, 202]);
    const snippet = pve.guest('k3s-server').config.cicustom!.replace('vendor=', '');
    for (const node of pve.nodes.keys()) expect(pve.storages.find(node, snippet)!.text).toContain('qemu-guest-agent');
    expect([...pve.ha.rules.values()].map(({ resources, nodes, strict }) => [resources, nodes, strict])).toEqual([
      ['vm:150', 'pve41:2,pve42:1', '1'],
      ['ct:201', 'pve41:2,pve44:1', '1'],
      ['ct:202', 'pve42:2,pve44:1', '1'],
    ]);
    expect([...pve.replication.values()].map(({ id, target, schedule }) => [id, target, schedule])).toEqual([
      ['150-0', 'pve42', '*/5'],
      ['201-0', 'pve44', '*/15'],
      ['202-0', 'pve44', '*/15'],
    ]);
    expect((await project.plan('lab')).changes).toEqual({});
  });

  test('a renamed HA guest keeps its rule and its replica', async () => {
    project.edit(FILE, '  k3s-server:\n', '  control:\n    renamed_from: k3s-server\n');
    pve.requests.length = 0;
    await project.apply('lab');

    expect(pve.guest(150).config.name).toBe('control');
    expect(pve.writes().filter(({ path }) => path.startsWith('/cluster'))).toEqual([]);
  });

  test('a VM that leaves HA and moves is released first, so that no token needs the right to use HA', async () => {
    const whole = project.read(FILE);
    const [vm] = /^ {2}control:\n( {4}.*\n)+/m.exec(whole)!;
    project.write(FILE, whole.replace(vm, vm.replace(/ {4}ha:[^]*/, '').replace('pve41', 'pve42')));
    pve.requests.length = 0;
    await project.apply('lab');

    const lines = pve.writes().map(({ line }) => line);
    expect(lines.filter((line) => /resources\/vm|migrate/.test(line))).toEqual([
      'DELETE /cluster/ha/resources/vm:150',
      'POST /nodes/pve41/qemu/150/migrate',
    ]);
    project.write(FILE, whole);
    await project.apply('lab');
  });

  test('an HA container that leaves the site is released, and only then shut down and deleted', async () => {
    project.edit(FILE, /^ {2}ops:\n( {4}.*\n)+/m, '');
    pve.requests.length = 0;
    await project.apply('lab');

    expect(pve.vmids()).toEqual([141, 142, 144, 150, 202]);
    expect(pve.writes().filter(({ line }) => line.includes('201'))).toMatchObject([
      { line: 'DELETE /cluster/ha/rules/siteform-ct-201' },
      { line: 'DELETE /cluster/ha/resources/ct:201' },
      { line: 'DELETE /cluster/replication/201-0' },
      { line: 'POST /nodes/pve41/lxc/201/status/shutdown' },
      { line: 'DELETE /nodes/pve41/lxc/201', status: 200 },
    ]);
    expect([...pve.ha.resources.keys()].sort()).toEqual(['ct:202', 'vm:150']);
  });

  test('a protected one is refused while it still runs and has its replica', async () => {
    const whole = project.read(FILE);
    project.edit(FILE, /^containers:[^]*/m, '');
    const { exitCode, all } = await project.apply('lab', { reject: false });
    project.write(FILE, whole);

    expect(exitCode).toBe(1);
    expect(all).toContain('Guest 202 has left the site, but is protected.');
    expect(pve.guest(202).status).toBe('running');
    expect(pve.ha.resources.has('ct:202')).toBe(true);
    expect(pve.replication.get('202-0')).not.toHaveProperty('remove_job');
  });

  test('destroying the site leaves no entry behind', async () => {
    project.edit(FILE, '    protect: true\n', '');
    await project.apply('lab');
    await project.engine('lab', ['destroy', '-auto-approve', '-no-color']);

    expect(pve.vmids()).toEqual([]);
    expect([pve.ha.resources.size, pve.ha.rules.size, pve.replication.size]).toEqual([0, 0, 0]);
  });
});
