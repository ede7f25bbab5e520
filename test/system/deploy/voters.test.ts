import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { TalosNodes } from '../../stand-ins/talos';
import { CONTROLLER, describeAsRoot } from '../../support/network';
import { Lab } from './lab';

const GUESTS = `
vms:
  cp-1: { vmid: 103, ip: 10.0.10.61/24, node: pve41, memory_mb: 4096 }
  cp-2: { vmid: 102, ip: 10.0.10.62/24, node: pve42, memory_mb: 4096 }
  cp-3: { vmid: 101, ip: 10.0.10.63/24, node: pve44, memory_mb: 4096 }
`;
const TALOS = `
clusters:
  home:
    talos_version: v1.12.2
    config_version: v1.12
    kubernetes_version: v1.35.0
    endpoint: { vip: 10.0.10.60 }
    patches: [env.yaml]
    control_planes: { machines: [cp-*], schedulable: true }
`;
const SECRET = 'MARKED-secret "value" 4711';

describeAsRoot('a cluster with three voters', () => {
  let lab: Lab;
  let home: string;
  /** What happened to the nodes, in order. A node that has booted is ready only when it is asked a second time. */
  let events: string[] = [];
  const seenBoots = new Map<string, number>();
  const broken = new Set<string>();

  const kubernetes = createServer((_, response) => {
    const items = lab.pve.vmids().map((vmid) => {
      const { boots, config } = lab.pve.guest(vmid);
      const name = config.name!;
      const isReady = seenBoots.get(name) === boots && !broken.has(name);
      if (isReady && events.includes(`boot ${name}`) && !events.includes(`ready ${name}`)) events.push(`ready ${name}`);
      seenBoots.set(name, boots);
      return {
        metadata: { name },
        status: {
          nodeInfo: { bootID: `${boots}` },
          conditions: [{ type: 'Ready', status: isReady ? 'True' : 'False' }],
        },
      };
    });
    response.end(JSON.stringify({ items }));
  });

  beforeAll(async () => {
    lab = await Lab.create(GUESTS);
    const { network, project, pve } = lab;
    project.write('sites/lab/site.yaml', 'secrets: { key: { description: Opens the door } }\n');
    project.write('sites/lab/talos.yaml', TALOS);
    project.write('sites/lab/env.yaml', 'machine:\n  env:\n    KEY: ${key}\n');
    await network.listen(kubernetes, CONTROLLER, 8080);
    const nodes = new TalosNodes(network);
    for (const host of [61, 62, 63]) nodes.set(`10.0.10.${host}`, { maintenance: true });
    const { PATH, ...talosctl } = nodes.toolEnv;
    Object.assign(network.env, talosctl, {
      PATH: [join(__dirname, '../../stand-ins/kubectl'), PATH].join(delimiter),
      KUBECTL_STAND_IN_URL: `http://${CONTROLLER}:8080`,
      TF_VAR_key: SECRET,
    });
    home = network.env.HOME!;
    pve.on('start', ({ config }) => events.push(`boot ${config.name}`));
  });
  afterAll(() => lab.close());

  test('up names all that is missing at once', async () => {
    const env = { TF_VAR_key: undefined, PROXMOX_VE_API_TOKEN: undefined, TERRAFORM_BINARY_NAME: 'no-such-engine' };
    const { exitCode, stderr } = await lab.run('up', ['--yes'], { env });
    expect(exitCode).toBe(1);
    expect(stderr.match(/^ {2}- .*/gm)).toEqual([
      '  - the program no-such-engine, on PATH',
      '  - PROXMOX_VE_API_TOKEN, as user@realm!name=secret',
      '  - the secret TF_VAR_key: Opens the door',
    ]);
  });

  test("up saves private credentials, never over another's file, verifies the nodes, and shows no secret", async () => {
    mkdirSync(join(home, '.talos'), { recursive: true });
    writeFileSync(join(home, '.talos/home.yaml'), 'context: another\n');

    const { all } = await lab.up();

    expect(all).toContain('The cluster home has 3 nodes ready.');
    expect(statSync(join(home, '.kube/home.yaml')).mode & 0o777).toBe(0o600);
    expect(readFileSync(join(home, '.kube/home.yaml'), 'utf8')).toContain('https://10.0.10.60:6443');
    expect(readFileSync(join(home, '.talos/home.yaml'), 'utf8')).toBe('context: another\n');
    const out = lab.project.path('cdktf.out');
    const files = readdirSync(out, { recursive: true, encoding: 'utf8' }).filter(
      (file) => !file.includes('providers') && statSync(join(out, file)).isFile(),
    );
    expect([all, ...files.map((file) => readFileSync(join(out, file), 'utf8'))].join()).not.toContain('MARKED');
  });

  test("a provider's error that prints a secret is shown without it", async () => {
    // For a Talos that is newer than its lists, `check` only warns of an unknown key.
    lab.project.edit('sites/lab/talos.yaml', 'v1.12.2', 'v1.19.0');
    lab.project.edit('sites/lab/env.yaml', 'env:', 'envv:');
    const raw = await lab.project.plan('lab').catch((error) => error.all);
    const { exitCode, all } = await lab.run('plan');
    lab.project.edit('sites/lab/env.yaml', 'envv:', 'env:');
    lab.project.write('sites/lab/talos.yaml', TALOS);
    expect(raw).toContain('MARKED');
    expect([exitCode, all]).toEqual([1, expect.stringContaining('unknown keys')]);
    expect(all).not.toMatch(/MARKED|4711/);
  });

  test("refuses to replace the cluster's secrets, whatever is allowed", async () => {
    const env = { TF_CLI_ARGS_plan: '-replace=talos_machine_secrets.home' };
    const { exitCode, stdout } = await lab.run('plan', ['--allow-destroy', 'home'], { env });
    expect([exitCode, stdout]).toEqual([1, expect.stringContaining('refused[cluster-secrets]')]);
  });

  test('refuses to remove two voters at once, and while no other control plane answers', async () => {
    const { refusals } = await lab.withEdits([[/ {2}cp-[23].*\n/g, '']], () =>
      lab.review('--allow-destroy', 'cp-2,cp-3', '--one-at-a-time'),
    );
    expect(refusals).toMatchObject([
      { reason: 'quorum', name: 'home', message: expect.stringContaining('no other control plane answers') },
      { reason: 'quorum', name: 'home', help: 'take out at most 1 in each deploy' },
    ]);
  });

  test('plan refuses to restart all voters at once, and up restarts them in turn', async () => {
    lab.edit(/memory_mb: 4096/g, 'memory_mb: 8192');
    expect(await lab.review()).toMatchObject({
      exitCode: 1,
      refusals: [{ reason: 'quorum', name: 'home' }],
      warnings: [],
    });

    events = [];
    await lab.up();
    expect(events).toEqual(['cp-3', 'cp-2', 'cp-1'].flatMap((name) => [`boot ${name}`, `ready ${name}`]));
  });

  test('up stops at a voter that does not come back', async () => {
    lab.edit(/memory_mb: 8192/g, 'memory_mb: 6144');
    lab.pve.once('start', ({ config }) => broken.add(config.name!));
    events = [];
    const { exitCode, stderr } = await lab.run('up', ['--yes', '--timeout', '1']);
    expect([exitCode, stderr, events]).toEqual([1, expect.stringContaining('not ready: `cp-3`'), ['boot cp-3']]);
  });

  test('down removes only the files that up wrote', async () => {
    await lab.project.siteform(['down', 'lab', '--confirm', 'lab']);
    expect([existsSync(join(home, '.kube/home.yaml')), existsSync(join(home, '.talos/home.yaml'))]).toEqual([
      false,
      true,
    ]);
    expect(lab.pve.vmids()).toEqual([]);
  });
});
