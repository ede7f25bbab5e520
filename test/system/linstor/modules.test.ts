import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { GB, type LinstorApi } from '../../stand-ins/linstor';
import { failure, success } from '../../stand-ins/linstor/replies';
import { LVM_CONF } from '../../stand-ins/linstor/repository';
import { describeAsRoot, Network } from '../../support/network';
import { ADDRESSES, newController, runModule } from './support';

const POOL = { name: 'fast', driver: 'lvm_thin', backing: 'linstor_vg/thinpool', nodes: ['pve1', 'pve2', 'pve3'] };
const STORAGE = { name: 'drbd', pool: 'fast', replicas: 2 };
const VOLUME = { name: 'data', storage: 'drbd', size_gb: 50, node: 'pve1' };
const CHECK = { _ansible_check_mode: true };

describeAsRoot("the linstor role's modules", () => {
  let network: Network;
  const linstor: LinstorApi = newController();
  const api = { controller: linstor.address, wait_seconds: 0, storages: [STORAGE] };
  const satellites = Object.entries(ADDRESSES).map(([name, address]) => ({ name, address }));
  const cluster = (args = {}) => runModule(network, 'linstor_cluster', { ...api, satellites, pools: [POOL], ...args });
  const volumes = (volume = {}, args = {}) =>
    runModule(network, 'linstor_volumes', { ...api, volumes: [{ ...VOLUME, ...volume }], ...args });

  function setUp(kind = 'LVM_THIN', backing = POOL.backing) {
    for (const { name, address } of satellites) {
      linstor.createNode(name, 'Satellite', address);
      linstor.createPool(name, 'fast', kind, backing);
    }
    linstor.createGroup('drbd', 2, ['fast'], { BalanceResourcesEnabled: 'false' });
    linstor.group('drbd').volumeGroups.push(0);
  }

  beforeAll(async () => {
    network = await Network.create();
    await network.listen(linstor.server, linstor.address, 3370);
  });
  beforeEach(() => {
    const { nodes, pools, groups, definitions, satellites } = newController();
    Object.assign(linstor, { nodes, pools, groups, definitions, satellites });
    Object.assign(linstor, { writes: [], down: false, intercept: undefined });
  });
  afterEach(() => expect(linstor.violations.splice(0)).toEqual([]));
  afterAll(() => network.close());

  describe('linstor_cluster', () => {
    test('check mode writes nothing and predicts the run, and a second run changes nothing', async () => {
      const predicted = await cluster(CHECK);
      expect(linstor.writes).toEqual([]);
      expect(predicted.diff.after).toContain('pool fast on pve2: lvm_thin linstor_vg/thinpool\n');

      expect(await cluster()).toMatchObject({ changed: true, changes: predicted.changes, warnings: [] });
      expect(linstor.pools.map((pool) => pool.node)).toEqual(POOL.nodes);
      expect(linstor.group('drbd')).toMatchObject({ placeCount: 2, pools: ['fast'], volumeGroups: [0] });

      linstor.writes = [];
      expect((await cluster()).changed).toBe(false);
      expect(linstor.writes).toEqual([]);
    });

    test('takes over a cluster made by hand, whatever the case of its names, and keeps what is extra', async () => {
      setUp();
      linstor.createNode('old', 'Satellite', '192.168.100.99');
      Object.assign(linstor.group('drbd'), { name: 'DRBD', pools: ['Fast'] });
      linstor.node('pve3').type = 'COMBINED';
      const { changed, warnings } = await cluster({ pools: [{ ...POOL, nodes: ['pve1', 'pve2'], size_gb: 500 }] });
      expect(changed).toBe(false);
      expect(warnings).toEqual([
        'LINSTOR node old is not in the site. It is kept.',
        'Pool fast on pve3 is not in the site. It may still get replicas.',
        'Pool fast on pve1 holds 400 GB, and the site counts on 500 GB.',
        'Pool fast on pve2 holds 400 GB, and the site counts on 500 GB.',
      ]);
    });

    test("updates a group's replicas and properties", async () => {
      setUp();
      linstor.spawn('drbd', 'data', [GB]);
      await cluster({ storages: [{ ...STORAGE, replicas: 3, properties: { 'DrbdOptions/Net/protocol': 'B' } }] });
      expect(linstor.group('drbd')).toMatchObject({ placeCount: 3, props: { 'DrbdOptions/Net/protocol': 'B' } });
      expect(linstor.holders('data')).toHaveLength(3);
    });

    test("replicas beyond a group's count outlast the balancer, unless the site asks for it", async () => {
      await cluster();
      linstor.spawn('drbd', 'data', [GB]);
      linstor.autoplace('data', 3);
      linstor.balance();
      expect(linstor.holders('data')).toHaveLength(3);

      await cluster({ storages: [{ ...STORAGE, properties: { BalanceResourcesEnabled: 'true' } }] });
      linstor.balance();
      expect(linstor.holders('data')).toHaveLength(2);
    });

    test('refuses to move a node or a pool, before any other change', async () => {
      setUp('LVM', 'thick_vg');
      linstor.node('pve2').address = '10.0.0.2';
      const { msg } = await cluster({ storages: [{ ...STORAGE, name: 'other' }] });
      expect(msg).toContain('LINSTOR has pve2 at 10.0.0.2, not at 192.168.100.20');
      expect(msg).toContain('Pool fast on pve1 is lvm thick_vg, not lvm_thin linstor_vg/thinpool');
      expect(linstor.writes).toEqual([]);
    });

    test.each([
      [{ offline: true }, 'Satellite pve1 is OFFLINE'],
      [{ withoutDrbd: true }, 'Satellite pve1 cannot use DRBD. DRBD version has to be >= 9.'],
      [{ backing: {} }, "'linstor_vg/thinpool' not found"],
    ])('makes no pool while a satellite is %j', async (fault, message) => {
      Object.assign(linstor.satellites.pve1!, fault);
      expect(await cluster()).toMatchObject({ failed: true, changed: true, msg: expect.stringContaining(message) });
      expect(linstor.pools).toEqual([]);
    });

    test('fails on a pool whose backing has gone', async () => {
      setUp();
      linstor.satellites.pve2!.backing = {};
      expect((await cluster()).msg).toBe("Pool fast on pve2 is unusable: 'linstor_vg/thinpool' not found");
    });
  });

  describe('linstor_volumes', () => {
    const volume = () => ({ sizeKib: linstor.definition('data').sizeKib, holders: linstor.holders('data') });
    const WHOLE = { sizeKib: 50 * GB, holders: ['pve1', 'pve3'] };

    test('creates a volume with data on its node, grows it, and never shrinks it', async () => {
      setUp();
      const predicted = await volumes({}, CHECK);
      expect(linstor.writes).toEqual([]);
      expect(await volumes()).toMatchObject({ changes: predicted.changes, warnings: [] });
      expect(volume()).toEqual(WHOLE);

      const { diff } = await volumes({ size_gb: 80 });
      expect(diff).toEqual({ before: 'volume data: 50 GB\n', after: 'volume data: 80 GB\n' });
      expect(await volumes()).toMatchObject({
        changed: false,
        warnings: ['Volume data has 80 GB, and the site asks for 50 GB. It is not shrunk.'],
      });
      expect(volume()).toEqual({ ...WHOLE, sizeKib: 80 * GB });
    });

    test.each<[string, number | undefined, string[]]>([
      ['a definition without a size', undefined, []],
      ['a definition that was never placed', 50 * GB, []],
      ['a single replica on its node', 50 * GB, ['pve1']],
      ['a single, smaller replica elsewhere', 10 * GB, ['pve3']],
    ])('completes %s', async (_, sizeKib, nodes) => {
      setUp();
      linstor.definitions.push({ name: 'Data', group: 'drbd', props: {}, sizeKib, resources: [] });
      for (const node of nodes) linstor.makeAvailable('data', node, true);
      expect((await volumes()).failed).toBeUndefined();
      expect(volume()).toEqual(WHOLE);
    });

    test('does not take a tiebreaker for data, and keeps the replica that is then extra', async () => {
      setUp();
      linstor.spawn('drbd', 'data', [50 * GB]);
      expect(linstor.definition('data').resources).toContainEqual(
        expect.objectContaining({ node: 'pve1', tiebreaker: true }),
      );
      expect((await volumes()).warnings).toEqual(['volume data has 3 replicas where 2 would do. All are kept.']);
      expect(linstor.holders('data')).toEqual(['pve1', 'pve2', 'pve3']);
    });

    test('grows once a resync has ended, and not before', async () => {
      setUp();
      linstor.spawn('drbd', 'data', [10 * GB]);
      const replica = Object.assign(linstor.definition('data').resources[0]!, { state: 'Inconsistent', syncing: true });
      expect((await volumes({ node: null, size_gb: 10 })).warnings).toEqual(['data is still syncing to pve3.']);
      expect((await volumes({ node: null })).msg).toBe('After waiting 0 s: data is Inconsistent on pve3.');

      let polls = 0;
      linstor.intercept = (request) => {
        if (request === 'GET /v1/view/resources' && ++polls === 3) replica.state = 'UpToDate';
        return undefined;
      };
      await volumes({ node: null }, { wait_seconds: 120 });
      expect(volume().sizeKib).toBe(50 * GB);
    });

    test('leaves nothing behind when there is no room', async () => {
      setUp('LVM', 'thick_vg');
      const { msg } = await volumes({ size_gb: 101 });
      expect(msg).toBe('Volume data needs 101 GB, and the largest that drbd can place is 100 GB.');
      expect(linstor.definitions).toEqual([]);
    });

    test('does not touch a volume of the same name in another group', async () => {
      setUp();
      linstor.spawn('DfltRscGrp', 'data', [GB]);
      expect((await volumes()).msg).toContain('Volume data exists in resource group DfltRscGrp, not in drbd');
      expect(linstor.writes).toEqual([]);
    });

    test.each([
      ['/v1/resource-definitions', 500, []],
      ['/v1/resource-definitions', 404, [failure(301, 'not found')]],
      ['/v1/resource-definitions', 200, [failure(100, 'the database is locked')]],
      ['/v1/view/resources', 200, { unexpected: true }],
      ['/v1/view/resources', 401, 'Unauthorized'],
    ])('takes a read of %s that ends in %i for an error, and not for absence', async (path, status, body) => {
      setUp();
      linstor.intercept = (request) => (request === `GET ${path}` ? { status, body } : undefined);
      expect(await volumes()).toMatchObject({ failed: true, msg: expect.stringContaining(`GET ${path}`) });
      expect(linstor.writes).toEqual([]);
    });

    test("sees a satellite's failure behind a success", async () => {
      setUp();
      const body = [success('Registered.'), failure(990, 'lvcreate failed on pve1')];
      linstor.intercept = (request) => (request.endsWith('make-available') ? { status: 200, body } : undefined);
      expect(await volumes()).toMatchObject({
        msg: expect.stringContaining('lvcreate failed on pve1'),
        changes: ['volume data: absent -> 50 GB'],
      });
    });
  });

  describe('linstor_lvm_filter', () => {
    const OURS = '"r|^/dev/drbd|", "r|^/dev/mapper/[lL]instor|"';
    test.each([
      ["Proxmox's own", LVM_CONF, LVM_CONF.replace('=["r', `=[${OURS}, "r`)],
      ['an empty list', 'devices {\n global_filter = [ ]\n}\n', `devices {\n global_filter = [${OURS} ]\n}\n`],
      ['a bare string', 'global_filter = "a|.*|"\n', `global_filter = [${OURS}, "a|.*|"]\n`],
      [
        'several lines',
        'global_filter = [\n # not "r|^/dev/drbd|" [yet]\n "a|sd[ab]|"\n]\n',
        `global_filter = [${OURS}, \n # not "r|^/dev/drbd|" [yet]\n "a|sd[ab]|"\n]\n`,
      ],
      ['no filter', '# global_filter = []\n', `# global_filter = []\n\ndevices {\n\tglobal_filter = [${OURS}]\n}\n`],
    ])('extends %s, once', async (_, before, after) => {
      const path = join(network.dir, 'lvm.conf');
      writeFileSync(path, before);
      expect((await runModule(network, 'linstor_lvm_filter', { path })).changed).toBe(true);
      expect((await runModule(network, 'linstor_lvm_filter', { path })).changed).toBe(false);
      expect(readFileSync(path, 'utf8')).toBe(after);
    });
  });
});
