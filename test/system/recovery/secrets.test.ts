// With the real sops and age.
import { mkdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { stringify } from 'yaml';
import { HttpState } from '../../stand-ins/http-state';
import { describeAsRoot } from '../../support/network';
import { type AgeKey, newAgeKey, writeEncrypted } from '../../support/sops';
import { Lab } from '../deploy/lab';

const FILE = 'sites/lab/secrets.sops.yaml';
const HOOK = 'http://127.0.0.1:8099/hooks/marked-7c41';
const WRONG = 'nobody@pve!wrong=00000000-0000-4000-8000-000000000000';

describeAsRoot("a site's own secrets", () => {
  let [lab, key, token] = [] as unknown as [Lab, AgeKey, string];
  const posts: any[] = [];
  let answer = 200;
  const encrypt = (token: string) =>
    writeEncrypted(lab.project, FILE, stringify({ PROXMOX_VE_API_TOKEN: token, TF_VAR_hook: HOOK }), key);
  const isAccepted = async (env = {}) => !(await lab.run('doctor', [], { env })).stdout.includes('bad-credentials');

  beforeAll(async () => {
    lab = await Lab.create('vms:\n  db: { vmid: 101 }\n');
    const { network, project } = lab;
    [key, token] = [await newAgeKey(network), network.env.PROXMOX_VE_API_TOKEN!];
    Object.assign(network.env, { PROXMOX_VE_API_TOKEN: undefined, SOPS_AGE_KEY: key.identity });
    project.write('sites/lab/site.yaml', 'secrets: { hook: {} }\nnotify: { url: { secret: hook } }\n');
    const webhook = createServer(async (request, response) => {
      posts.push({ path: request.url, ...((await json(request)) as object) });
      response.writeHead(answer).end();
    });
    await network.listen(webhook, '127.0.0.1', 8099);
  });
  beforeEach(async () => {
    for (const file of ['.env', 'sites/lab/.env']) lab.project.write(file, '');
    await encrypt(token);
  });
  afterAll(() => lab.close());

  test("they outrank the working folder's .env, and give way to the site's own and to the environment", async () => {
    lab.project.write('.env', `PROXMOX_VE_API_TOKEN=${WRONG}`);
    expect(await isAccepted()).toBe(true);
    lab.project.write('sites/lab/.env', `PROXMOX_VE_API_TOKEN=${WRONG}`);
    expect([await isAccepted(), await isAccepted({ PROXMOX_VE_API_TOKEN: token })]).toEqual([false, true]);
  });

  test('`check` needs no key, and another site sees none of them', async () => {
    expect((await lab.run('check', [], { env: { SOPS_AGE_KEY: undefined } })).stdout).toContain('no problems');
    lab.project.write('sites/other/proxmox.yaml', lab.project.read('sites/lab/proxmox.yaml'));
    expect((await lab.project.siteform(['plan', 'other'], { reject: false })).stderr).toContain(
      '- PROXMOX_VE_API_TOKEN',
    );
  });

  test('a wrong key, a missing sops and a damaged file are each named, with the file', async () => {
    const complaint = async (env = {}) => (await lab.run('plan', [], { env })).stderr;
    expect(await complaint({ SOPS_AGE_KEY: (await newAgeKey(lab.network)).identity })).toContain(
      `none of your keys opens ${FILE}`,
    );

    mkdirSync(lab.project.path('bin'));
    for (const program of ['nsenter', 'env']) symlinkSync(`/usr/bin/${program}`, lab.project.path('bin', program));
    symlinkSync(process.execPath, lab.project.path('bin/node'));
    expect(await complaint({ PATH: lab.project.path('bin') })).toContain(
      `to read ${FILE}, siteform needs the program sops`,
    );

    lab.project.edit(FILE, /^PROXMOX_VE_API_TOKEN: .*\n/m, '');
    expect(await complaint()).toContain(`${FILE} is damaged`);
  });

  test('the webhook hears how each `up` ended, cannot fail one, and no value reaches the disk or the output', async () => {
    const fault = lab.pve.fail(/^POST .*clone/, { status: 403, message: `no, ${token}` });
    const failed = await lab.run('up', ['--yes']);
    fault.clear();
    const declined = await lab.run('up', [], { input: 'n\n' });
    answer = 500;
    const passed = await lab.run('up', ['--yes']);

    expect([failed.exitCode, declined.exitCode, passed.exitCode]).toEqual([1, 1, 0]);
    expect(passed.stderr).toContain(
      'warning: nothing was posted to the webhook in TF_VAR_hook: http://127.0.0.1:8099 answered 500',
    );
    expect(posts).toMatchObject([
      {
        path: '/hooks/marked-7c41',
        text: expect.stringMatching(/^siteform, lab: the deploy failed: .*no, \(secret\)/),
      },
      { text: 'siteform, lab: deployed (1 to create)', content: 'siteform, lab: deployed (1 to create)' },
    ]);
    const values = [token.split('=')[1]!, 'marked-7c41'];
    for (const value of values) expect(`${failed.all}${passed.all}${posts[0].text}`).not.toContain(value);
    const search = ['-rlF', '--devices=skip', ...values.flatMap((value) => ['-e', value]), lab.network.dir];
    expect((await lab.network.run('grep', search, { reject: false })).stdout).toBe('');
  });

  test("a workflow needs the age key alone, and another site's token in SITEFORM_ENV does not outrank the site's", async () => {
    const state = new HttpState();
    await lab.network.listen(state.server, '127.0.0.1', 8090);
    const secrets = { PROXMOX_VE_API_TOKEN: token, TF_VAR_hook: HOOK, ...state.env };
    await writeEncrypted(lab.project, FILE, stringify(secrets), key);
    lab.project.append('sites/lab/site.yaml', 'state: { backend: http, address: "http://127.0.0.1:8090/lab" }\n');
    await lab.project.siteform(['move-state', 'lab']);

    for (const SITEFORM_ENV of ['', `PROXMOX_VE_API_TOKEN=${WRONG}`]) {
      const { stdout } = await lab.project.siteform(['ci', 'drift'], {
        env: { SITEFORM_LIVE_SITES: 'lab', SITEFORM_ENV },
      });
      expect(stdout).toContain('`lab` matches its files');
    }
  });
});
