// A real etcd of three members and a real S3 server, behind the stand-in for k3s. Each test starts where the last ended.
import { K3sStandIn } from '../../stand-ins/k3s';
import type { Etcd } from '../../support/etcd';
import type { Host } from '../../support/hosts';
import { describeAsRoot } from '../../support/network';
import { S3 } from '../../support/s3';
import { Lab } from '../../system/deploy/lab';

const VOTERS = { a: 61, b: 62, c: 63 };
const K3S = `
clusters:
  home:
    version: v1.36.3+k3s1
    mirror: ${K3sStandIn.MIRROR}/k3s
    token: { secret: token }
    servers: { machines: [a, b, c] }
    snapshots: { ${S3.SETTINGS} }
`;
const everywhere = (value: string) => ({ a: value, b: value, c: value });

describeAsRoot("a k3s cluster's etcd", () => {
  let [lab, k3s, s3, etcd, hosts] = [] as unknown as [Lab, K3sStandIn, S3, Etcd, Host[]];
  const memberships = () => k3s.events.splice(0).filter((event) => /^(found|join|restore)/.test(event));

  beforeAll(async () => {
    const vms = Object.entries(VOTERS).map(
      ([name, n]) => `  ${name}: { vmid: 1${n}, ip: 10.0.10.${n}/24, os: { upgrades: false } }\n`,
    );
    lab = await Lab.create(`vms:\n${vms.join('')}`);
    const { network, project } = lab;
    [k3s, s3] = await Promise.all([K3sStandIn.start(network), S3.start(network)]);
    etcd = k3s.runEtcd(s3);
    hosts = await Promise.all(
      Object.entries(VOTERS).map(([name, n]) => network.addHost({ name, address: `10.0.10.${n}`, user: 'ops' })),
    );
    await Promise.all(hosts.map((host) => k3s.prepare(host)));
    network.env.TF_VAR_token = 'the-server-token';
    project.write(
      'sites/lab/site.yaml',
      `ssh_keys: [${network.publicKey}]\nsecrets: { token: {}, s3_id: {}, s3_key: {} }`,
    );
    project.write('sites/lab/k3s.yaml', K3S);
    await lab.up();
    await etcd.ctl('b', 'put', 'proof', 'written-beforehand');
    memberships();
  });
  afterAll(async () => {
    await k3s.stop();
    await lab.close();
  });

  test('`backup` has a server take a snapshot, which reaches the bucket', async () => {
    const { stdout } = await lab.project.siteform(['backup', 'lab', 'home', '--format', 'json']);
    expect(JSON.parse(stdout)).toMatchObject([{ kind: 'etcd', id: (await s3.list('etcd'))[0], note: 'on-demand' }]);
  });

  test('a ruined cluster goes back to the snapshot, and what it held is saved first', async () => {
    await etcd.ctl('b', 'put', 'proof', 'ruined');
    await lab.project.siteform(['restore', 'lab', 'home', '--yes']);
    expect([memberships(), await etcd.read('proof')]).toEqual([
      ['restore a', 'join b', 'join c'],
      everywhere('written-beforehand'),
    ]);
    expect(await s3.list('etcd')).toContainEqual(expect.stringMatching(/^before-restore-a-/));
    expect(await hosts[1]!.exists('/var/lib/rancher/k3s/server/db/etcd-before-restore/member')).toBe(true);
  });

  test('it comes back from the loss of every server', async () => {
    await etcd.wipe();
    for (const name of Object.keys(VOTERS)) lab.pve.delete(name);
    await Promise.all(hosts.map((host) => host.rebuild().then(() => k3s.prepare(host))));

    const { stdout } = await lab.project.siteform(['restore', 'lab', 'home', '--yes']);
    expect([memberships(), await etcd.read('proof')]).toEqual([
      ['restore a', 'join b', 'join c'],
      everywhere('written-beforehand'),
    ]);
    expect([k3s.datastores.length, stdout]).toEqual([1, expect.stringContaining('3 nodes ready')]);
    await lab.expectSettled();
  });
});
