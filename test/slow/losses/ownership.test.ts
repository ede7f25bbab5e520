import { cpSync, renameSync, rmSync } from 'node:fs';
import { clusters, Proxmox } from '../../stand-ins/proxmox';
import { describeAsRoot } from '../../support/network';
import { FILE, Lab } from '../../system/deploy/lab';

const GUESTS = `
vms:
  web: { vmid: 101 }
  db: { vmid: 102, disks: { scsi1: { size_gb: 500 } } }
`;

describeAsRoot('whose is it?', () => {
  let lab: Lab;
  beforeEach(async () => (lab = await Lab.create(GUESTS)));
  afterEach(() => lab.close());

  test('a stopped clone whose tags were replaced is kept when the state is lost', async () => {
    await lab.up();
    lab.pve.retag('db', ['mine']);
    lab.pve.stop('db');
    lab.loseState();
    const db = lab.identity(102);
    await lab.up();
    expect([lab.identity(102), lab.pve.guest(102).status]).toEqual([db, 'running']);
    await lab.expectSettled();
  });

  test('a VM whose creation failed after the clone, and that was then used, is completed in place', async () => {
    const fault = lab.pve.fail(/^PUT .*\/qemu\/102\/config$/);
    expect((await lab.run('up', ['--yes'])).exitCode).toBe(1);
    fault.clear();
    lab.pve.start(102);
    lab.pve.stop(102);
    const [guest, disk] = [lab.pve.guest(102).serial, lab.pve.disks(102).scsi0!.serial];

    await lab.up();
    expect([lab.pve.guest(102).serial, lab.pve.disks(102).scsi0!.serial]).toEqual([guest, disk]);
    const { ciuser, tags } = lab.pve.guest('web').config;
    expect(lab.pve.guest(102).config).toMatchObject({ ciuser, tags, scsi1: expect.stringContaining('size=500G') });
    await lab.expectSettled();
  });

  test('a copied folder cannot take the original down, and a renamed one goes on with `owner_tag`', async () => {
    await lab.up();
    const { project, pve } = lab;
    pve.requests.length = 0;
    cpSync(project.path('sites/lab'), project.path('sites/test'), { recursive: true });
    project.edit('sites/test/proxmox.yaml', /vmid: 10/g, 'vmid: 20');
    const down = () => project.siteform(['down', 'test', '--confirm', 'test'], { reject: false });
    expect(await down()).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('is that of the site `lab`') });
    expect((await project.apply('test', { reject: false })).all).toContain('This state is that of the site lab');

    rmSync(project.path('sites/test'), { recursive: true });
    renameSync(project.path('sites/lab'), project.path('sites/test'));
    expect(await down()).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('`owner_tag: siteform-lab`') });
    project.edit('sites/test/proxmox.yaml', 'cluster:\n', 'cluster:\n  owner_tag: siteform-lab\n');
    expect((await project.siteform(['up', 'test', '--yes'])).stdout).toContain('test: no changes');
    expect(pve.writes()).toEqual([]);
  });

  test('credentials for another cluster stop `down`, whether or not that has a namesake', async () => {
    await lab.up();
    const other = new Proxmox({ ...clusters.gpuLab, nodes: { pve41: { address: '10.0.10.51' } }, templates: {} });
    await other.listen(lab.network);
    const state = lab.project.read('sites/lab/terraform.tfstate');
    try {
      expect(await lab.refusal('down', [], { env: other.env() })).toContain('is not the cluster that the state');
      other.makeGuest(101, { name: 'web', config: { tags: 'siteform-other' } });
      expect(await lab.refusal('down', [], { env: other.env() })).toContain('is not the cluster that the state');
      expect([other.writes(), lab.project.read('sites/lab/terraform.tfstate')]).toEqual([[], state]);
    } finally {
      other.close();
    }
  });

  test("a guest on an adopted one's former VMID outlives its removal", async () => {
    lab.pve.makeGuest(100, { name: 'oldbox' });
    const { stdout } = await lab.project.siteform(['import', 'old']);
    expect(stdout).toContain('old');
    await lab.project.siteform(['up', 'old', '--yes']);
    lab.pve.delete(100);
    const photos = lab.pve.makeGuest(100, { name: 'photos' });
    lab.project.edit('sites/old/proxmox.yaml', /^vms:[^]*/m, '');

    const removal = await lab.project.siteform(['up', 'old', '--yes', '--allow-destroy', 'oldbox']);
    expect(removal.stdout).toContain('forget VM oldbox (it is gone: VMID 100 now holds `photos`)');
    expect(lab.pve.guest(100)).toBe(photos);
  });

  test('a clone is not the guest whose VMID and name it has, and a restored backup is', async () => {
    await lab.up();
    const backup = lab.pve.backUp('web');
    lab.pve.delete('web');
    const clone = lab.pve.clone('db', 101, 'web');
    expect(await lab.refusal('up')).toContain('VMID 101 was `web`, but now holds `web` on pve41');
    lab.loseState();
    expect(await lab.refusal('up')).toContain('--claim web');
    expect(lab.pve.guest(101)).toBe(clone);

    lab.pve.restore(backup);
    await lab.up();
    lab.pve.delete('web');
    const restored = lab.pve.restore(backup, { vmid: 111 });
    lab.project.edit(FILE, 'vmid: 101', 'vmid: 111');
    expect((await lab.up()).stdout).toContain('`web` is now VMID 111');
    expect(lab.pve.guest('web')).toBe(restored);

    lab.pve.stop('web');
    const unique = lab.pve.restore(backup, { vmid: 111, unique: true });
    expect(await lab.refusal('up')).toContain('--claim web');
    await lab.up('--claim', 'web');
    expect(lab.pve.guest('web')).toBe(unique);
    await lab.expectSettled();
  });

  test('`down` shows each live guest with all its volumes, and spares a clone on one of its VMIDs', async () => {
    await lab.up();
    lab.pve.delete('web');
    const clone = lab.pve.clone('db', 101, 'copy');
    const own = lab.pve.attach('db', 'scsi3');
    const borrowed = lab.pve.attach('db', 'scsi4', { owner: 9999 });
    const stray = lab.pve.storages.allocate('pve41', 'local-zfs', { content: 'images', vmid: 102, size: 2 ** 30 });

    const { stdout } = await lab.project.siteform(['down', 'lab', '--confirm', 'lab']);
    const line = stdout.split('\n').find((each) => each.includes('destroy VM db'));
    for (const part of ['`db`, VMID 102 on pve41', own.volid, stray.volid, `lets go of \`${borrowed.volid}\``])
      expect(line).toContain(part);
    expect([lab.pve.vmids(), lab.pve.guest(101)]).toEqual([[101], clone]);
    expect(lab.pve.storages.volumes).toContain(borrowed);
  });
});
