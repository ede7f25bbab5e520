import { describeAsRoot } from '../../support/network';
import { addressOf, brief, PATCH, TALOS, type TalosLab, talosLab, vm } from '../../system/talos/cluster';

const VOTERS = ['cp-1', 'cp-2', 'cp-3'];

describeAsRoot('a change to a running Talos cluster', () => {
  let lab: TalosLab['lab'];
  let nodes: TalosLab['nodes'];

  const up = (...flags: string[]) => nodes.during(() => lab.up('--no-verify', ...flags)).then(brief);
  const configurations = (changes: any[]) => changes.filter(({ kind }) => kind === 'Talos configuration');

  async function reviewWith(from: string | RegExp, to: string) {
    const before = lab.project.read(TALOS);
    lab.project.edit(TALOS, from, to);
    return lab.review('--one-at-a-time').finally(() => lab.project.write(TALOS, before));
  }

  beforeAll(async () => {
    ({ lab, nodes } = await talosLab([...VOTERS, 'w-1'], { steps: true }));
    await up();
  });
  afterAll(() => lab.close());

  test('is shown as the keys that differ, at their lines, with no secret', async () => {
    const before = lab.project.read(PATCH);
    lab.project.append(PATCH, '  sysctls:\n    vm.swappiness: "10"\n');
    const live = await lab.review();
    const secret = await lab.run('plan', ['--one-at-a-time'], { env: { TF_VAR_key: 'SECOND-secret' } });
    lab.project.write(PATCH, before);

    expect(configurations(live.changes)).toMatchObject(
      Array(4).fill({
        action: 'change',
        details: [{ setting: 'machine.sysctls.vm.swappiness', after: '10', cause: { file: PATCH, line: 5 } }],
      }),
    );
    expect(live.changes.filter(({ interruption }: any) => interruption)).toEqual([]);
    expect(secret.all).toContain(`machine.env.KEY: (hidden) -> (hidden)  ${PATCH}:3`);
    expect(secret.all).not.toMatch(/FIRST|SECOND/);
  });

  test('goes node by node if it needs a reboot, which a plain deploy would not', async () => {
    lab.project.append(PATCH, '    MODE: fast\n');
    const { refusals, changes } = await lab.review();
    expect(refusals).toMatchObject([{ reason: 'quorum' }]);
    expect(configurations(changes)).toMatchObject(
      Array(4).fill({ interruption: 'restart', note: 'a change to `machine.env` needs a reboot' }),
    );

    expect(await up()).toEqual([...VOTERS, 'w-1'].flatMap((name) => [`apply ${name}`, `rebooted ${name}`]));
    await lab.expectSettled();
  });

  test('is refused if it moves a range', async () => {
    const { refusals } = await reviewWith('    patches:', '    pod_cidr: 10.200.0.0/16\n    patches:');
    expect(refusals).toMatchObject([
      { reason: 'live-cluster', message: expect.stringContaining('pod range'), cause: { file: TALOS, line: 7 } },
    ]);
  });

  test('warns that pods must be restarted after a move to another endpoint', async () => {
    const { warnings } = await reviewWith('10.0.10.60', '10.0.10.59');
    expect(warnings).toEqual([expect.stringContaining('restart its pods')]);
  });

  test('reads a later node through a talosctl from before 1.12', async () => {
    nodes.set(addressOf('w-1'), { talos: 'v1.12.2' });
    const before = lab.project.read(PATCH);
    lab.project.append(PATCH, 'debug: true\n');
    const { stdout } = await lab.run('plan', ['--format', 'json'], { env: nodes.toolEnvAt('v1.11.5') });
    lab.project.write(PATCH, before);
    nodes.set(addressOf('w-1'), { talos: 'v1.11.5' });
    expect(configurations(JSON.parse(stdout).changes)).toMatchObject(
      Array(4).fill({ details: [{ setting: 'debug' }] }),
    );
  });

  test('is refused in words if it swaps the roles of two nodes', async () => {
    const { refusals } = await reviewWith(
      /\[cp-\*\][^]*/,
      '[cp-1, cp-2, w-1] }\n    workers: { general: { machines: [cp-3] } }\n',
    );
    expect(refusals).toContainEqual(
      expect.objectContaining({ reason: 'live-cluster', message: expect.stringContaining('change its role') }),
    );
  });

  test('names the versions and reboots of an upgrade, and is refused if it skips one', async () => {
    const { refusals, changes } = await reviewWith('v1.11.5', 'v1.12.2');
    const details = [{ setting: 'talos_version', before: 'v1.11.5', after: 'v1.12.2' }];
    expect(refusals).toEqual([]);
    expect(changes.filter(({ interruption }: any) => interruption)).toMatchObject(
      [...VOTERS, 'w-1'].map((name) => ({ name, interruption: 'restart', details })),
    );
    expect((await reviewWith('v1.11.5', 'v1.13.2')).refusals).toMatchObject([{ reason: 'live-cluster' }]);
  });

  test('does not wait for a worker that is down', async () => {
    nodes.set(addressOf('w-1'), { down: true });
    lab.edit('vms:\n', `vms:\n${vm('w-2')}`);
    lab.project.append(PATCH, '  sysctls:\n    vm.swappiness: "10"\n');
    expect((await up()).filter((call) => call.startsWith('apply w'))).toEqual(['apply w-2']);

    nodes.set(addressOf('w-1'), { down: false });
    expect(await up()).toEqual(['apply w-1']);
  });

  test('stops at a voter that does not come back, and takes no other down', async () => {
    nodes.set(addressOf('cp-1'), { onReboot: 'hangs' });
    lab.project.edit(PATCH, 'fast', 'slow');
    const attempt = async (words: string) => {
      const { exitCode, all } = await lab.run('up', ['--yes', '--no-verify', '--timeout', '1']);
      expect([exitCode, all]).toEqual([1, expect.stringContaining(words)]);
    };
    expect(brief(await nodes.during(() => attempt('`cp-1` is not healthy')))).toEqual(['apply cp-1']);
    expect(await nodes.during(() => attempt('refused[quorum]'))).toEqual([]);
  });
});

describeAsRoot('a Talos cluster with Cilium', () => {
  test('is not given a second CNI', async () => {
    const { lab } = await talosLab(['cp-1', 'w-1']);
    try {
      const without = lab.project.read(TALOS);
      lab.project.append(TALOS, '    cilium: { version: 1.18.2 }\n');
      await lab.up();
      lab.project.write(TALOS, without);
      expect(await lab.refusal('up')).toMatch(/refused\[live-cluster\].*second CNI/);
    } finally {
      await lab.close();
    }
  });
});
