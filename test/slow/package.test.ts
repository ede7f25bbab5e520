import execa from 'execa';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DEPLOYING, giveKey, INSTALLING, makeToken, newHost } from '../support/getting-started';
import { blocksOf } from '../support/manual';
import { describeAsRoot, Network } from '../support/network';
import { OWN_KEY } from '../support/sites';
import { ROOT } from '../support/tools';

// Installing needs the package registry, so it runs outside a test network. Whatever deploys runs inside one.
describeAsRoot('the package', () => {
  const scratch = mkdtempSync(join(tmpdir(), 'siteform-package-'));
  const checkout = join(scratch, 'checkout');
  const run = (cwd: string, program: string, ...args: string[]) =>
    execa(program, args, { cwd, env: { npm_config_prefer_offline: 'true', npm_config_audit: 'false' } });
  const stackIn = (dir: string, name: string) =>
    JSON.parse(readFileSync(join(dir, 'cdktf.out/stacks', name, 'cdk.tf.json'), 'utf8'));

  beforeAll(async () => {
    const { stdout } = await run(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
    for (const file of stdout.split('\0').filter((file) => file && existsSync(join(ROOT, file))))
      cpSync(join(ROOT, file), join(checkout, file));
    await run(
      checkout,
      'sh',
      '-ec',
      'git init -q; git add -A; git -c user.name=test -c user.email=test@example.org commit -qm test',
    );
  });
  afterAll(() => rmSync(scratch, { recursive: true, force: true }));

  /** Types the first commands of docs/getting-started.md in an empty folder, and returns the repository. */
  async function install(name: string, source: string) {
    mkdirSync(join(scratch, name));
    await run(join(scratch, name), 'sh', '-ec', INSTALLING.join('\n').replace('SITEFORM_GIT_URL', source));
    return join(scratch, name, 'infra');
  }

  async function expectUsable(dir: string) {
    await run(dir, 'npx', '--no', 'siteform', 'init', '--example', 'minimal');
    await run(dir, 'npx', '--no', 'siteform', 'init', '--example', 'gpu-lab');
    await run(dir, 'sh', '-c', JSON.parse(readFileSync(join(dir, 'cdktf.json'), 'utf8')).app);
    expect(stackIn(dir, 'minimal').resource.proxmox_virtual_environment_vm.workbench.vm_id).toBe(110);
    expect(stackIn(dir, 'gpu-lab').resource.null_resource).toHaveProperty('step-pve-prepare');
    expect(existsSync(join(dir, '.github/workflows'))).toBe(true);

    writeFileSync(join(dir, 'app.ts'), blocksOf('docs/constructs.md', 'ts')[0]!);
    const types = ['--types', 'node', '--typeRoots', join(ROOT, 'node_modules/@types')];
    await run(
      dir,
      join(ROOT, 'node_modules/.bin/tsc'),
      'app.ts',
      '--strict',
      '--module',
      'node16',
      '--target',
      'es2022',
      '--skipLibCheck',
      ...types,
    );
    await run(dir, 'node', 'app.js');
    expect(stackIn(dir, 'lab').resource.proxmox_virtual_environment_vm.workbench).toMatchObject({
      bios: 'ovmf',
      hostpci: [{ mapping: 'rtx3060' }],
    });
  }

  /** Types the commands of docs/getting-started.md, from its `.env` on, at a stand-in for a host that was just installed. */
  async function expectToDeploy(cwd: string) {
    const network = await Network.create();
    try {
      const pve = await newHost().listen(network);
      const { value } = makeToken(pve);
      giveKey(network.env.HOME!);
      // Only a command that asks gets input: one that has ended before it is written fails the write with EPIPE.
      const type = async (command: string, input?: string) =>
        (await network.run('sh', ['-c', command], { cwd, input })).all;
      const printed = [];
      for (const command of DEPLOYING) {
        printed.push(await type(command.replace('VALUE', value), command.includes(' up ') ? 'y\n' : undefined));
      }
      const [, address] = /ssh ops@(\S+)/.exec(printed[1]!)!;
      expect(printed).toEqual([
        '',
        expect.stringContaining('Wrote sites/home/proxmox.yaml'),
        expect.stringContaining('no problems'),
        'Examined `home`: no problems.',
        expect.stringMatching(`2 to create[^]*Apply this\\?[^]*home is up\\.\n +first +${address}$`),
      ]);
      const { status, config } = pve.guest('first');
      expect({ status, ...config, sshkeys: decodeURIComponent(config.sshkeys!).trim() }).toMatchObject({
        status: 'running',
        ciuser: 'ops',
        sshkeys: OWN_KEY,
        ipconfig0: expect.stringContaining(`ip=${address}/24`),
      });
      expect(await type('npx --no siteform plan home')).toBe('home: no changes');
      expect(await type('git status --short --untracked-files=all')).not.toMatch(
        /\.env|tfstate|cdktf\.out|node_modules/,
      );

      await type('npx --no siteform down home', 'home\n');
      expect(pve.vmids()).toEqual([]);
    } finally {
      await network.close();
    }
  }

  test('a fresh clone starts, and deploys', async () => {
    expect((await run(checkout, 'npm', 'start')).stdout).toMatch(
      /Wrote cdktf.out\/stacks\/minimal\/cdk.tf.json[^]*siteform up/,
    );
    await expectToDeploy(checkout);
  });

  test('works from `npm pack`, through to a deploy and a snapshot test', async () => {
    const { stdout } = await run(checkout, 'npm', 'pack', '--silent', '--pack-destination', scratch);
    const dir = await install('packed', join(scratch, stdout.trim().split('\n').at(-1)!));
    await expectToDeploy(dir);
    await expectUsable(dir);

    writeFileSync(join(dir, 'site.test.js'), blocksOf('docs/constructs.md', 'js')[0]!);
    await run(dir, join(ROOT, 'node_modules/.bin/jest'), '--ci=false');
    expect(readFileSync(join(dir, '__snapshots__/site.test.js.snap'), 'utf8')).toContain('workbench');
  });

  test('works from a git URL', async () => expectUsable(await install('cloned', `git+file://${checkout}`)));
});
