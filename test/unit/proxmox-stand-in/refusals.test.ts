import { type ClusterDescription, clusters, hasSpec, Proxmox } from '../../stand-ins/proxmox';
import { declaredParameters, routes } from '../../stand-ins/proxmox/router';
import { isSpecified, specParameters } from '../../stand-ins/proxmox/spec';

// Other tests rely on these refusals: were one lost, they would pass without proving anything.

const VM = '/nodes/pve41/qemu/100';
const CT = '/nodes/pve41/lxc/200';
const CARD = 'node=pve41,path=0000:02:00,id=10de:13f1';

function cluster(changes: Partial<ClusterDescription> = {}) {
  const pve = new Proxmox({ ...clusters.gpuLab, ...changes });
  pve.call('POST', '/nodes/pve41/qemu', { vmid: 100, scsi0: 'local-zfs:8', machine: 'q35' });
  const ostemplate = clusters.gpuLab.files![0];
  pve.call('POST', '/nodes/pve41/lxc', { vmid: 200, ostemplate, rootfs: 'local-zfs:8', unprivileged: 1 });
  return pve;
}

test.each([
  ['GET', '/nodes/pve41/qemus', {}, 'not implemented'],
  ['PUT', `${VM}/config`, { coress: 2 }, 'coress: property is not defined'],
  ['PUT', `${VM}/config`, { hostpci16: 'mapping=card' }, 'hostpci16: property is not defined'],
  ['PUT', `${VM}/config`, { virtio0: 'local-zfs:8,ssd=1' }, 'ssd: property is not defined'],
  ['PUT', `${VM}/config`, { name: 'a_b' }, 'valid DNS name'],
  ['PUT', `${VM}/config`, { scsi1: 'local:8' }, 'does not support vm images'],
  ['PUT', `${VM}/config`, { scsi1: 'linstor:8' }, "storage 'linstor' does not exist"],
  ['PUT', `${VM}/config`, { scsi1: 'local-zfs:8,format=qcow2' }, 'unsupported format'],
  ['PUT', `${VM}/config`, { boot: 'order=virtio0' }, 'invalid bootorder'],
  ['PUT', `${VM}/config`, { args: '-s' }, 'only root'],
  ['PUT', `${VM}/config`, { hostpci0: '0000:02:00' }, 'only root'],
  ['PUT', `${VM}/config`, { scsi1: '/dev/sdb' }, 'Only root'],
  ['PUT', `${VM}/resize`, { disk: 'scsi0', size: '4G' }, 'shrinking'],
  ['PUT', `${CT}/resize`, { disk: 'rootfs', size: '4G' }, 'unable to shrink'],
  ['PUT', `${CT}/config`, { features: 'nesting=1,keyctl=1' }, 'only allowed for root@pam'],
  ['PUT', `${CT}/config`, { mp0: '/tank,mp=/tank' }, 'only allowed for root@pam'],
  ['PUT', `${CT}/config`, { dev0: '/dev/dri/card0' }, 'only allowed for root@pam'],
  ['POST', '/nodes/pve42/qemu', { vmid: 200 }, "CT 200 already exists on node 'pve41'"],
  ['POST', '/nodes/pve41/qemu/9041/clone', { newid: 101, full: 1, target: 'pve42' }, 'uses local storage'],
  ['GET', '/nodes/pve42/qemu/100/config', {}, 'does not exist'],
  ['GET', '/cluster/ha/groups', {}, 'migrated to rules'],
])('a token with every privilege is refused %s %s %j', (method, path, params, reason) => {
  const pve = cluster();
  expect(() => pve.call(method, path, params, pve.token)).toThrow(reason);
});

test('a protected guest, and a container under HA or replication, cannot be deleted', () => {
  const pve = cluster();
  pve.call('PUT', `${VM}/config`, { protection: 1 });
  expect(() => pve.call('DELETE', VM, { purge: 1 })).toThrow('protection mode enabled');
  pve.call('POST', '/cluster/replication', { id: '200-0', type: 'local', target: 'pve42' });
  pve.call('DELETE', '/cluster/replication/200-0');
  expect(() => pve.call('DELETE', CT)).toThrow("replication job '200-0'");
  pve.call('POST', '/cluster/ha/resources', { sid: 'ct:200' });
  expect(() => pve.call('DELETE', CT)).toThrow('used in HA resources');
});

test.each([
  [`${CARD},subsystem-id=10de:1153`, "missing expected property 'iommugroup'"],
  [`${CARD},subsystem-id=10DE:1153,iommugroup=31`, "'subsystem-id' does not match"],
  [`${CARD.replace('pve41', 'pve42')},subsystem-id=10de:1153,iommugroup=31`, 'mapping not found'],
])('the mapping %s is taken, and fails only at start', (map, reason) => {
  const pve = cluster();
  pve.call('POST', '/cluster/mapping/pci', { id: 'card', map: [map] });
  pve.call('PUT', `${VM}/config`, { hostpci0: 'mapping=card,pcie=1' });
  expect(() => pve.call('POST', `${VM}/status/start`)).toThrow(reason);
});

test('a token can do, and see, only what its privileges allow', () => {
  const pve = cluster();
  const token = pve.access.addToken({ '/vms/100': ['VM.Audit', 'VM.Config.Options'] });
  pve.call('PUT', `${VM}/config`, { onboot: 1 }, token);
  expect(() => pve.call('PUT', `${VM}/config`, { cores: 2 }, token)).toThrow('(/vms/100, VM.Config.CPU)');
  expect(() => pve.call('PUT', `${VM}/config`, { startup: 'order=1' }, token)).toThrow('(/, Sys.Modify)');
  expect(pve.call('GET', '/cluster/resources', { type: 'vm' }, token)).toMatchObject([{ vmid: 100 }]);
});

test('of two clones at once onto one storage, the second fails and leaves nothing', async () => {
  const pve = cluster({ exclusiveClones: true });
  for (const newid of [101, 102]) pve.call('POST', '/nodes/pve41/qemu/9041/clone', { newid, full: 1 });
  pve.call('POST', '/nodes/pve42/qemu/9042/clone', { newid: 103, full: 1 });
  await new Promise((done) => setTimeout(done, 1000));
  expect(pve.tasks.all.slice(-3).map((task) => task.exitstatus)).toEqual([
    'OK',
    expect.stringContaining('got timeout'),
    'OK',
  ]);
  expect(pve.vmids()).toEqual([100, 101, 103, 200]);
});

test('a failover takes the disks along and turns the replication job round', () => {
  const pve = cluster();
  pve.call('POST', '/cluster/replication', { id: '200-0', type: 'local', target: 'pve42' });
  pve.failover(200, 'pve42');
  expect(pve.disks(200).rootfs!.node).toBe('pve42');
  expect(pve.replication.get('200-0')).toMatchObject({ source: 'pve42', target: 'pve41' });
});

test('PVE 8 has no HA rules, and its own name for the agent privilege', () => {
  const pve = cluster({ version: 8 });
  expect(() => pve.call('GET', '/cluster/ha/rules')).toThrow('not implemented');
  expect(() => pve.call('POST', '/access/roles', { roleid: 'R', privs: 'VM.GuestAgent.Audit' })).toThrow(
    'invalid privilege',
  );
});

(hasSpec ? test : test.skip).each([8, 9])(
  'every call and parameter of the stand-in is in the schema of PVE %i',
  (version) => {
    const unknown = routes
      .filter(isSpecified)
      .filter(({ path }) => version === 9 || !path.startsWith('/cluster/ha/rules'))
      .flatMap((route) => {
        const schema = specParameters(version, route) ?? {};
        const names = declaredParameters(route, version).map(({ name }) => name);
        return names
          .filter((name) => !schema[name] && !schema[name.replace(/\d+$/, '[n]')])
          .map((name) => `${route.path} ${name}`);
      });
    expect(unknown).toEqual([]);
    expect(() => cluster().call('PUT', `${VM}/config`, { bios: 'uefi' })).toThrow('enumeration');
  },
);
