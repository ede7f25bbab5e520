// A real etcd of three members, a real S3 server and the real age. Each test starts where the last ended.
import { loadSite } from '../../../config/load';
import { snapshotObjects } from '../../../steps/talos-etcd';
import type { Etcd } from '../../support/etcd';
import { describeAsRoot } from '../../support/network';
import { S3 } from '../../support/s3';
import { newAgeKey } from '../../support/sops';
import { addressOf, brief, TALOS, type TalosLab, talosLab } from '../../system/talos/cluster';

const VOTERS = ['cp-1', 'cp-2', 'cp-3'];
const everywhere = (value: string) => Object.fromEntries(VOTERS.map((name) => [addressOf(name), value]));

describeAsRoot("a Talos cluster's etcd", () => {
  let lab: TalosLab['lab'];
  let nodes: TalosLab['nodes'];
  let [s3, etcd, first] = [] as unknown as [S3, Etcd, string];

  const put = (value: string) => etcd.ctl(addressOf('cp-2'), 'put', 'proof', value);
  const restore = (...flags: string[]) => lab.run('restore', ['home', '--yes', '--no-verify', ...flags]);

  beforeAll(async () => {
    ({ lab, nodes } = await talosLab([...VOTERS, 'w-1']));
    const key = await newAgeKey(lab.network);
    lab.network.env.SOPS_AGE_KEY = key.identity;
    s3 = await S3.start(lab.network);
    lab.project.edit('sites/lab/site.yaml', 'secrets: {', 'secrets: { s3_id: {}, s3_key: {},');
    lab.project.append(TALOS, `    snapshots: { retention: 2, age_recipient: ${key.recipient}, ${S3.SETTINGS} }\n`);
    await lab.up('--no-verify');
    etcd = await nodes.runEtcd(VOTERS.map(addressOf));
  });
  afterAll(() => lab.close());

  test('`backup` uploads a snapshot that only the key opens', async () => {
    await put('written-beforehand');
    [{ id: first }] = JSON.parse((await lab.project.siteform(['backup', 'lab', '--format', 'json'])).stdout);
    expect(await s3.list('etcd/home')).toEqual([first]);
    const { stdout } = await s3.rclone('cat', `:s3:etcd/home/${first}`);
    expect([stdout.startsWith('age-encryption.org/v1'), stdout.includes('written-beforehand')]).toEqual([true, false]);
  });

  test('nothing is touched without the key, for a damaged snapshot, or without --allow-destroy', async () => {
    await put('ruined');
    const file = lab.project.path('copy.db');
    await etcd.ctl(addressOf('cp-1'), 'snapshot', 'save', file);
    await lab.network.run('sed', ['-i', 's/ruined/RUINED/', file]);
    const calls = await nodes.during(async () => {
      const keyless = await lab.run('restore', ['home', '--yes'], { env: { SOPS_AGE_KEY: undefined } });
      expect(keyless.stderr).toContain(`cannot decrypt ${first} with the key in SOPS_AGE_KEY`);
      expect((await restore('--from', file)).stderr).toContain('copy.db is damaged');
      expect((await restore()).stdout).toContain(
        'refused[data-loss]: `cp-1`, `cp-2` and `cp-3` would lose all under /var',
      );
    });
    expect([calls, await etcd.read('proof')]).toEqual([[], everywhere('ruined')]);
  });

  test('a ruined cluster goes back to the snapshot, and what it held is saved first', async () => {
    const calls = await nodes.during(async () =>
      expect(await restore('--allow-destroy', 'home')).toMatchObject({ exitCode: 0 }),
    );
    expect(brief(calls).sort()).toEqual([
      'bootstrap cp-1',
      ...['rebooted', 'reset'].flatMap((call) => VOTERS.map((name) => `${call} ${name}`)),
    ]);
    expect(await etcd.read('proof')).toEqual(everywhere('written-beforehand'));
    expect(await s3.list('etcd/home')).toEqual([first, expect.stringContaining('before-restore')]);
    await lab.expectSettled();
  });

  test('it comes back from the loss of every control plane, two with their VMs and one of its disk', async () => {
    const authority = nodes.config(addressOf('cp-1')).machine.ca;
    await etcd.wipe();
    for (const name of VOTERS) nodes.blank(addressOf(name));
    for (const name of ['cp-1', 'cp-3']) lab.pve.delete(name);

    const calls = await nodes.during(async () => expect(await restore()).toMatchObject({ exitCode: 0 }));
    expect(brief(calls).sort()).toEqual(['apply cp-1', 'apply cp-2', 'apply cp-3', 'bootstrap cp-1']);
    expect(await etcd.read('proof')).toEqual(everywhere('written-beforehand'));
    expect([nodes.config(addressOf('cp-3')).machine.ca, lab.pve.guest('w-1').boots]).toEqual([authority, 1]);
    await lab.expectSettled();
  });

  test("the job's own script keeps the newest scheduled snapshots, and touches nothing else", async () => {
    const scheduled = [1, 2, 3, 4].map((day) => `home-2020-01-0${day}T00:00:00Z.snap.age`);
    const others = [...(await s3.list('etcd/home')), 'home-2-2019-01-01T00:00:00Z.snap.age'];
    for (const name of [...scheduled, others.at(-1)])
      await s3.rclone('copyto', lab.project.path(TALOS), `:s3:etcd/home/${name}`);

    const { snapshots } = loadSite(lab.project.path('sites/lab')).site!.talos!.clusters[0]!;
    const [{ command, env }] = (snapshotObjects('home', snapshots!)[1] as any).spec.jobTemplate.spec.template.spec
      .containers;
    const [AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY] = Object.values(S3.SECRETS);
    const variables = Object.fromEntries(env.map(({ name, value }: any) => [name, value]));
    await lab.network.run(command[0], command.slice(1), {
      env: { ...variables, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY },
    });
    expect((await s3.list('etcd/home')).sort()).toEqual([...scheduled.slice(2), ...others].sort());
  });
});
