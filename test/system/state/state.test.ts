import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { HetznerApi } from '../../stand-ins/hetzner';
import { HttpState } from '../../stand-ins/http-state';
import { describeAsRoot, Network } from '../../support/network';
import { Project } from '../../support/terraform';
import { waitFor } from '../../support/tools';

const S3 = 'http://127.0.0.1:8333';
const AWS = { AWS_ACCESS_KEY_ID: 'deploy', AWS_SECRET_ACCESS_KEY: 's3-secret-key-41d9' };
const inS3 = (key: string) => `backend: s3, endpoint: "${S3}", bucket: states, key: ${key}`;
const overHttp = (name: string) => `backend: http, address: "http://127.0.0.1:8090/${name}"`;

describeAsRoot("a site's state", () => {
  const api = new HetznerApi();
  const http = new HttpState();
  let net: Network;

  const s3 = (path: string, ...args: string[]) => {
    const signing = [
      '--aws-sigv4',
      'aws:amz:us-east-1:s3',
      '--user',
      `${AWS.AWS_ACCESS_KEY_ID}:${AWS.AWS_SECRET_ACCESS_KEY}`,
    ];
    return net.run('curl', [
      '--fail',
      '-sS',
      ...signing,
      '-H',
      'x-amz-content-sha256: UNSIGNED-PAYLOAD',
      ...args,
      `${S3}/${path}`,
    ]);
  };
  const networksCalled = (name: string) => api.project.networks.filter((network) => network.name === name);

  /** A Git repository with one site, which is a network of the site's name. */
  async function repository(site: string, state: string) {
    const project = new Project(net);
    const git = (...args: string[]) =>
      net.run('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.org', ...args], { cwd: project.dir });
    const setState = async (settings: string) => {
      project.write(`sites/${site}/site.yaml`, `secrets: { first: {}, second: {} }\nstate: { ${settings} }\n`);
      await git('add', '.');
      await git('commit', '-m', 'Set the state');
    };
    project.write('.gitignore', 'terraform.tfstate*\n.terraform.tfstate*\ncdktf.out\n');
    project.write(`sites/${site}/hetzner.yaml`, 'network: { cidr: 10.0.0.0/16 }\n');
    await git('init');
    await setState(state);
    /** Leaves what a new clone would have. */
    const forget = () => git('clean', '-fdX');
    const siteform = (command: string, ...args: string[]) =>
      project.siteform([command, site, ...args], { reject: false });
    return { project, setState, forget, siteform };
  }

  beforeAll(async () => {
    net = await Network.create();
    await net.listen(api.server, '127.0.0.1', 8070);
    await net.listen(http.server, '127.0.0.1', 8090);
    Object.assign(net.env, api.env('http://127.0.0.1:8070'), http.env, AWS);
    const dir = join(net.dir, 'weed');
    mkdirSync(dir);
    const sizes = ['-master.volumeSizeLimitMB=16', '-volume.max=20', '-master.telemetry=false'];
    net.start('weed', ['server', `-dir=${dir}`, '-ip=127.0.0.1', '-ip.bind=127.0.0.1', '-s3', ...sizes]);
    await waitFor('the bucket', () => s3('states', '-X', 'PUT'));
  });
  afterAll(() => net.close());

  test('lives in S3, whose lock refuses a second `up` while the first is at work', async () => {
    const [one, other] = [await repository('locked', inS3('locked')), await repository('locked', inS3('locked'))];
    const creation = api.hold('POST /networks');
    const first = one.siteform('up', '--yes');
    await Promise.race([creation.reached, first.then(({ all }) => Promise.reject(new Error(all)))]);

    const second = await other.siteform('up', '--yes');
    creation.release();
    expect(second).toMatchObject({ exitCode: 1, all: expect.stringMatching(/lock/i) });
    expect(await first).toMatchObject({ exitCode: 0 });

    const [network, ...doubles] = networksCalled('locked');
    expect(doubles).toEqual([]);
    expect((await s3('states/locked')).stdout).toContain(`"${network!.id}"`);
    expect(existsSync(one.project.path('sites/locked/terraform.tfstate'))).toBe(false);
    expect(await other.siteform('plan', '--detailed-exitcode')).toMatchObject({ exitCode: 0 });
  });

  test('keeps the lock of a killed `up`, which the next reports with the command that clears it', async () => {
    const { project, siteform } = await repository('stale', inS3('stale'));
    const creation = api.hold('POST /networks');
    const killed = siteform('up', '--yes');
    await creation.reached;
    process.kill(-killed.pid!, 'SIGKILL');
    await killed;
    creation.release();

    const { exitCode, stderr } = await siteform('up', '--yes');
    const [command] = /tofu .* force-unlock \S+/.exec(stderr) ?? [];
    expect([exitCode, command]).toEqual([1, expect.any(String)]);
    await net.run('sh', ['-c', command!], { cwd: project.dir, input: 'yes\n' });

    expect(await siteform('up', '--yes')).toMatchObject({ exitCode: 0 });
    expect(networksCalled('stale')).toHaveLength(1);
  });

  test('is never left behind by a change of backend, and `move-state` brings it along', async () => {
    const { project, setState, forget, siteform } = await repository('moved', 'backend: local');
    await project.apply('moved');
    const { id } = networksCalled('moved')[0]!;
    const before = api.requests.length;

    await setState(inS3('moved'));
    rmSync(project.path('cdktf.out'), { recursive: true });
    const plain = await project.deploy('moved', { reject: false });
    expect(plain).toMatchObject({ failed: true, all: expect.stringContaining('siteform move-state moved') });
    expect((await siteform('move-state')).all).toContain(
      "Copied 2 resources from the site's terraform.tfstate to s3://",
    );
    expect(project.read('sites/moved/terraform.tfstate.moved-1')).toContain(`"${id}"`);

    await setState(overHttp('moved'));
    expect((await siteform('check')).all).toContain('state-not-moved');
    await forget();
    const fresh = await siteform('up', '--yes');
    expect(fresh).toMatchObject({ exitCode: 1, all: expect.stringMatching(/As of commit \w+, the state was in s3:/) });
    expect(api.requests.length).toBe(before);

    expect(await siteform('move-state')).toMatchObject({ exitCode: 0 });
    expect(http.states.get('/moved')).toContain(`"${id}"`);
    await forget();
    expect(await siteform('plan', '--detailed-exitcode')).toMatchObject({ exitCode: 0 });
  });

  test('is not left behind when only a plain deploy knows of its earlier place, under Terraform too', async () => {
    const project = new Project(net);
    const options = { engine: 'terraform', reject: false } as const;
    project.write('sites/plain/hetzner.yaml', 'network: { cidr: 10.0.0.0/16 }\n');
    project.write('sites/plain/site.yaml', `state: { ${inS3('plain')} }`);
    await project.apply('plain', { engine: 'terraform' });

    project.edit('sites/plain/site.yaml', 'key: plain', 'key: plane');
    const before = api.requests.length;
    expect(await project.deploy('plain', options)).toMatchObject({ failed: true });
    expect((await project.siteform(['plan', 'plain'], options)).all).toContain('the state was in s3://states/plain at');
    expect(api.requests.length).toBe(before);
    expect(await project.siteform(['move-state', 'plain'], options)).toMatchObject({ exitCode: 0 });
    expect((await project.plan('plain', options)).changes).toEqual({});
  });

  test("is not moved over another site's, and starts empty only when told to", async () => {
    const { project, setState, forget, siteform } = await repository('late', overHttp('late'));
    await project.apply('late');
    const stranger = JSON.stringify({ ...JSON.parse(http.states.get('/late')!), lineage: 'another' });
    http.states.set('/taken', stranger);
    await setState(overHttp('taken'));
    expect(await siteform('move-state')).toMatchObject({
      exitCode: 1,
      all: expect.stringContaining('holds another state'),
    });
    expect(http.states.get('/taken')).toBe(stranger);

    await setState(overHttp('anew'));
    expect(await siteform('move-state', '--start-empty')).toMatchObject({ exitCode: 0 });
    await forget();
    expect(await siteform('plan')).toMatchObject({ exitCode: 0 });
    expect(JSON.parse(http.states.get('/anew')!).resources).toEqual([]);
  });

  test('is encrypted, given a new passphrase and decrypted again, with the passphrase in no file and no output', async () => {
    const passphrases = {
      TF_VAR_first: 'marked "first" ${passphrase} 9f3a',
      TF_VAR_second: 'marked-second-passphrase-77b2',
    };
    Object.assign(net.env, passphrases);
    const { project, setState, siteform } = await repository('secret', 'backend: local');
    const stored = () => project.read('sites/secret/terraform.tfstate');
    const encrypt = (settings: string) => {
      // The fewest rounds that OpenTofu allows. Its default would make this the slowest test of all.
      const cheap = (name: string) => `key_provider "pbkdf2" "${name}" { iterations = 200000 }\n`;
      net.env.TF_ENCRYPTION = settings
        .match(/first|second/g)!
        .map(cheap)
        .join('');
      return setState(`encryption: { ${settings} }`);
    };
    await project.apply('secret');
    expect(stored()).toContain('10.0.0.0/16');

    await encrypt('passphrase: { secret: first }, accept_unencrypted: true');
    const encrypted = await siteform('up', '--yes');
    expect(encrypted).toMatchObject({ exitCode: 0 });
    expect(stored()).not.toContain('10.0.0.0/16');
    await encrypt('passphrase: { secret: second }, previous_passphrase: { secret: first }');
    const printed = encrypted.all! + (await project.deploy('secret')).all;

    const files = readdirSync(project.path('cdktf.out'), { recursive: true, encoding: 'utf8' })
      .filter((file) => !file.includes('providers'))
      .map((file) => project.path('cdktf.out', file))
      .filter((file) => statSync(file).isFile());
    expect(files).toContain(project.path('cdktf.out/stacks/secret/cdk.tf.json'));
    expect([printed, stored(), ...files.map((file) => readFileSync(file, 'utf8'))].join()).not.toContain('marked');

    const terraform = await project.siteform(['plan', 'secret'], { reject: false, engine: 'terraform' });
    expect(terraform.all).toContain('only OpenTofu');

    await encrypt('previous_passphrase: { secret: second }');
    await project.apply('secret', { env: { TF_VAR_first: undefined } });
    expect(stored()).toContain('10.0.0.0/16');
    expect(networksCalled('secret')).toHaveLength(1);
  });
});
