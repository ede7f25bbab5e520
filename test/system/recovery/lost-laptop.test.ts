// With the real sops and age. Each test starts where the last ended.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { describeAsRoot } from '../../support/network';
import { type AgeKey, newAgeKey, writeEncrypted } from '../../support/sops';
import { Project } from '../../support/terraform';
import { addressOf, brief, TALOS, type TalosLab, talosLab } from '../talos/cluster';

const VOTERS = ['cp-1', 'cp-2', 'cp-3'];
const NODES = [...VOTERS, 'w-1'];
const KEYS = 'sites/lab/talsecret.sops.yaml';

describeAsRoot('a site of a Talos cluster, a VM and a container, whose keys and secrets are in Git', () => {
  let [lab, nodes, key, keys] = [] as unknown as [TalosLab['lab'], TalosLab['nodes'], AgeKey, string];
  const boots = () => lab.pve.vmids().map((vmid) => lab.pve.guest(vmid).boots);

  beforeAll(async () => {
    ({ lab, nodes } = await talosLab(NODES));
    lab.edit(/ip: 10.0.10.62\/24/, 'ip: dhcp');
    lab.pve.leases[162] = addressOf('cp-2');
    lab.edit(/$/, '  db: { vmid: 101 }\ncontainers:\n  wiki: { vmid: 202 }\n');
    const { env } = lab.network;
    key = await newAgeKey(lab.network);
    const { PROXMOX_VE_ENDPOINT, PROXMOX_VE_API_TOKEN, TF_VAR_key } = env;
    const secrets = { PROXMOX_VE_ENDPOINT, PROXMOX_VE_API_TOKEN, TF_VAR_key };
    await writeEncrypted(lab.project, 'sites/lab/secrets.sops.yaml', stringify(secrets), key);
    for (const name of Object.keys(secrets)) env[name] = undefined;
    env.SOPS_AGE_KEY = key.identity;
    await lab.up('--no-verify');
  });
  afterAll(() => lab.close());

  test('`keys` prints them from the state, and the same from a control plane', async () => {
    keys = (await lab.project.siteform(['keys', 'lab'])).stdout;
    const state = lab.project.read('sites/lab/terraform.tfstate');
    lab.loseState();
    expect(parse((await lab.project.siteform(['keys', 'lab'])).stdout)).toEqual(parse(keys));
    expect(parse(keys).certs.os).toEqual(nodes.config(addressOf('cp-1')).machine.ca);
    lab.project.write('sites/lab/terraform.tfstate', state);
  });

  test("other keys than the cluster's are refused, and its own change nothing", async () => {
    lab.project.append(TALOS, '    keys: talsecret.sops.yaml\n');
    const { stdout: others } = await lab.network.run('talosctl', ['gen', 'secrets', '--output-file=-']);
    await writeEncrypted(lab.project, KEYS, others, key);
    expect(await lab.refusal('up')).toContain('talsecret.sops.yaml holds other keys than the cluster `home` was given');

    await writeEncrypted(lab.project, KEYS, keys, key);
    await lab.expectSettled();
    expect(await nodes.during(() => lab.up('--no-verify'))).toEqual([]);
    const plain = await lab.network.run(
      'sops',
      ['exec-env', lab.project.path('sites/lab/secrets.sops.yaml'), 'tofu plan -detailed-exitcode'],
      {
        cwd: lab.project.path('cdktf.out/stacks/lab'),
      },
    );
    expect(plain.stdout).toContain('No changes');
  });

  test('from a fresh clone and the age key alone, `up` takes all back, with the same keys and no restart', async () => {
    const git = 'git -c user.name=test -c user.email=test@example.org';
    const laptop = new Project(lab.network);
    const clone = `${git} init -q . && ${git} add '*.yaml' && ${git} commit -qm Sites && ${git} clone -q . ${laptop.path('sites/lab')}`;
    await lab.network.run('sh', ['-ec', clone], { cwd: lab.project.path('sites/lab') });
    for (const folder of ['.talos', '.kube']) rmSync(join(lab.network.env.HOME!, folder), { recursive: true });

    await laptop.prepare('lab');
    const plain = await lab.network.run(
      'sops',
      ['exec-env', laptop.path('sites/lab/secrets.sops.yaml'), 'tofu plan -no-color'],
      {
        cwd: laptop.path('cdktf.out/stacks/lab'),
        reject: false,
      },
    );
    expect(plain.stderr).toContain('The keys of this cluster are in a file');

    for (const name of VOTERS) nodes.set(addressOf(name), { down: true });
    const blind = await laptop.siteform(['plan', 'lab'], { reject: false });
    expect([blind.exitCode, blind.stdout]).toEqual([
      1,
      expect.stringContaining('`home` would be bootstrapped, but `cp-1`, `cp-2` and `cp-3`'),
    ]);
    for (const name of VOTERS) nodes.set(addressOf(name), { down: false });

    const before = [boots(), ...NODES.map((name) => nodes.configText(addressOf(name)))];
    lab.pve.requests.length = 0;
    const calls = await nodes.during(() => laptop.siteform(['up', 'lab', '--yes', '--no-verify']));
    expect(brief(calls.filter(({ node }) => node)).sort()).toEqual([
      ...NODES.map((name) => `apply ${name}`),
      'kubeconfig cp-1',
    ]);
    expect([boots(), ...NODES.map((name) => nodes.configText(addressOf(name)))]).toEqual(before);
    expect(lab.pve.writes()).toEqual([]);
    expect((await laptop.siteform(['plan', 'lab', '--detailed-exitcode'])).exitCode).toBe(0);
  });

  test('a new cluster is made with the keys of its file', async () => {
    await lab.project.siteform(['down', 'lab', '--confirm', 'lab']);
    for (const name of NODES) nodes.blank(addressOf(name));
    const { stdout: others } = await lab.network.run('talosctl', ['gen', 'secrets', '--output-file=-']);
    await writeEncrypted(lab.project, KEYS, others, key);
    expect(brief(await nodes.during(() => lab.up('--no-verify')))).toContain('bootstrap cp-1');
    expect(nodes.config(addressOf('cp-1')).machine.ca).toEqual(parse(others).certs.os);
  });
});
