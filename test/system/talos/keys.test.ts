import { existsSync, readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { describeAsRoot } from '../../support/network';
import { addressOf, brief, TALOS, type TalosLab, talosLab } from './cluster';

const STATE = 'sites/lab/terraform.tfstate';

describeAsRoot('the keys of a running Talos cluster', () => {
  let lab: TalosLab['lab'];
  let nodes: TalosLab['nodes'];
  let saved: TalosLab['saved'];

  const authority = () => nodes.config(addressOf('cp-1')).machine.ca.crt;
  const boots = () => lab.pve.vmids().map((vmid) => lab.pve.guest(vmid).boots);

  /** Runs an `up` that must be refused before it has written anything. */
  async function refusedUp(...flags: string[]) {
    const traces = () => [
      lab.pve.writes().length,
      nodes.calls.length,
      readFileSync(saved('home'), 'utf8'),
      existsSync(lab.project.path(STATE)) ? lab.project.read(STATE) : '',
    ];
    const before = traces();
    const { exitCode, stdout } = await lab.run('up', ['--yes', '--no-verify', ...flags]);
    expect(traces()).toEqual(before);
    expect(exitCode).toBe(1);
    return stdout;
  }

  beforeAll(async () => {
    ({ lab, nodes, saved } = await talosLab(['cp-1', 'w-1'], { steps: true }));
    await lab.up('--no-verify');
  });
  afterAll(() => lab.close());

  test('with the state lost, plan and up refuse, and restoring it is the way back', async () => {
    const state = lab.project.read(STATE);
    lab.loseState();

    expect(await lab.review()).toMatchObject({
      exitCode: 1,
      refusals: [
        {
          reason: 'cluster-secrets',
          message: 'the state has lost the keys of the cluster `home`, and `cp-1` and `w-1` would get new ones',
          help: expect.stringMatching(/^restore the state/),
        },
        { reason: 'talosconfig', message: expect.stringContaining(saved('home')) },
      ],
    });
    expect(await refusedUp('--allow-destroy', 'home')).toContain('refused[cluster-secrets]');

    lab.project.write(STATE, state);
    expect(await lab.review()).toMatchObject({ exitCode: 0, changes: [] });
  });

  test('a rename is refused even with --allow-destroy, and renamed_from is suggested', async () => {
    lab.project.edit(TALOS, '  home:', '  house.lan:');
    const stdout = await refusedUp('--allow-destroy', 'home');
    expect(stdout).toContain('`cp-1` and `w-1` would get other keys than those of the cluster `home`');
    expect(stdout).toContain('if `house.lan` is its new name, give that `renamed_from: home`');
  });

  test('with renamed_from it keeps its keys, its bootstrap, its steps and its voters, and nothing restarts', async () => {
    const before = [authority(), boots()];
    lab.project.edit(TALOS, '  house.lan:', '  house.lan:\n    renamed_from: home');
    const { warnings } = await lab.withEdits([['memory_mb: 4096', 'memory_mb: 8192']], () => lab.review());
    expect(warnings).toEqual([expect.stringContaining('`house.lan` has no voter to spare')]);

    const { changes, refusals } = await lab.review();
    expect(refusals).toEqual([]);
    expect(changes.filter(({ interruption, losses }: any) => interruption || losses.length > 0)).toEqual([]);
    expect(changes).toContainEqual(expect.objectContaining({ kind: 'cluster secrets', action: 'rename' }));
    expect(changes).toContainEqual(expect.objectContaining({ action: 'run', note: 'changed: variables' }));

    const calls = await nodes.during(() => lab.up('--no-verify'));
    expect(brief(calls).sort()).toEqual(['apply cp-1', 'apply w-1', 'kubeconfig cp-1']);
    expect([authority(), boots()]).toEqual(before);
    expect(parse(readFileSync(saved('house.lan'), 'utf8')).contexts['house.lan'].ca).toBe(authority());
    const outputs = await lab.project.outputs('lab');
    expect(outputs.voters).toEqual({ 'house.lan': ['cp-1'] });
    expect(outputs.kubeconfig_house_lan).toContain('admin@house.lan');
    expect(Object.keys(outputs).filter((name) => name.endsWith('_home'))).toEqual([]);

    lab.project.edit(TALOS, '\n    renamed_from: home', '');
    expect(await lab.review()).toMatchObject({ exitCode: 0, changes: [] });
  });

  test('down leaves a talosconfig whose keys the state has lost, and up does not write over it', async () => {
    lab.project.edit(TALOS, '  house.lan:', '  home:');
    lab.loseState();
    const { stdout } = await lab.project.siteform(['down', 'lab', '--confirm', 'lab']);
    expect(stdout).toContain(`Left ${saved('home')} alone`);
    expect(lab.pve.vmids()).toEqual([]);

    expect((await refusedUp()).match(/refused\[.*\]/g)).toEqual(['refused[talosconfig]']);
  });
});
