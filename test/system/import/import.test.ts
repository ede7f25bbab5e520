import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'yaml';
import { ProxmoxApi } from '../../../clients/proxmox/api';
import { loadSite } from '../../../config/load';
import { importSite } from '../../../operations/import';
import type { Limits } from '../../../operations/import/select';
import { planSteps } from '../../../steps/plan';
import type { Proxmox } from '../../stand-ins/proxmox';
import { localEnv } from '../../support/live';
import { writeSite } from '../../support/sites';
import { synth } from '../../support/synth';
import { emptyCluster, grownCluster } from './cluster';

const newFolder = () => dirname(writeSite({}, { name: 'lab' }));

async function run(pve: Proxmox, limits: Limits = {}, { sites = newFolder(), name = 'lab', login = pve.token } = {}) {
  const result = await importSite(new ProxmoxApi({}, await localEnv(pve, login)), sites, name, limits);
  const text = readFileSync(join(result.dir, 'proxmox.yaml'), 'utf8');
  const { site, diagnostics } = loadSite(result.dir);
  expect(diagnostics.filter(({ severity }) => severity === 'error')).toEqual([]);
  return { ...result, text, file: parse(text), site: site!, vmids: result.guests.map(({ vmid }) => vmid) };
}

test('writes the site that a person would have written', async () => {
  const { text } = await run(grownCluster());
  expect(text).not.toContain('hunter2');
  expect(text.replace(/127\.0\.0\.1:\d+/, 'ENDPOINT')).toMatchSnapshot();
});

test('its first deploy runs no step, though the site has some to offer', async () => {
  const { site } = await run(grownCluster());
  expect(planSteps(site).steps.map(({ name }) => name)).toEqual(expect.arrayContaining(['pve-prepare', 'pve-ha']));
  expect(synth(site).resource).not.toHaveProperty('null_resource');
});

test("a pod's volume is left to the CSI driver", async () => {
  const pve = grownCluster();
  const volume = pve.attach(105, 'scsi9', { owner: 9999 });
  pve.guest(105).config.scsi9 = volume.volid = volume.volid.replace('disk-0', 'pvc-3f2a');
  const { text } = await run(pve);
  expect(text.match(/.*scsi9.*/g)).toEqual([expect.stringContaining("scsi9 is a pod's volume")]);
});

test('a device without a mapping is ready to be given one', async () => {
  const { text, dir } = await run(grownCluster());
  writeFileSync(join(dir, 'proxmox.yaml'), text.replace(/^#( {2})/gm, '$1'));
  expect(loadSite(dir).site!.proxmox!.pciMappings.get('gpu-ash-02-00')).toMatchObject({
    adopt: undefined,
    devices: [{ node: 'ash', path: '0000:02:00', id: '10de:1e84', subsystemId: '1462:c726', iommuGroup: 15 }],
  });
});

test.each<[Limits, number[]]>([
  [
    {
      vmids: [
        [101, 101],
        [203, 205],
      ],
    },
    [101, 203, 204, 205],
  ],
  [{ pools: ['prod'] }, [105, 107, 203]],
  [{ tags: ['prod', 'web'] }, [105, 107, 201]],
  [{ tags: ['prod'], vmids: [[200, 299]] }, [201]],
])('is limited by %j', async (limits, vmids) => {
  expect((await run(grownCluster(), limits)).vmids).toEqual(vmids);
});

test('part of a cluster gets only its own mappings, which it may not change or delete', async () => {
  const { file, site } = await run(grownCluster(), { vmids: [[103, 103]] });
  expect(Object.keys(file.pci_mappings)).toEqual(['rtx3060']);
  expect(file.usb_mappings).toBeUndefined();
  const { lifecycle } = synth(site).resource.proxmox_hardware_mapping_pci.rtx3060;
  expect(lifecycle).toEqual({ ignore_changes: 'all', prevent_destroy: true });
});

test('never overwrites a file, and writes none where there is nothing to import', async () => {
  const pve = grownCluster();
  const dir = writeSite({ 'proxmox.yml': '# mine\n' }, { name: 'lab' });
  await expect(run(pve, {}, { sites: dirname(dir) })).rejects.toThrow(/proxmox\.yml exists/);
  expect([readFileSync(join(dir, 'proxmox.yml'), 'utf8'), existsSync(join(dir, 'site.yaml'))]).toEqual([
    '# mine\n',
    false,
  ]);

  const other = { sites: dirname(dir), name: 'other' };
  await expect(run(pve, { tags: ['none'] }, other)).rejects.toThrow('there is no guest to import');
  await expect(run(pve, { vmids: [[555, 555]] }, other)).rejects.toThrow('there is no guest 555');
  await expect(run(pve, {}, { ...other, name: '../out' })).rejects.toThrow("a site's name");
  expect(existsSync(join(dirname(dir), 'other'))).toBe(false);
});

test("passes over other sites' guests, and those on a node that is down", async () => {
  const { pve, vm, ct } = emptyCluster();
  vm(100, 'first');
  vm(101, 'made', { tags: 'siteform-edge' });
  ct(202, 'far', { node: 'cedar' });
  ct(203, 'free');
  const sites = newFolder();
  await run(pve, { vmids: [[100, 100]] }, { sites, name: 'earlier' });
  pve.nodes.get('cedar')!.online = false;

  const { vmids, notes } = await run(pve, { vmids: [[100, 299]] }, { sites });
  expect(vmids).toEqual([203]);
  expect(notes).toEqual([
    '100 (first) is not imported: the site `earlier` has adopted it',
    '101 (made) is not imported: a site has made it (siteform-edge)',
    '202 (lxc) is not imported: its node cedar is down',
  ]);
});

test('reads the HA groups of Proxmox 8, and a job whose guest has moved', async () => {
  const { pve, ct } = emptyCluster(8);
  ct(201, 'vault', { rootfs: 'tank:8' });
  ct(202, 'loose', { rootfs: 'tank:8' });
  ct(203, 'stranded');
  pve.call('POST', '/cluster/ha/groups', { group: 'pair', nodes: 'ash:2,birch', restricted: 1, nofailback: 1 });
  for (const vmid of [201, 202])
    pve.call('POST', '/cluster/replication', { id: `${vmid}-0`, type: 'local', target: 'birch' });
  pve.call('POST', '/cluster/ha/resources', { sid: 'ct:201', group: 'pair' });
  for (const sid of ['ct:202', 'ct:203']) pve.call('POST', '/cluster/ha/resources', { sid });
  pve.failover('vault', 'birch');

  const { file, guests } = await run(pve, {}, { login: 'root' });
  expect(file.cluster).toMatchObject({ version: 8, auth: 'root' });
  const { vault, loose, stranded } = file.containers;
  expect(vault).toMatchObject({ node: 'birch', replication: { to: ['ash'] } });
  expect(vault.ha).toEqual({ nodes: { ash: 2, birch: 0 }, failback: false });
  expect(loose.ha).toEqual({ nodes: { ash: 0, birch: 0 } });
  expect(stranded.ha).toBeUndefined();
  expect(guests[2].notes).toEqual([expect.stringMatching(/^`ha` is left out: .* would lack rootfs/)]);
});

test('an auditor can import, and is told what it cannot see', async () => {
  const pve = grownCluster();
  const { vmids, notes } = await run(pve, {}, { login: pve.access.addToken({ '/pool/prod': ['VM.Audit'] }) });
  expect(vmids).toEqual([105, 107, 203]);
  expect(notes).toEqual([
    expect.stringContaining('lacks VM.Audit on /vms'),
    expect.stringContaining('Sys.Audit'),
    'backup jobs are not read: that takes Sys.Audit on /',
  ]);
});

test('says so where an agent would hold up every plan, and keeps a guest without a gateway so', async () => {
  const { pve, vm, ct } = emptyCluster();
  vm(100, 'x-mute', { agent: 1 });
  pve.guest(100).hasAgent = false;
  ct(201, 'routed');
  ct(202, 'island', { net0: 'name=eth0,bridge=vmbr0,ip=10.0.0.9/24' });
  const { guests, site } = await run(pve);
  expect(guests[0]).toMatchObject({ name: 'vm-100', notes: [expect.stringContaining('does not answer')] });
  expect(site.proxmox!.containers.map(({ nics }) => nics.net0.gateway)).toEqual([undefined, '10.0.0.1']);
});
