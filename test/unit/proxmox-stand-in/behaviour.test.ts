import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { clusters, Proxmox } from '../../stand-ins/proxmox';

// The tests of siteform's guarantees take these as what Proxmox does.

const VM = '/nodes/pve41/qemu/100';
const CT = '/nodes/pve41/lxc/200';

function cluster() {
  const pve = new Proxmox({
    ...clusters.gpuLab,
    storages: { a: { type: 'zfspool' }, b: { type: 'lvmthin' } },
    templates: {},
  });
  pve.shutdownWaitMs = pve.haDelayMs = 1;
  pve.makeGuest(100, { name: 'vm', config: { memory: 1024, tags: 'ours', description: 'A note' } });
  pve.makeGuest(200, { name: 'ct', type: 'lxc', config: { mp0: 'a:4,mp=/data', mp1: 'a:4,mp=/kept,backup=1' } });
  pve.start(100);
  pve.start(200);
  return pve;
}

const volids = (pve: Proxmox) => pve.storages.volumes.filter(({ vmid }) => vmid).map(({ volid }) => volid);

test('a clone inherits all but the UUID and the MACs, and a restore keeps those unless it is unique', () => {
  const pve = cluster();
  const { smbios1, net0, tags, description, meta } = pve.guest(100).config;
  for (const copy of [pve.clone(100, 101), pve.restore(pve.backUp(100), { vmid: 102, unique: true })]) {
    expect(copy.config).toMatchObject({ tags, description, meta });
    expect(copy.config.smbios1).not.toBe(smbios1);
    expect(copy.config.net0).not.toBe(net0);
  }
  expect(pve.restore(pve.backUp(100), { vmid: 103 }).config).toMatchObject({
    smbios1,
    net0,
    scsi0: 'a:vm-103-disk-0,size=8G',
  });
});

test('a restore keeps a newer disk of a VM as unused, and empties a mount point that was left out', () => {
  const pve = cluster();
  const backups = [pve.backUp(100), pve.backUp(200)];
  const newer = pve.attach(100, 'scsi1');
  for (const backup of backups) {
    expect(() => pve.restore(backup)).toThrow('running');
    pve.stop(backup.vmid);
    pve.restore(backup);
  }
  expect(pve.disks(100).unused0).toBe(newer);
  expect([pve.disks(200).mp0!.source, pve.disks(200).mp1!.source]).toEqual([undefined, 'a:subvol-200-disk-2']);
});

test.each([
  [`${VM}/status/shutdown`, {}, 'VM quit/powerdown failed - got timeout', []],
  [`${VM}/status/shutdown`, { forceStop: 1 }, 'OK', [100]],
  [`${VM}/status/reboot`, {}, 'VM quit/powerdown failed - got timeout', []],
  [`${VM}/status/reset`, {}, 'OK', [100]],
  [`${VM}/status/stop`, {}, 'OK', [100]],
  [`${CT}/status/shutdown`, {}, 'container did not stop', []],
  [`${CT}/status/reboot`, {}, 'OK', [200]],
  [`${CT}/migrate`, { target: 'pve42', restart: 1 }, 'OK', [200]],
])('%s %j, for a guest that ignores shutdown, ends in %s', async (path, params, exitstatus, cuts) => {
  const pve = cluster();
  pve.guest(100).ignoresShutdown = pve.guest(200).ignoresShutdown = true;
  pve.call('POST', path, params);
  await setTimeout(10);
  expect([pve.tasks.all.at(-1)!.exitstatus, pve.powerCuts, pve.shutdowns]).toEqual([exitstatus, cuts, []]);
});

test('under HA a shutdown is only a request, which ends in a power cut even without forceStop', async () => {
  const pve = cluster();
  pve.call('POST', '/cluster/ha/resources', { sid: 'vm:100' });
  pve.guest(100).ignoresShutdown = true;
  expect(pve.call('POST', `${VM}/status/shutdown`, { forceStop: 0 })).toContain(':hastop:');
  expect(pve.guest(100).status).toBe('running');
  await Promise.all([once(pve, 'stop'), setTimeout(10)]);
  expect(pve.powerCuts).toEqual([100]);
});

test('what cannot be hot-plugged is pending until the next start', () => {
  const pve = cluster();
  pve.set(100, { memory: 2048, name: 'new', scsi1: 'a:1', sata0: 'a:1' });
  pve.set(200, { memory: 2048, delete: 'mp0' });
  const waiting = (path: string) =>
    pve.call('GET', `${path}/pending`).filter((row: object) => 'pending' in row || 'delete' in row);

  expect(waiting(VM)).toEqual([
    { key: 'memory', value: '1024', pending: '2048' },
    { key: 'sata0', pending: 'a:vm-100-disk-1,size=1G' },
  ]);
  expect(waiting(CT)).toMatchObject([{ key: 'mp0', delete: 1 }]);
  expect([0, 1].map((current) => pve.call('GET', `${VM}/config`, { current }).memory)).toEqual(['2048', '1024']);
  for (const path of [VM, CT]) pve.call('POST', `${path}/status/reboot`);
  expect([waiting(VM), waiting(CT), pve.guest(100).config.memory]).toEqual([[], [], '2048']);
  expect([pve.disks(200).unused0!.volid, pve.boots, pve.powerCuts]).toEqual([
    'a:subvol-200-disk-1',
    [100, 200, 100, 200],
    [],
  ]);
});

test("a detached disk stays as unused, and another VMID's volume is neither listed nor destroyed", () => {
  const pve = cluster();
  const own = pve.attach(100, 'scsi1');
  for (const slot of ['scsi2', 'scsi3']) pve.attach(100, slot, { owner: 9999 });
  pve.set(100, { delete: 'scsi1,scsi2' });
  expect(Object.entries(pve.guest(100).config).filter(([key]) => key.startsWith('unused'))).toEqual([
    ['unused0', own.volid],
  ]);
  expect(() => pve.migrate(100, 'pve42')).toThrow('owned by other VM');
  pve.delete(100);
  pve.delete(200);
  expect(volids(pve)).toEqual(['a:vm-9999-disk-0', 'a:vm-9999-disk-1']);
});

test('a moved mount point takes its data along', () => {
  const pve = cluster();
  const { serial } = pve.disks(200).mp0!;
  const move = () => pve.call('POST', `${CT}/move_volume`, { volume: 'mp0', storage: 'b', delete: 1 });
  expect(move).toThrow('running container');
  pve.stop(200);
  move();
  expect(pve.disks(200).mp0).toMatchObject({ serial, volid: 'b:vm-200-disk-0' });
  expect(volids(pve)).not.toContain('a:subvol-200-disk-1');
});

test.each([0, 1])('a destruction with purge and destroy-unreferenced-disks at %i', (flag) => {
  const pve = cluster();
  const stray = pve.storages.allocate('pve41', 'b', { content: 'images', vmid: 100, size: 1 });
  pve.call('POST', '/cluster/backup', { id: 'both', vmid: '100,200', schedule: 'daily' });
  pve.call('POST', '/cluster/backup', { id: 'one', vmid: '100', schedule: 'daily' });
  pve.stop(100);
  pve.call('DELETE', VM, { purge: flag, 'destroy-unreferenced-disks': flag });
  expect(pve.storages.volumes.includes(stray)).toBe(!flag);
  expect(pve.call('GET', '/cluster/backup').map(({ vmid }: any) => vmid)).toEqual(flag ? ['200'] : ['100,200', '100']);
});

test('a guest on an offline node is listed with its tags and no name', () => {
  const pve = cluster();
  pve.nodes.get('pve41')!.online = false;
  expect(pve.call('GET', '/cluster/resources', { type: 'vm' })).toContainEqual({
    id: 'qemu/100',
    vmid: 100,
    type: 'qemu',
    node: 'pve41',
    status: 'unknown',
    tags: 'ours',
  });
  expect(() => pve.call('GET', `${VM}/config`)).toThrow(expect.objectContaining({ status: 595 }));
});

test('every node shows the root CA of its own cluster', () => {
  const pve = cluster();
  const root = { filename: 'pve-root-ca.pem', fingerprint: pve.authority };
  for (const node of pve.nodes.keys())
    expect(pve.call('GET', `/nodes/${node}/certificates/info`)[0]).toMatchObject(root);
  expect(cluster().authority).not.toBe(pve.authority);
});
