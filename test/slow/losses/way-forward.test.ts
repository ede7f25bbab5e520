import { mkdirSync, readdirSync, statSync } from 'node:fs';
import { describeAsRoot } from '../../support/network';
import { Lab } from '../../system/deploy/lab';

const GUESTS = `
vms:
  web:
    vmid: 101
    pool: work
    nics:
      net1: { bridge: vmbr0, ip: 10.0.20.5/24 }
  far: { vmid: 102, node: pve42, description: one }
  desk: { vmid: 103, iso: "local:iso/installer.iso" }
containers:
  files:
    vmid: 201
    protect: true
    features: { nesting: true }
    mounts:
      mp0: { path: /srv, size_gb: 10 }
`;

describeAsRoot('is there a way forward?', () => {
  let lab: Lab;

  beforeAll(async () => {
    lab = await Lab.create(GUESTS);
    lab.pve.addFile('local:iso/installer.iso');
    await lab.up();
  });
  afterAll(() => lab.close());

  test('the state is private to its owner', () => {
    const files = readdirSync(lab.project.path('sites/lab')).filter((file) => file.startsWith('terraform.tfstate'));
    expect([...new Set(files.map((file) => statSync(lab.project.path('sites/lab', file)).mode & 0o777))]).toEqual([
      0o600,
    ]);
  });

  test('a NIC takes its address with it, an ejected installer stays out, and a token changes `nesting`', async () => {
    lab.edit(/ {4}nics:\n.*\n/, '');
    lab.edit('nesting: true', 'nesting: false');
    lab.pve.eject('desk');
    lab.pve.boots.length = 0;
    await lab.up();
    expect(
      Object.keys(lab.pve.guest('web').config)
        .filter((key) => /^(net|ipconfig)/.test(key))
        .sort(),
    ).toEqual(['ipconfig0', 'net0']);
    expect([lab.pve.guest('desk').config.ide2, lab.pve.boots]).toEqual(['none,media=cdrom', []]);
    expect([...lab.pve.guest('files').pendingRemovals.keys()]).toEqual(['features']);
    await lab.expectSettled();
  });

  test('a node that is offline holds up only its own guests, and gets none', async () => {
    lab.pve.nodes.get('pve42')!.online = false;
    lab.edit('description: one', 'description: two');
    lab.edit('pool: work', 'pool: work\n    description: edited');
    expect((await lab.up()).stdout).toContain('The node `pve42` is offline, so nothing is done to `far`');
    expect([lab.pve.guest('web').config.description, lab.pve.guest('far').config.description]).toEqual([
      expect.stringContaining('edited'),
      expect.stringContaining('one'),
    ]);

    lab.pve.failover('far', 'pve44');
    expect((await lab.up()).stdout).toContain('`far` stays on `pve44`');
    expect(lab.pve.guest('far')).toMatchObject({
      node: 'pve44',
      config: { description: expect.stringContaining('two') },
    });
    lab.pve.nodes.get('pve42')!.online = true;
    await lab.up();
    expect(lab.pve.guest('far').node).toBe('pve42');
  });

  test('a pool that was deleted by hand is made again', async () => {
    lab.pve.call('PUT', '/pools', { poolid: 'work', vms: 101, delete: 1 });
    lab.pve.call('DELETE', '/pools', { poolid: 'work' });
    await lab.up();
    expect(lab.pve.guest('web').pool).toBe('work');
  });

  test('a missing bridge or template, a lock and a protection each stop `up` before its first write', async () => {
    lab.pve.lock('far');
    const said = await lab.withEdits(
      [
        ['containers:\n', 'containers:\n  new: { vmid: 202, bridge: vmbr9, template: "local:vztmpl/gone.tar.zst" }\n'],
        ['description: two', 'description: three'],
        ['size_gb: 10 }', 'size_gb: 10 }\n      mp1: { path: /more, size_gb: 1 }'],
      ],
      () => lab.refusal('up'),
    );
    lab.pve.unlock('far');
    expect(said.match(/^refused.*/gm)!.sort()).toEqual([
      'refused[locked]: `far` is locked (backup)',
      'refused[protected]: `files` is protected, so `mp1` cannot be changed',
      'refused[would-fail]: `pve41` has no bridge `vmbr9`',
      'refused[would-fail]: `pve41` has no file `local:vztmpl/gone.tar.zst`',
    ]);
  });

  test('a guest is not destroyed for a rebuild that could not clone it again', async () => {
    const said = await lab.withEdits([['pve42: 9042', 'pve42: 9999']], () =>
      lab.refusal('up', ['--rebuild', 'far', '--allow-destroy', 'far']),
    );
    expect(said).toContain('refused[would-fail]: the cluster has no template `9999`');
  });

  test('a mount point that was added by hand stays', async () => {
    lab.edit('    protect: true\n', '');
    await lab.up();
    const volume = lab.pve.attach('files', 'mp3');
    lab.edit('size_gb: 10', 'size_gb: 20');
    expect((await lab.up()).stdout).toContain('keeps `mp3`');
    expect(lab.pve.disks('files').mp3).toBe(volume);
  });

  test('swapped VMIDs are refused in words', async () => {
    const swap: [string, string][] = [
      ['vmid: 101', 'vmid: 109'],
      ['vmid: 103', 'vmid: 101'],
      ['vmid: 109', 'vmid: 103'],
    ];
    const said = await lab.withEdits(swap, () => lab.refusal('up', ['--allow-destroy', 'web,desk']));
    expect(said).toContain('refused[vmid-reused]');
  });

  test('a VM that was deleted by hand is made anew only if that is asked for', async () => {
    lab.pve.delete('web');
    expect(await lab.refusal('up')).toMatch(/refused\[vanished\][^]*--rebuild web/);
    lab.edit('description: two', 'description: four');
    await lab.up('--only', 'far');
    expect(await lab.refusal('up')).toContain('refused[vanished]');

    await lab.up('--rebuild', 'web');
    expect(lab.pve.guest('web')).toMatchObject({ status: 'running', pool: 'work' });
    await lab.expectSettled();
  });

  test('`--rebuild` replaces one guest, and `--only` leaves the others as they are', async () => {
    const [far, desk] = [lab.identity(102), lab.identity(103)];
    lab.edit('description: edited', 'description: later');
    await lab.up('--only', 'far', '--rebuild', 'far', '--allow-destroy', 'far');
    expect(lab.identity(102)).not.toEqual(far);
    expect([lab.identity(103), lab.pve.guest('web').config.description]).toEqual([
      desk,
      expect.stringContaining('edited'),
    ]);
  });

  test("an error of siteform's own client shows no secret", async () => {
    const secret = lab.pve.token.split('=')[1]!;
    const fault = lab.pve.fail(/^GET \/nodes$/, { status: 403, message: `not for ${secret}` });
    const said = await lab.refusal('up');
    fault.clear();
    expect(said).toContain('not for (secret)');
  });

  test('`down` goes on after its terminal was closed, which leaves no plan behind', async () => {
    mkdirSync(lab.project.path('tmp'));
    const deletion = lab.pve.hang(/^DELETE \/pools/, { times: 1 });
    const down = lab.run('down', ['--confirm', 'lab'], { env: { TMPDIR: lab.project.path('tmp') } });
    await Promise.race([deletion.reached, down]);
    process.kill(-down.pid!, 'SIGHUP');
    await down;
    deletion.clear();
    expect(readdirSync(lab.project.path('tmp')).filter((name) => name.startsWith('siteform'))).toEqual([]);

    await lab.project.siteform(['down', 'lab', '--confirm', 'lab']);
    expect([lab.pve.vmids(), lab.pve.call('GET', '/pools')]).toEqual([[], []]);
  });
});
