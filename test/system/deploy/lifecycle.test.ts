import { mkdirSync, readdirSync } from 'node:fs';
import { describeAsRoot } from '../../support/network';
import { FILE, Lab } from './lab';

const GUESTS = `
vms:
  web:
    vmid: 101
    memory_mb: 2048
    disk_gb: 20
    disks: { scsi2: { size_gb: 50 } }
    ha: { nodes: [pve41, pve42] }
  scratch: { vmid: 102, disks: { scsi1: { size_gb: 5 } } }
  old: { vmid: 103 }
containers:
  files:
    vmid: 201
    pool: shared
    ha: { nodes: [pve41, pve42] }
    mounts:
      mp0: { path: /srv, size_gb: 100 }
`;

describeAsRoot('a site from up to down', () => {
  let lab: Lab;
  beforeAll(async () => (lab = await Lab.create(GUESTS)));
  afterAll(() => lab.close());

  test('up changes nothing without consent, and reads its credentials from .env', async () => {
    lab.project.write('.env', `PROXMOX_VE_API_TOKEN='${lab.network.env.PROXMOX_VE_API_TOKEN}'\n`);
    delete lab.network.env.PROXMOX_VE_API_TOKEN;

    const declined = await lab.run('up', [], { input: 'n\n' });
    expect(declined.stdout).toContain('+ create VM web (101 on pve41, 2 vCPU, 2048 MB, disks of 20 + 50 GB)');
    expect([declined.exitCode, lab.pve.writes()]).toEqual([1, []]);

    mkdirSync(lab.project.path('tmp'));
    const interrupted = lab.network.run(
      'sh',
      ['-c', 'sleep 600 | node node_modules/siteform/dist/siteform.js up lab'],
      {
        cwd: lab.project.dir,
        env: { TMPDIR: lab.project.path('tmp') },
        reject: false,
      },
    );
    interrupted.stdout!.on('data', (chunk) => /Apply this/.test(chunk) && process.kill(-interrupted.pid!, 'SIGINT'));
    expect((await interrupted).stderr).toContain('not confirmed');
    expect(readdirSync(lab.project.path('tmp')).filter((name) => name.startsWith('siteform'))).toEqual([]);

    const accepted = await lab.run('up', [], { input: 'y\n' });
    expect(accepted.all).toMatch(/created VM web[^]*lab is up\.[^]*web +10\.0\.10\.101/);
    expect(lab.pve.vmids()).toEqual([101, 102, 103, 201]);
  });

  test('up and cdktf deploy share one state, in either order', async () => {
    const web = lab.identity(101);
    lab.edit('containers:\n', 'containers:\n  extra: { vmid: 202 }\n');
    await lab.project.deploy('lab', { env: lab.pve.env() });
    expect(lab.identity(101)).toEqual(web);
    expect(await lab.review('--detailed-exitcode')).toMatchObject({ exitCode: 0, changes: [] });
  });

  test('refuses each way of losing data, at its line, and suggests a rename', async () => {
    const edits: [string, string][] = [
      ['disk_gb: 20', 'disk_gb: 10'],
      ['vmid: 102, disks: { scsi1: { size_gb: 5 } }', 'vmid: 102'],
      ['  old: {', '  new: {'],
      ['extra: { vmid: 202 }', 'extra: { vmid: 203 }'],
    ];
    lab.pve.requests.length = 0;
    await lab.withEdits(edits, async () => {
      const { exitCode, refusals } = await lab.review();
      expect(exitCode).toBe(1);
      expect(refusals).toMatchObject([
        {
          reason: 'data-loss',
          name: 'extra',
          message: expect.stringContaining('would be replaced, and with it the root disk (8 GB)'),
          cause: { line: lab.lineOf('203') },
        },
        { reason: 'vmid-reused', name: 'old', help: expect.stringContaining('`renamed_from: old`') },
        { reason: 'data-loss', name: 'scratch', message: 'the VM `scratch` would lose scsi1 (5 GB)' },
        {
          reason: 'data-loss',
          name: 'web',
          message: expect.stringContaining('20 GB shrink to 10'),
          cause: { file: FILE, line: lab.lineOf('disk_gb') },
        },
      ]);

      const up = await lab.run('up', ['--yes', '--allow-destroy', 'extra,scratch', '--allow-destroy', 'old']);
      expect(up.stdout.match(/^refused.*/gm)).toEqual([
        expect.stringContaining('`old`'),
        expect.stringContaining('`web`'),
      ]);
      expect([up.exitCode, lab.pve.writes()]).toEqual([1, []]);
    });
  });

  test('passes a harmless edit, tells of its restart, and applies it', async () => {
    lab.edit('memory_mb: 2048', 'memory_mb: 4096');
    lab.edit('size_gb: 50', 'size_gb: 60');
    const review = await lab.review('--detailed-exitcode');
    expect(review).toMatchObject({
      exitCode: 2,
      refusals: [],
      changes: [{ action: 'change', name: 'web', interruption: 'restart', losses: [] }],
    });
    expect(review.changes[0].details).toEqual([
      { setting: 'disks.scsi2.size_gb', before: '50', after: '60', cause: { file: FILE, line: lab.lineOf('scsi2') } },
      { setting: 'memory_mb', before: '2048', after: '4096', cause: { file: FILE, line: lab.lineOf('memory_mb') } },
    ]);

    lab.project.write('plan.json', JSON.stringify((await lab.project.plan('lab', { env: lab.pve.env() })).json));
    expect((await lab.review('--from', 'plan.json')).changes).toEqual(review.changes);

    const { boots } = lab.pve.guest(101);
    await lab.up();
    expect(lab.pve.guest(101)).toMatchObject({ boots: boots + 1, config: { memory: '4096' } });
  });

  test('renames one guest, and destroys another when that is allowed', async () => {
    const old = lab.identity(103);
    lab.edit('  old: {', '  new: { renamed_from: old,');
    lab.edit('  extra: { vmid: 202 }\n', '');
    const { stdout } = await lab.up('--allow-destroy', 'extra');
    expect(stdout).toContain('change VM new (was old');
    expect([lab.pve.guest('new').vmid, lab.identity(103), lab.pve.vmids()]).toEqual([103, old, [101, 102, 103, 201]]);
  });

  test('follows a failover with no restart, and grows and adds mount points in place', async () => {
    lab.pve.failover('web', 'pve42');
    lab.pve.failover('files', 'pve42');
    const [files, boots] = [lab.identity(201), [lab.pve.guest(101).boots, lab.pve.guest(201).boots]];
    lab.edit('size_gb: 100 }', 'size_gb: 1024, backup: false }\n      mp1: { path: /more, size_gb: 5 }');

    const { stdout } = await lab.up();
    expect(stdout).toContain('`files` has moved to `pve42`');
    expect(stdout).toContain('mounts.mp0.size_gb: 100 -> 1024');
    expect(lab.identity(201)).toEqual([...files, expect.anything()]);
    expect([lab.pve.guest(101).boots, lab.pve.guest(201).boots]).toEqual(boots);
    expect(lab.pve.guest(201)).toMatchObject({
      node: 'pve42',
      config: { mp0: expect.stringContaining('size=1T'), mp1: expect.stringContaining('size=5G') },
      // The options of a mount point that is in use change at the next start.
      pending: { mp0: expect.stringMatching(/mp=\/srv,size=1T$/) },
    });
    expect((await lab.project.plan('lab', { env: lab.pve.env() })).changes).toEqual({});
  });

  test('refuses to shrink a mount point', async () => {
    const { exitCode, stdout } = await lab.withEdits([['size_gb: 1024', 'size_gb: 10']], () =>
      lab.run('up', ['--yes']),
    );
    expect([exitCode, stdout]).toEqual([1, expect.stringContaining('the end of /srv (1024 GB shrink to 10)')]);
  });

  test('down respects protection, wants the name, and leaves nothing, though a container has moved and a template is gone', async () => {
    lab.pve.requests.length = 0;
    const inSite = await lab.withEdits([['vmid: 101', 'vmid: 101\n    protect: true']], () =>
      lab.run('down', ['--confirm', 'lab']),
    );
    expect(inSite.stderr).toContain('the site protects `web`');
    lab.pve.guest(102).config.protection = '1';
    expect((await lab.run('down', ['--confirm', 'lab'])).stdout).toContain(
      '`scratch` would be destroyed, and it is protected',
    );
    delete lab.pve.guest(102).config.protection;
    expect((await lab.run('down', [], { input: 'yes\n' })).exitCode).toBe(1);
    expect(lab.pve.writes()).toEqual([]);

    lab.pve.failover('files', 'pve41');
    lab.edit('  scratch: {', '  unmade: { vmid: 104, template: gone }\n  scratch: {');
    expect((await lab.run('down', [], { input: 'lab\n' })).all).toContain('lab is down.');
    expect([lab.pve.vmids(), lab.pve.call('GET', '/pools')]).toEqual([[], []]);
  });
});
