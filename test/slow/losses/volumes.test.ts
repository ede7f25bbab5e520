import { clusters } from '../../stand-ins/proxmox';
import { describeAsRoot } from '../../support/network';
import { Lab } from '../../system/deploy/lab';

const GUESTS = `
vms:
  db:
    vmid: 101
    bios: ovmf
    disk_gb: 20
    disks:
      scsi2: { size_gb: 50 }
`;
const DEVICE = '/dev/disk/by-id/ata-EXAMPLE';

describeAsRoot('what happens to volumes?', () => {
  let lab: Lab;
  const plainPlan = () => lab.project.plan('lab').catch((error) => error.all.replace(/\s+/g, ' '));

  beforeAll(async () => {
    const cluster = structuredClone(clusters.gpuLab);
    cluster.nodes.pve41!.paths = [DEVICE];
    lab = await Lab.create(GUESTS, cluster);
    lab.edit('cluster:\n', 'cluster:\n  auth: root\n');
    Object.assign(lab.network.env, lab.pve.env('root'));
    delete lab.network.env.PROXMOX_VE_API_TOKEN;
    await lab.up();
  });
  afterAll(() => lab.close());

  test('a disk that is added before another gets a volume of its own, with no restart', async () => {
    const [before, { boots }] = [structuredClone(lab.pve.disks('db')), lab.pve.guest('db')];
    lab.edit('      scsi2:', '      scsi1: { size_gb: 60 }\n      scsi2:');
    expect(await plainPlan()).toContain("would give one disk's volume to the next. Make this edit with `siteform up`");

    expect((await lab.up()).stdout).not.toMatch(/restart|interrupted/);
    const { scsi1, ...others } = lab.pve.disks('db');
    expect([others, scsi1!.size / 2 ** 30, lab.pve.guest('db').boots]).toEqual([before, 60, boots]);
    expect(Object.keys((await plainPlan()).changes)).toEqual([]);
  });

  test('what was attached by hand stays through an edit, is mentioned, and counts in a replacement', async () => {
    lab.pve.attach('db', 'scsi3', { sizeGb: 7 });
    lab.pve.attach('db', 'scsi4', { owner: 9999 });
    lab.pve.set('db', { net2: 'virtio,bridge=vmbr0' });
    const { scsi3, scsi4, net2 } = lab.pve.guest('db').config;
    lab.edit('disk_gb: 20', 'disk_gb: 30\n    description: grown');

    expect((await lab.up()).stdout).toContain('keeps `scsi3`, `scsi4` and `net2`');
    expect(lab.pve.guest('db').config).toMatchObject({ scsi0: expect.stringContaining('30G'), scsi3, scsi4 });
    const { net1, net2: now } = lab.pve.guest('db').config;
    expect([net1, now]).toEqual([undefined, expect.stringContaining(net2!)]);
    await lab.expectSettled();
    const { refusals } = await lab.review('--rebuild', 'db');
    expect(refusals).toMatchObject([{ reason: 'data-loss', message: expect.stringContaining('scsi3 (7 GB)') }]);

    const taken = await lab.withEdits([['      scsi2:', '      scsi3: { size_gb: 9 }\n      scsi2:']], () =>
      lab.review(),
    );
    expect(taken.refusals).toMatchObject([{ reason: 'slot-taken' }]);
  });

  test('a TPM that was added by hand is kept when it is declared, and new keys are a loss', async () => {
    const tpm = lab.pve.attach('db', 'tpmstate0');
    lab.edit('bios: ovmf', 'bios: ovmf\n    tpm: true');
    await lab.up();
    expect(lab.pve.disks('db').tpmstate0).toBe(tpm);

    await lab.withEdits([['bios: ovmf', 'bios: ovmf\n    secure_boot: true']], async () => {
      expect(await lab.refusal('up')).toContain('the VM `db` would lose the EFI disk');
      expect(await plainPlan()).toContain('would give it a blank EFI disk');
    });
  });

  test('a slot is given a device only if its volume may go, and the VM comes back', async () => {
    const { scsi1 } = lab.pve.disks('db');
    lab.edit('scsi1: { size_gb: 60 }', `scsi1: { device: ${DEVICE} }`);
    expect(await lab.refusal('up')).toContain('the VM `db` would lose scsi1 (60 GB)');
    expect(await plainPlan()).toContain('is to be another device');

    expect((await lab.up('--allow-destroy', 'db')).stdout).toContain(`${scsi1!.volid} stays with db as unused0`);
    expect(lab.pve.guest('db')).toMatchObject({
      status: 'running',
      config: { scsi1: expect.stringContaining(DEVICE) },
    });
    await lab.expectSettled();
  });

  test('a disk that was detached by hand is named, with the command that puts it back', async () => {
    const { volid } = lab.pve.disks('db').scsi2!;
    lab.pve.detach('db', 'scsi2');
    expect(await lab.refusal('up')).toContain(`\`qm set 101 --scsi2 ${volid}\``);

    await lab.up('--allow-destroy', 'db');
    const disks = lab.pve.disks('db');
    expect([disks.scsi2!.volid === volid, Object.values(disks).some((each) => each.volid === volid)]).toEqual([
      false,
      true,
    ]);
    await lab.expectSettled();
  });

  test('a volume that goes during the apply is missed', async () => {
    lab.edit('description: grown', 'description: again');
    const pull = ({ line }: { line: string }) => {
      if (!/^PUT .*\/config$/.test(line)) return;
      lab.pve.off('answer', pull);
      lab.pve.detach('db', 'scsi3');
      lab.pve.storages.free(lab.pve.disks('db').scsi2!);
    };
    lab.pve.on('answer', pull);
    expect(await lab.run('up', ['--yes'])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/is no longer in scsi3; its storage no longer has local-zfs:vm-101-disk/),
    });
  });
});
