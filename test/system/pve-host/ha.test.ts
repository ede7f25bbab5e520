import { clusters, Proxmox } from '../../stand-ins/proxmox';
import { inventoryOf, runPlaybook } from '../../support/ansible';
import type { Host } from '../../support/hosts';
import { describeAsRoot, Network } from '../../support/network';
import { addProxmoxHost } from '../../support/proxmox-hosts';
import { waitFor } from '../../support/tools';
import { expectNoChange, oneLine, predictAndRun } from './support';

const comment = 'Managed by siteform (siteform-lab).';
const server = { sid: 'vm:150', nodes: { pve41: 2, pve42: 1 } };
const ops = { sid: 'ct:201', nodes: { pve41: 1, pve44: 1 }, failback: false, max_restart: 3 };
const copies = [
  { vmid: 150, nodes: ['pve41', 'pve42'], schedule: '*/5' },
  { vmid: 201, nodes: ['pve41', 'pve44'], rate_mb_s: 50 },
];

for (const version of [8, 9] as const) {
  describeAsRoot(`HA and replication on PVE ${version}`, () => {
    const pve = new Proxmox({ ...clusters.gpuLab, version });
    let net: Network;
    let host: Host;

    const options = (guests: object[], replicated: object[] = copies) => ({
      inventory: inventoryOf(
        { pve_hosts: [host] },
        { pve_host_owner: 'siteform-lab', pve_host_ha_guests: guests, pve_host_replicated_guests: replicated },
      ),
    });
    const run = (...site: Parameters<typeof options>) => runPlaybook(net, 'pve-ha.yml', options(...site));
    const refusal = async (...site: Parameters<typeof options>) => {
      const { exitCode, output } = await runPlaybook(net, 'pve-ha.yml', { ...options(...site), reject: false });
      expect(exitCode).toBe(2);
      return oneLine(output);
    };
    const limits = () => (pve.version === 8 ? pve.ha.groups : pve.ha.rules);
    const jobs = () =>
      [...pve.replication.values()]
        .filter((job) => !job.remove_job)
        .map(({ id, target }) => `${id} ${target}`)
        .sort();
    const strangers = () =>
      structuredClone([pve.ha.resources.get('ct:300'), limits().get('theirs'), pve.replication.get('300-0')]);

    beforeAll(async () => {
      net = await Network.create();
      host = await addProxmoxHost(net, pve, 'pve41');
      pve.replicationCleanupMs = 1000;
      pve.call('POST', '/nodes/pve41/qemu/9041/clone', { newid: 150, full: 1 });
      for (const vmid of [201, 202, 300]) {
        pve.call('POST', '/nodes/pve41/lxc', {
          vmid,
          ostemplate: clusters.gpuLab.files![0],
          rootfs: 'local-zfs:8',
          start: 1,
        });
      }
      // Container 300 is another site's.
      const theirs = { comment: 'Managed by siteform (siteform-lab-2).' };
      const nodes = 'pve41,pve42';
      if (version === 8) pve.call('POST', '/cluster/ha/groups', { group: 'theirs', nodes, restricted: 1, ...theirs });
      pve.call('POST', '/cluster/ha/resources', {
        sid: 'ct:300',
        group: version === 8 ? 'theirs' : undefined,
        ...theirs,
      });
      const rule = { rule: 'theirs', type: 'node-affinity', resources: 'ct:300', nodes, strict: 1 };
      if (version === 9) pve.call('POST', '/cluster/ha/rules', { ...rule, ...theirs });
      pve.call('POST', '/cluster/replication', { id: '300-0', type: 'local', target: 'pve42', ...theirs });
    });
    afterAll(() => net.close());

    test('adds what --check predicts, and a second run changes nothing', async () => {
      await predictAndRun(net, pve, 'pve-ha.yml', options([server, ops]));

      const strict = version === 8 ? { restricted: '1' } : { strict: '1', type: 'node-affinity', resources: 'vm:150' };
      expect(limits().get('siteform-vm-150')).toMatchObject({ nodes: 'pve41:2,pve42:1', comment, ...strict });
      expect(limits().get('siteform-ct-201')).toMatchObject({
        nodes: 'pve41,pve44',
        ...(version === 8 && { nofailback: '1' }),
      });
      const placing = version === 8 ? { group: 'siteform-ct-201' } : { failback: '0' };
      expect(pve.ha.resources.get('ct:201')).toMatchObject({ state: 'started', max_restart: '3', comment, ...placing });
      expect(pve.replication.get('150-0')).toMatchObject({ target: 'pve42', schedule: '*/5', comment });
      expect(pve.replication.get('201-0')).toMatchObject({ target: 'pve44', rate: '50.0' });
      await expectNoChange(net, pve, 'pve-ha.yml', options([server, ops]));
    });

    test('a failover changes nothing, whether or not Proxmox has turned the job round yet', async () => {
      pve.failover(150, 'pve42');
      pve.guest(201).node = 'pve44';
      expect(jobs()).toEqual(['150-0 pve41', '201-0 pve44', '300-0 pve42']);
      await expectNoChange(net, pve, 'pve-ha.yml', options([server, ops]));
      pve.guest(201).node = 'pve41';
    });

    test("changes and removes its own entries, and leaves another site's", async () => {
      const before = strangers();
      const edited = options(
        [{ ...ops, nodes: { pve41: 1, pve42: 5 }, state: 'stopped' }],
        [{ vmid: 201, nodes: ['pve41', 'pve42', 'pve44'], schedule: '2:30' }],
      );
      await predictAndRun(net, pve, 'pve-ha.yml', edited);

      expect([...pve.ha.resources.keys()].sort()).toEqual(['ct:201', 'ct:300']);
      expect([...limits().keys()].sort()).toEqual(['siteform-ct-201', 'theirs']);
      expect(limits().get('siteform-ct-201')!.nodes).toBe('pve41:1,pve42:2');
      expect([pve.guest(150).status, pve.guest(201).status]).toEqual(['running', 'stopped']);
      expect(jobs()).toEqual(['201-0 pve44', '201-1 pve42', '300-0 pve42']);
      expect(pve.replication.get('201-0')).toMatchObject({ schedule: '2:30' });
      expect(pve.replication.get('201-0')).not.toHaveProperty('rate');
      expect(strangers()).toEqual(before);
    });

    test("someone else's entries for one of its guests will do if they match, and are refused if not", async () => {
      const before = strangers();
      const theirs = { sid: 'ct:300', nodes: { pve41: 1, pve42: 1 } };
      await run([ops, theirs], [copies[1]!, { vmid: 300, nodes: ['pve41', 'pve42'] }]);
      const output = await refusal([{ ...theirs, nodes: { pve41: 1, pve44: 1 } }], [copies[1]!]);

      expect(output).toContain(
        'theirs was not made by this site, and has nodes pve41,pve42 where the site has nodes pve41,pve44',
      );
      expect(pve.ha.resources.has('ct:201')).toBe(true);
      expect(strangers()).toEqual(before);
    });

    const apart = [
      { ...ops, apart_from: ['ct:202'] },
      { sid: 'ct:202', nodes: { pve41: 1, pve44: 1 }, apart_from: ['ct:201'] },
    ];
    if (version === 8) {
      test('refuses to keep guests apart, which needs rules', async () => {
        expect(await refusal(apart, [copies[1]!])).toContain('needs Proxmox 9');
      });

      test('carries on with the rules that an upgrade makes of its groups', async () => {
        pve.upgrade();
        await expectNoChange(net, pve, 'pve-ha.yml', options([ops], [copies[1]!]));
        await run([{ ...ops, nodes: { pve41: 2, pve44: 1 } }], [copies[1]!]);
        expect(pve.ha.rules.get('ha-group-siteform-ct-201')!.nodes).toBe('pve41:2,pve44:1');
      });
    } else {
      test('keeps guests apart, and lifts that before it gives one of them a preferred node', async () => {
        await run(apart, [copies[1]!]);
        expect(pve.ha.rules.get('siteform-apart-ct-201-ct-202')).toMatchObject({
          affinity: 'negative',
          resources: 'ct:201,ct:202',
        });
        await expectNoChange(net, pve, 'pve-ha.yml', options(apart, [copies[1]!]));

        await run(
          [
            { ...ops, nodes: { pve41: 2, pve44: 1 } },
            { ...apart[1], apart_from: [] },
          ],
          [copies[1]!],
        );
        expect([...pve.ha.rules.keys()].sort()).toEqual(['siteform-ct-201', 'siteform-ct-202', 'theirs']);
      });

      test('a failed read is an error, and removes nothing', async () => {
        const fault = pve.fail(/^GET \/cluster\/ha\/groups/, { message: 'cfs-lock timeout' });
        expect(await refusal([], [copies[1]!])).toContain('cfs-lock timeout');
        expect(pve.ha.resources.has('ct:201')).toBe(true);
        fault.clear();
      });

      test('a release waits for the replica to go, and says what to do if its node is down', async () => {
        const inventory = {
          ...options([]).inventory,
          pve_hosts: { hosts: { down: { ansible_host: '127.0.0.1', ansible_port: 9 }, pve41: {} } },
        };
        const release = (seconds: number) =>
          runPlaybook(net, 'pve-release.yml', {
            inventory,
            extraVars: { pve_host_leaving_vmid: 201, pve_host_wait_seconds: seconds },
            reject: false,
          });
        pve.nodes.get('pve44')!.online = false;
        expect(oneLine((await release(1)).output)).toContain('`pvesr delete 201-0 --force`');
        pve.call('DELETE', '/cluster/replication/201-0', { force: 1 });

        expect((await release(60)).exitCode).toBe(0);
        expect(pve.guest(201).status).toBe('running');
        expect([...pve.ha.rules.keys()].sort()).toEqual(['siteform-ct-202', 'theirs']);
        expect(() => pve.call('DELETE', '/nodes/pve41/lxc/201', { force: 1 })).not.toThrow();
      });
    }
  });
}

describeAsRoot('a cluster that has never used HA', () => {
  const pve = new Proxmox(clusters.gpuLab);
  let net: Network;
  beforeAll(async () => (net = await Network.create()));
  afterAll(() => net.close());

  test('keeps guests apart once its manager has started, and says so if that does not', async () => {
    const host = await addProxmoxHost(net, pve, 'pve41');
    for (const vmid of [101, 102]) pve.call('POST', '/nodes/pve41/qemu', { vmid });
    const nodes = { pve41: 1, pve42: 1 };
    const pve_host_ha_guests = [
      { sid: 'vm:101', nodes, apart_from: ['vm:102'] },
      { sid: 'vm:102', nodes },
    ];
    const inventory = inventoryOf(
      { pve_hosts: [host] },
      { pve_host_owner: 'siteform-lab', pve_host_ha_guests, pve_host_replicated_guests: [] },
    );
    const run = (seconds: number) =>
      runPlaybook(net, 'pve-ha.yml', { inventory, extraVars: { pve_host_wait_seconds: seconds }, reject: false });

    pve.haStartMs = Infinity;
    expect(oneLine((await run(0)).output)).toContain('See `ha-manager status`');

    const running = run(60);
    const asked = () => pve.requests.filter(({ line }) => line.endsWith('/manager_status')).length;
    await waitFor('the step to ask again', () => asked() > 2);
    pve.ha.managedFrom = 0;
    expect((await running).exitCode).toBe(0);
    expect(pve.ha.rules.get('siteform-apart-vm-101-vm-102')).toMatchObject({ affinity: 'negative' });
  });
});
