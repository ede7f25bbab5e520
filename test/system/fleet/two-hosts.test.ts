import { connectionsOf } from '../../../config/proxmox/model';
import { fresh, Proxmox } from '../../stand-ins/proxmox';
import { describeAsRoot, Network } from '../../support/network';
import { siteOf } from '../../support/sites';
import { Project } from '../../support/terraform';
import { leastToken, reviewOf, SETTLED } from './support';

const FILE = 'sites/two-hosts/proxmox.yaml';

describeAsRoot('two hosts that are not a cluster', () => {
  const [edge, store] = [new Proxmox(fresh.edge), new Proxmox(fresh.store)];
  const storeApi = store.newServer();
  const switchOnStore = () => net.listen(storeApi, '192.168.5.3', 8006);
  let net: Network;
  let project: Project;
  const up = (...flags: string[]) => project.siteform(['up', 'two-hosts', '--yes', ...flags]);

  beforeAll(async () => {
    net = await Network.create();
    const [ofEdge, ofStore] = connectionsOf(siteOf({}, { example: 'two-hosts' }).proxmox!);
    await edge.listen(net);
    await switchOnStore();
    Object.assign(net.env, {
      TF_VAR_edge_token: leastToken(edge, ofEdge!),
      TF_VAR_store_token: leastToken(store, ofStore!),
    });
    project = new Project(net, ['two-hosts']);
  });
  afterAll(async () => {
    for (const pve of [edge, store]) pve.close();
    await net.close();
  });

  test('one that has nothing yet may be off', async () => {
    const whole = project.read(FILE);
    storeApi.close().closeAllConnections();
    project.edit(FILE, / {2}nas:.*\n/, '');
    expect((await reviewOf(project, 'two-hosts')).changes).toContainEqual(expect.objectContaining({ name: 'dns' }));
    project.write(FILE, whole);
    await switchOnStore();
  });

  test('each gets its own guest 100, with its own token, and the next plan is empty', async () => {
    expect((await up()).all).toMatch(/container template +debian-13-standard_13.1-2_amd64.tar.zst on edge/);
    expect(edge.guest(100)).toMatchObject({ type: 'lxc', status: 'running' });
    expect(store.guest(100)).toMatchObject({ status: 'running', config: { ide2: 'none,media=cdrom' } });
    expect([...edge.requests, ...store.requests].filter(({ status }) => status === 401)).toEqual([]);
    expect(await reviewOf(project, 'two-hosts')).toMatchObject(SETTLED);
  });

  test('a template that no container names goes, unless somebody has put their own in its place', async () => {
    const whole = project.read(FILE);
    const removals = async () =>
      (await reviewOf(project, 'two-hosts')).changes.filter(({ kind }: any) => kind === 'container template');
    project.edit(FILE, '13-standard_13.1-2', '12-standard_12.12-1');
    expect(await removals()).toMatchObject([{ action: 'destroy', name: expect.stringContaining('debian-13') }]);
    const template = edge.storages.volumes.find(({ content }) => content === 'vztmpl')!;
    template.serial += 1000;
    expect(await removals()).toEqual([]);
    template.serial -= 1000;
    project.write(FILE, whole);
  });

  test('a guest cannot move to the other, and a host cannot leave while it has one', async () => {
    const whole = project.read(FILE);
    project.edit(FILE, 'node: store, vmid: 100', 'node: edge, vmid: 101');
    await expect(up()).rejects.toThrow('cannot move to a node that has another API');
    project.write(FILE, whole.replace(/ {2}(store|nas):.*\n/g, ''));
    await expect(up()).rejects.toThrow('whose API the site no longer names');
    project.write(FILE, whole);
  });

  test("pools and backups are each host's own, and a restore goes to the right one", async () => {
    Object.assign(net.env, { TF_VAR_edge_token: edge.token, TF_VAR_store_token: store.token });
    project.edit(FILE, /storage: local-lvm/g, 'storage: local-lvm, pool: home');
    project.append(FILE, 'backups: { all: { storage: local, schedule: daily, guests: ["*"] } }\n');
    await up();
    edge.disks(100).rootfs!.data = 'zones';
    await project.siteform(['backup', 'two-hosts']);
    edge.disks(100).rootfs!.data = 'ruined';
    store.requests.length = 0;
    await project.siteform(['restore', 'two-hosts', 'dns', '--yes']);

    expect([edge.disks(100).rootfs!.data, store.archives.length, store.writes()]).toEqual(['zones', 1, []]);
    expect([edge, store].map((pve) => [...pve.pools.keys(), ...pve.backupJobs.keys()])).toEqual(
      Array(2).fill(['home', 'siteform-two-hosts-all']),
    );
  });

  test('with one host left, what it has stays as it is, and so it does when the other is back', async () => {
    const whole = project.read(FILE);
    project.edit(FILE, / {2}nas:.*\n/, '');
    await up('--allow-destroy', 'nas', '--no-backup');
    edge.requests.length = 0;
    project.edit(FILE, / {2}store:.*\n/, '');
    await up();
    expect(await project.resources('two-hosts')).toContain('proxmox_backup_job.all');
    project.write(FILE, whole);
    await up();
    expect([edge.writes(), store.vmids()]).toEqual([[], [100]]);
  });

  test('a host that is off holds up nothing on the other, and can be given up', async () => {
    storeApi.close().closeAllConnections();
    project.edit(FILE, 'ip: 192.168.5.53/24', 'ip: 192.168.5.53/24, memory_mb: 1024');
    const { all } = await up();
    expect(all).toContain('`store` does not answer');
    expect(edge.guest(100).config.memory).toBe('1024');
    const whole = project.read(FILE);
    project.edit(FILE, / {2}(store|nas):.*\n/g, '');
    const { changes, warnings } = await reviewOf(project, 'two-hosts', '--allow-destroy', 'store');
    expect([changes, warnings]).toEqual([[], expect.arrayContaining([expect.stringContaining('vm.nas is forgotten')])]);
    project.write(FILE, whole);
    await switchOnStore();
  });

  test('it comes down, and leaves nothing but backups', async () => {
    await project.siteform(['down', 'two-hosts', '--confirm', 'two-hosts']);
    for (const pve of [edge, store]) {
      expect([...pve.guests.keys(), ...pve.pools.keys(), ...pve.backupJobs.keys()]).toEqual([]);
      expect(pve.storages.volumes.filter(({ content }) => content !== 'backup')).toEqual([]);
    }
  });
});
