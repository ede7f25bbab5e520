import execa from 'execa';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { clusters, Proxmox } from '../stand-ins/proxmox';
import { localEnv } from '../support/live';
import { ROOT, TOOLS } from '../support/tools';

const SITES = join(ROOT, 'sites');
const COMMAND = join(ROOT, 'dist/siteform.js');

describe.each([20, 22, 24])('on Node %i', (major) => {
  const cwd = mkdtempSync(join(tmpdir(), 'siteform-node-'));
  afterAll(() => rmSync(cwd, { recursive: true }));

  const node = (args: string[], env = {}) =>
    execa(join(TOOLS, `conda/node-${major}/bin/node`), args, { cwd, env, extendEnv: false, reject: false });
  const quietly = (stdout: RegExp) => ({ exitCode: 0, stderr: '', stdout: expect.stringMatching(stdout) });

  test('check prints no warning', async () => {
    expect(await node(['--version'])).toMatchObject(quietly(new RegExp(`^v${major}\\.`)));
    expect(await node([COMMAND, 'check', '--sites', SITES])).toMatchObject(quietly(/no problems/));
  });

  test('nor do synth and the app, which write the same, nor the runner beside a stack', async () => {
    expect(await node([COMMAND, 'synth', '--sites', SITES, '--out', 'one'])).toMatchObject(quietly(/Wrote/));
    const app = await node([join(ROOT, 'dist/main.js')], { SITEFORM_SITES: SITES, CDKTF_OUTDIR: 'two' });
    expect(app).toMatchObject({ exitCode: 0, stderr: '' });
    const stack = (out: string) => readFileSync(join(cwd, out, 'stacks/gpu-lab/cdk.tf.json'), 'utf8');
    expect(stack('one')).toBe(stack('two'));

    const removal = ['one/stacks/gpu-lab/steps/main.js', 'removal', 'none'];
    expect(await node(removal, { SITEFORM_VALUES: '{"leaver": "{}"}' })).toMatchObject(quietly(/^$/));
  });

  test('nor does a command that calls an API', async () => {
    const pve = new Proxmox(clusters.gpuLab);
    pve.call('POST', '/nodes/pve41/qemu', { vmid: 100, name: 'app', scsi0: 'local-zfs:8' });
    const { exitCode, stderr } = await node([COMMAND, 'import', 'lab'], await localEnv(pve));
    expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: '' });
    expect(readFileSync(join(cwd, 'sites/lab/proxmox.yaml'), 'utf8')).toContain('vmid: 100');
  });
});
