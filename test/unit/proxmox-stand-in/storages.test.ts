import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fresh, Proxmox } from '../../stand-ins/proxmox';

const NFS = { storage: 'files', type: 'nfs', server: '10.20.0.5', export: '/srv', content: 'images,iso' };
const PBS = { storage: 'vault', type: 'pbs', server: 'pbs', datastore: 'main', username: 'me@pbs', password: 'secret' };
const key = (data: string) => ({ 'encryption-key': JSON.stringify({ data, fingerprint: `of:${data}` }) });

test.each([
  [{ type: 'nfs', server: 'nas' }, "required option 'export'"],
  [{ type: 'dir', path: '/srv', sparse: 1 }, "unexpected property 'sparse'"],
  [{ type: 'zfspool', pool: 'tank' }, 'no such pool'],
  [{ type: 'zfspool', pool: 'rpool', content: 'iso' }, 'does not support content type'],
  [{ type: 'lvmthin', vgname: 'pve', thinpool: 'data' }, 'no such logical volume'],
  [{ ...PBS, 'encryption-key': 'hunter2' }, 'JSON formatted'],
])('the storage %j is refused', (params, reason) => {
  const pve = new Proxmox(fresh.office);
  expect(() => pve.call('POST', '/storage', { storage: 'new', ...params })).toThrow(reason);
  expect(pve.storages.byId.size).toBe(2);
});

test('a pool is looked for on one node only', () => {
  const pve = new Proxmox(fresh.office);
  pve.node('ash').zfsPools.push('tank');
  pve.call('POST', '/storage', { storage: 'tank', type: 'zfspool', pool: 'tank' });
  expect(pve.call('GET', '/nodes/elm/storage', { storage: 'tank' })).toMatchObject([{ enabled: 1, active: 0 }]);
  expect(pve.call('GET', '/nodes/elm/scan/zfs')).toMatchObject([{ pool: 'rpool' }, { pool: 'rpool/data' }]);
});

test('volumes outlive the definition of their storage, and its ACLs do not', () => {
  const pve = new Proxmox(fresh.office);
  pve.call('POST', '/storage', NFS);
  pve.access.addToken({ '/storage/files': ['Datastore.Audit'] });
  pve.makeGuest(100, { name: 'web', storage: 'files' });
  expect(() => pve.call('PUT', '/storage/files', { server: 'other' })).toThrow('fixed parameter');
  pve.call('DELETE', '/storage/files');
  expect(pve.call('GET', '/cluster/resources', { type: 'vm' })).toHaveLength(1);
  expect(pve.access.acl.map(({ path }) => path)).toEqual(['/']);
  pve.call('POST', '/storage', { ...NFS, export: '/other' });
  pve.call('POST', '/storage', { ...NFS, storage: 'again' });
  expect(pve.call('GET', '/nodes/elm/storage/files/content')).toEqual([]);
  expect(pve.call('GET', '/nodes/elm/storage/again/content')).toMatchObject([{ volid: 'again:100/vm-100-disk-0.raw' }]);
});

test('an encrypted backup is read only with its key, which goes with the storage', () => {
  const pve = new Proxmox(fresh.office);
  pve.makeGuest(100, { name: 'web' });
  pve.call('POST', '/storage', { ...PBS, ...key('one') });
  expect(pve.call('GET', '/storage/vault')).toMatchObject({ 'encryption-key': 'of:one' });
  expect(pve.call('GET', '/storage/vault')).not.toHaveProperty('password');
  pve.call('POST', '/nodes/ash/vzdump', { vmid: 100, storage: 'vault' });
  const read = () => pve.call('GET', '/nodes/ash/vzdump/extractconfig', { volume: pve.archives[0]!.volid });
  pve.call('DELETE', '/storage/vault');
  pve.call('POST', '/storage', PBS);
  expect(read).toThrow('missing key');
  pve.call('PUT', '/storage/vault', { 'encryption-key': 'autogen' });
  expect(read).toThrow('wrong key');
  pve.call('PUT', '/storage/vault', key('one'));
  expect(read()).toContain('name: web');
});

test.each([
  ['import', 'a.qcow2', { compression: 'zst' }, 'decompression not supported'],
  ['import', 'a.qcow2', {}, 'not in qcow2 format'],
  ['import', 'a.img', {}, 'wrong extension'],
  ['iso', 'a.img', { compression: 'xz' }, 'no decompression method'],
  ['vztmpl', 'a.zip', {}, 'wrong file extension'],
])('a packed file is not downloaded as %s %s %j', (content, filename, more, reason) => {
  const params = { content, filename, url: 'https://example.org/a.xz', ...more };
  expect(() => new Proxmox(fresh.edge).call('POST', '/nodes/edge/storage/local/download-url', params)).toThrow(reason);
});

test("an image in a host's import folder makes a template, whose clones have its settings", () => {
  const pve = new Proxmox(fresh.edge);
  const root = (pve.node('edge').root = mkdtempSync(join(tmpdir(), 'node-')));
  mkdirSync(`${root}/var/lib/vz/import`, { recursive: true });
  for (const name of ['a.qcow2', 'a.qcow2.part']) writeFileSync(`${root}/var/lib/vz/import/${name}`, '');
  expect(pve.call('GET', '/nodes/edge/storage/local/content')).toMatchObject([{ volid: 'local:import/a.qcow2' }]);
  const settings = { agent: '1', cicustom: 'vendor=local:snippets/agent.yaml' };
  const drives = {
    scsi0: 'local-lvm:0,import-from=local:import/a.qcow2',
    ide0: 'none,media=cdrom',
    ide2: 'none,media=cdrom',
  };
  pve.call('POST', '/nodes/edge/qemu', { vmid: 9000, template: 1, ...drives, ...settings });
  rmSync(root, { recursive: true });
  expect(pve.disks(9000).scsi0!.volid).toBe('local-lvm:base-9000-disk-0');
  expect(pve.clone(9000, 100).config).toMatchObject(settings);
  pve.set(100, { cipassword: 'hunter2' });
  expect(pve.guest(100).config.cipassword).toMatch(/^\$5\$/);
});
