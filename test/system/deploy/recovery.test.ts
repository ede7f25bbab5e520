import { describeAsRoot } from '../../support/network';
import { waitFor } from '../../support/tools';
import { Lab } from './lab';

const GUESTS = `
images:
  debian: { url: "https://images.example.org/debian.qcow2" }
pci_mappings:
  m4000: { node: pve41, path: "0000:02:00", id: "10de:13f1", subsystem_id: "10de:1153", iommu_group: 31 }
containers:
  first: { vmid: 100, pool: lab }
vms:
  windows: { vmid: 101, image: debian, tpm: true, gpus: [m4000], pool: lab }
  clone: { vmid: 102, disk_gb: 40 }
  last: { vmid: 103 }
`;

describeAsRoot('the next up', () => {
  let lab: Lab;
  beforeEach(async () => (lab = await Lab.create(GUESTS)));
  afterEach(() => lab.close());

  async function expectComplete() {
    expect(lab.pve.vmids().map((vmid) => [vmid, lab.pve.guest(vmid).status])).toEqual(
      [100, 101, 102, 103].map((vmid) => [vmid, 'running']),
    );
    expect(lab.pve.guest('clone').config.scsi0).toContain('size=40G');
    expect(await lab.review('--detailed-exitcode')).toMatchObject({ exitCode: 0, warnings: [] });
  }

  test('completes a deploy that was killed during a clone', async () => {
    const clone = lab.pve.holdTask('qmclone', { times: 1 });
    const killed = lab.run('up', ['--yes']);
    await clone.reached;
    process.kill(-killed.pid!, 'SIGKILL');
    await killed;
    const finished = [100, 101].map((vmid) => [lab.identity(vmid), lab.pve.guest(vmid).boots]);

    const next = lab.up();
    let said = '';
    next.stderr!.on('data', (chunk) => (said += chunk));
    await Promise.race([
      next,
      waitFor('up to wait for the clone', () => said.includes('Waiting for Proxmox to finish making `clone`')),
    ]);
    clone.clear();

    expect((await next).stdout).toContain('The creation of `clone` never finished');
    expect([100, 101].map((vmid) => [lab.identity(vmid), lab.pve.guest(vmid).boots])).toEqual(finished);
    await expectComplete();
  });

  test('completes a deploy whose API failed midway, and then one whose state was lost', async () => {
    const fault = lab.pve.fail(/^PUT .*\/qemu\/102\/resize$/, { times: Infinity });
    const failed = await lab.run('up', ['--yes']);
    expect([failed.exitCode, failed.stderr]).toEqual([1, expect.stringContaining('told to fail')]);
    const made = [100, 101, 102].map((vmid) => lab.pve.guest(vmid).serial);
    fault.clear();

    await lab.up();
    expect([100, 101, 102].map((vmid) => lab.pve.guest(vmid).serial)).toEqual(made);
    await expectComplete();

    lab.loseState();
    lab.pve.requests.length = 0;
    expect((await lab.up()).stdout).toContain('`windows` carries this site');
    expect(lab.pve.writes()).toEqual([]);
  });

  test('goes on after Ctrl-C, which lets the guest in hand finish', async () => {
    const clone = lab.pve.holdTask('qmclone', { times: 1 });
    const interrupted = lab.run('up', ['--yes']);
    await clone.reached;
    process.kill(-interrupted.pid!, 'SIGINT');
    await new Promise((said) => interrupted.stderr!.on('data', (chunk) => /Stopping/.test(chunk) && said(chunk)));
    clone.clear();
    expect((await interrupted).exitCode).toBe(1);

    await lab.up();
    await expectComplete();
  });

  test("never touches a stranger's guest, even one with the same name, or on a VMID that was ours", async () => {
    lab.pve.call('POST', '/nodes/pve41/qemu/9041/clone', { newid: 102, name: 'clone', full: 1 });
    const before = await lab.run('up', ['--yes']);
    expect([before.exitCode, before.stderr, lab.pve.writes()]).toEqual([
      1,
      expect.stringContaining('VMID 102 of clone is held by'),
      [],
    ]);

    lab.edit(/images:[^]*/, 'vms:\n  last: { vmid: 103, started: false }\n');
    await lab.up();
    lab.pve.call('DELETE', '/nodes/pve41/qemu/103');
    lab.pve.call('POST', '/nodes/pve41/qemu/9041/clone', { newid: 103, name: 'theirs', full: 1 });
    lab.pve.requests.length = 0;
    const after = await lab.run('down', ['--confirm', 'lab']);
    expect([after.exitCode, after.stdout, lab.pve.writes()]).toEqual([
      0,
      expect.stringContaining('now holds `theirs`'),
      [],
    ]);
  });
});
