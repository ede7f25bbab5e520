import { renderDiagnostics } from '../../../config/diagnostics/render';
import { examine } from '../../../operations/doctor';
import { grantsFor } from '../../../steps/proxmox-privileges';
import { clusters, Proxmox, unprepared } from '../../stand-ins/proxmox';
import { localEnv } from '../../support/live';
import { OWN_KEY, siteOf } from '../../support/sites';

const SITE = `cluster:
  version: 9
  auth: token
  bridge: vmbr0
  storage_iso: local
  lxc_template: debian-13-standard_13.1-2_amd64.tar.zst
  templates: { pve: 9000 }
  existing_pools: []
nodes:
  pve: { threads: 16, memory_mb: 65536 }
storages:
  local: { type: dir }
  local-lvm: { type: lvmthin }
pci_mappings:
  card:
    node: pve
    path: "0000:01:00"
    id: "10de:2504"
    subsystem_id: "1458:4074"
    iommu_group: 14
vms:
  bench:
    node: pve
    vmid: 110
    storage: local-lvm
    disk_gb: 64
    gpus: [card]
    pool: work
containers:
  dns:
    node: pve
    vmid: 120
    storage: local-lvm
`;

interface Case {
  /** Replacements in the site's text. */
  edit?: Record<string, string>;
  files?: Record<string, string>;
  cluster?: typeof clusters.minimal;
  change?(pve: Proxmox): unknown;
  login?(pve: Proxmox): string;
  env?: Record<string, string | undefined>;
}

/** Each finding as its rule, the text of its line, and its message with its help. */
async function findings({ edit = {}, files, cluster = clusters.minimal, change, login, env }: Case) {
  const pve = new Proxmox(structuredClone(cluster));
  change?.(pve);
  const text = Object.entries(edit).reduce((site, [from, to]) => site.replaceAll(from, to), SITE);
  const site = siteOf({ 'proxmox.yaml': text, 'site.yaml': `ssh_keys: ['${OWN_KEY}']`, ...files });
  const found = await examine(site, { ...(await localEnv(pve, login?.(pve))), ...env });
  expect(pve.writes()).toEqual([]);
  expect(renderDiagnostics(found, 'text')).not.toMatch(/s3cret|root-password/);
  return found.map(({ rule, frame, message, help }) => [rule, frame.text.trim(), `${message}; ${help}`]);
}

const finds = (rule: string, line: string, words: string, given: Case) =>
  test(`${rule}: ${words}`, async () => {
    expect(await findings(given)).toEqual([[rule, expect.stringContaining(line), expect.stringContaining(words)]]);
  });
const passes = (title: string, given: Case) => test(title, async () => expect(await findings(given)).toEqual([]));

const node = (pve: Proxmox) => pve.nodes.get('pve')!;
const addVm = (config: object) => (pve: Proxmox) => pve.call('POST', '/nodes/pve/qemu', { vmid: 110, ...config });
const withStorage = (type: 'lvm' | 'lvmthin', more = {}) => ({
  ...clusters.minimal,
  storages: { 'local-lvm': { type, ...more } },
});
const withFarNode = { ...clusters.minimal, nodes: { ...clusters.minimal.nodes, far: { address: '192.168.1.3' } } };
const reachable = { 'pve: { threads': 'pve: { address: 192.168.1.2, threads' };
const adopted = { '    vmid: 110': '    vmid: 110\n    adopt: true' };
const mapping = { id: 'card', map: ['node=pve,path=0000:01:00,id=10de:2504'] };
const NEEDED = [
  ...new Set(
    grantsFor(siteOf({ 'proxmox.yaml': SITE }).proxmox!).flatMap((grant) =>
      grant.version === 8 || grant.isNeededOn ? [] : grant.privileges,
    ),
  ),
];
const without = (privilege: string) => NEEDED.filter((other) => other !== privilege);

passes('a healthy site has no finding', {});

describe('access', () => {
  finds('no-answer', 'cluster:', 'PROXMOX_VE_ENDPOINT', { env: { PROXMOX_VE_ENDPOINT: undefined } });
  finds('no-answer', 'cluster:', 'GET /pools: 500 out of order', {
    change: (pve) => pve.fail(/^GET \/pools/, { message: 'out of order' }),
  });
  finds('untrusted-certificate', 'cluster:', 'insecure: true', {
    env: { PROXMOX_VE_INSECURE: undefined, SSL_CERT_FILE: undefined },
  });
  passes('SSL_CERT_FILE is trusted', { env: { PROXMOX_VE_INSECURE: undefined, NODE_EXTRA_CA_CERTS: undefined } });
  finds('bad-credentials', 'cluster:', 'there are no credentials', { env: { PROXMOX_VE_API_TOKEN: undefined } });
  finds('bad-credentials', 'cluster:', 'must have the form', { login: () => 's3cret' });
  finds('bad-credentials', 'cluster:', 'credentials of `me@pve!x`', { login: () => 'me@pve!x=s3cret' });
  finds('bad-credentials', 'cluster:', 'credentials of `root@pam`', {
    login: () => 'root',
    env: { PROXMOX_VE_PASSWORD: 's3cret' },
  });
  finds('not-root', 'auth: root', 'admin@pve', { edit: { 'auth: token': 'auth: root' } });
  passes('root logs in with a password', { edit: { 'auth: token': 'auth: root' }, login: () => 'root' });
  finds('wrong-version', 'version: 9', '`cluster.version: 8`', { cluster: { ...clusters.minimal, version: 8 } });

  passes('the privileges that the site needs are enough', { login: (pve) => pve.access.addToken(NEEDED) });
  test.each(NEEDED)('missing-privilege: %s, and nothing that only follows from it', async (privilege) => {
    const found = await findings({ login: (pve) => pve.access.addToken(without(privilege)) });
    expect(
      new Set(
        found
          .filter(([rule]) => rule !== 'not-checked')
          .map(([rule, , text]) => `${rule} ${/lacks (\S+)/.exec(text)?.[1]}`),
      ),
    ).toEqual(new Set([`missing-privilege ${privilege}`]));
  });
  const customCpu = (minor: number, grants: Record<string, string[]>) => ({
    edit: { 'disk_gb: 64': 'cpu_type: custom-avx' },
    cluster: { ...clusters.minimal, minor },
    login: (pve: Proxmox) => pve.access.addToken({ '/': NEEDED, ...grants }),
  });
  finds('missing-privilege', 'node: pve', 'Sys.Audit on /nodes', customCpu(1, { '/nodes': ['Sys.Modify'] }));
  passes('9.2 does not need that', customCpu(2, { '/nodes': ['Sys.Modify'] }));
  finds('missing-privilege', 'cluster:', 'Mapping.Use on /mapping/cpu/avx', customCpu(2, { '/mapping/cpu': [] }));
  passes('9.1 does not need that', customCpu(1, { '/mapping/cpu': [] }));
  passes('a privilege on just the bridge in use is enough', {
    login: (pve) => pve.access.addToken({ '/': without('SDN.Use'), '/sdn/zones/localnetwork/vmbr0': ['SDN.Use'] }),
  });
});

describe('nodes', () => {
  finds('no-such-node', 'pve2: {', 'did you mean `pve`', { edit: { 'nodes:\n': 'nodes:\n  pve2: {}\n' } });
  finds('node-offline', 'far: {', '`far` is offline', {
    edit: { 'nodes:\n': 'nodes:\n  far: {}\n', 'dns:\n    node: pve': 'dns:\n    node: far' },
    cluster: withFarNode,
    change: (pve) => (pve.nodes.get('far')!.online = false),
  });
  finds('node-is-smaller', 'threads: 32', '`threads: 16`', { edit: { 'threads: 16': 'threads: 32' } });
  finds('node-is-smaller', '131072', '`memory_mb: 65536`', { edit: { '65536': '131072' } });
  passes('the firmware may keep some memory', { change: (pve) => (node(pve).memoryMb = 63000) });
  finds('node-without-linstor', 'nodes:', 'also has `far`, where an edit of a storage may erase `drbd`', {
    edit: reachable,
    files: {
      'linstor.yaml': `
        controller: pve
        pools: { fast: { driver: zfs, backing: tank, nodes: [pve] } }
        storages: { drbd: { pool: fast, replicas: 1 } }`,
    },
    cluster: withFarNode,
  });
  finds('no-such-bridge', 'bridge: vmbr1', 'did you mean `vmbr0`', { edit: { vmbr0: 'vmbr1' } });
});

describe('storages', () => {
  finds('no-such-storage', 'storage: fast', '`pve` has no storage `fast`', {
    edit: {
      'storages:\n': 'storages:\n  fast: { type: zfspool }\n',
      '120\n    storage: local-lvm': '120\n    storage: fast',
    },
  });
  const imagesOnly = withStorage('lvmthin', { content: ['images'] });
  finds('missing-content-type', 'storage: local-lvm', '--content images,rootdir', { cluster: imagesOnly });
  const bare = unprepared(clusters.minimal);
  passes('the API fetches a template that Proxmox offers', { cluster: bare });
  finds('no-such-file', 'lxc_template', 'name `debian-13-standard_13.1-2_amd64.tar.zst`, which Proxmox offers', {
    cluster: bare,
    edit: { '13.1-2': '13.0-1' },
  });
  finds('no-such-file', 'lxc_template', 'pveam download local debian-13', {
    cluster: bare,
    login: (pve) => pve.access.addToken(NEEDED),
  });
  passes('a step turns on content types and fetches templates', { edit: reachable, cluster: unprepared(imagesOnly) });
  finds('no-such-file', 'iso: local', 'upload it', { edit: { ...reachable, 'disk_gb: 64': 'iso: local:iso/x.iso' } });
  finds('no-such-file', 'cloud_init', 'local:snippets/x.yaml', {
    edit: { 'disk_gb: 64': 'cloud_init: { user_data: "local:snippets/x.yaml" }' },
  });
  finds('not-checked', 'cloud_init', 'may not list snippets', {
    edit: { 'disk_gb: 64': 'cloud_init: { user_data: "local:snippets/x.yaml" }' },
    change: (pve) => pve.addFile('local:snippets/x.yaml'),
    login: (pve) => pve.access.addToken(NEEDED),
  });
  finds('storage-differs', 'type: zfspool', '`type: lvmthin`', { edit: { lvmthin: 'zfspool' } });
  finds('storage-differs', 'shared: true', '`shared: false`', { edit: { 'lvmthin }': 'lvmthin, shared: true }' } });
  finds('not-enough-space', 'storage: local-lvm', 'come to 72 GB', {
    edit: { lvmthin: 'lvm' },
    cluster: withStorage('lvm', { sizeGb: 70 }),
  });
  finds('storage-may-fill', 'storage: local-lvm', 'come to 72 GB', { cluster: withStorage('lvmthin', { sizeGb: 70 }) });
  passes('a guest that is deployed needs no more space, and no template', {
    edit: { 9000: '9001' },
    cluster: withStorage('lvmthin', { sizeGb: 70 }),
    change: addVm({ name: 'bench', tags: 'siteform-test' }),
  });
});

describe('devices', () => {
  finds('no-such-device', 'path:', '10de:2504 at `0000:01:00.0`', { edit: { '0000:01:00': '0000:02:00' } });
  finds('not-checked', 'stick:', 'may not list the USB devices', {
    edit: { 'vms:': 'usb_mappings:\n  stick: { node: pve, id: "10c4:ea60" }\nvms:' },
    login: (pve) => pve.access.addToken(NEEDED),
  });
  finds('no-such-device', 'stick:', 'no USB device 10c4:ea60', {
    edit: { 'vms:': 'usb_mappings:\n  stick: { node: pve, id: "10c4:ea60" }\nvms:' },
    login: () => 'root',
  });
  finds('device-differs', 'id: "10de:2503"', '`id: "10de:2504"`', { edit: { '10de:2504': '10de:2503' } });
  finds('device-differs', 'subsystem_id', '`subsystem_id: "1458:4074"`', { edit: { '4074': '4075' } });
  finds('device-differs', 'iommu_group', '`iommu_group: 14`', { edit: { 'group: 14': 'group: 15' } });
  finds('device-differs', 'mdev', 'no mediated devices', {
    edit: { '01:00"': '01:00.0"\n    mdev: true', '    gpus: [card]\n': '' },
  });
  finds('device-differs', 'card:', 'set `mdev: true`', { change: (pve) => (node(pve).pci[1]!.mdev = true) });
  finds('iommu-off', 'iommu_group', 'firmware', {
    change: (pve) => node(pve).pci.forEach((device) => (device.iommuGroup = -1)),
  });
  const neighbour = (kind: string) => (pve: Proxmox) =>
    node(pve).pci.push({ path: '0000:02:00.0', id: '8086:1563', iommuGroup: 14, class: kind });
  finds('crowded-iommu-group', 'iommu_group', '0000:02:00.0', { change: neighbour('0x020000') });
  passes('a card may share its group with a bridge', { change: neighbour('0x060400') });
});

describe('guests', () => {
  finds('vmid-taken', 'vmid: 110', 'held by the VM `bench`', { change: addVm({ name: 'bench' }) });
  passes("an unfinished guest is the site's own", {
    change: addVm({ description: 'Managed by siteform (siteform-test).' }),
  });
  finds('vmid-taken', 'vmid: 110', 'the same name in both', { edit: adopted, change: addVm({ name: 'payroll' }) });
  passes('an adopted guest needs no tag', { edit: adopted, change: addVm({ name: 'bench' }) });
  finds('does-not-exist', 'vmid: 110', 'no guest has VMID 110', { edit: adopted });
  finds('does-not-exist', 'card:', 'no such mapping', { edit: { '  card:': '  card:\n    adopt: true' } });
  finds('does-not-exist', 'existing_pools', 'no pool `work`', { edit: { '[]': '[work]' } });
  finds('name-taken', 'card:', '`adopt: true`', { change: (pve) => pve.call('POST', '/cluster/mapping/pci', mapping) });
  finds('name-taken', 'pool: work', 'existing_pools', {
    change: (pve) => pve.call('POST', '/pools', { poolid: 'work' }),
  });
  passes('the pool and mapping of an earlier deploy are its own', {
    change(pve) {
      const note = 'Managed by siteform (siteform-test).';
      pve.call('POST', '/pools', { poolid: 'work', comment: note });
      pve.call('POST', '/cluster/mapping/pci', { ...mapping, description: note });
    },
  });
  finds('no-such-template', 'templates:', 'did you mean `debian-13`', { edit: { 9000: 'debian-12' } });
  finds('no-such-template', 'templates:', 'qm template 9001', {
    edit: { 9000: '9001' },
    change: addVm({ vmid: 9001 }),
  });
  finds('template-differs', 'boot_disk', '`boot_disk: scsi0`', { edit: { 'disk_gb: 64': 'boot_disk: virtio0' } });
  finds('template-differs', 'disk_gb: 2', 'give it 3 GB', { edit: { 'disk_gb: 64': 'disk_gb: 2' } });

  const farTemplate = (storage: string, storages: object = {}) => ({
    ...withFarNode,
    storages: { 'local-lvm': { type: 'lvmthin' as const }, nas: { type: 'nfs' as const }, ...storages },
    templates: { 9000: { node: 'far', storage } },
  });
  passes('a clone is moved from the node of its template', { cluster: farTemplate('local-lvm') });
  finds('cannot-clone', 'storage: local-lvm', 'only to a shared storage', { cluster: farTemplate('nas') });
  finds('cannot-clone', 'storage: local-lvm', '`far` has no storage `local-lvm`', {
    cluster: farTemplate('tank', { tank: { type: 'zfspool' }, 'local-lvm': { type: 'lvmthin', nodes: ['pve'] } }),
  });
  finds('cannot-clone', 'templates:', 'VM.Migrate', {
    cluster: farTemplate('local-lvm'),
    login: (pve) => pve.access.addToken(NEEDED),
  });
  finds('silent-agent', 'bench:', '15 minutes', {
    edit: adopted,
    change: addVm({ name: 'bench', agent: 1, start: 1 }),
  });
});
