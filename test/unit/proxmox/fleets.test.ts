import { connectionsOf } from '../../../config/proxmox/model';
import { reportOf } from '../../../operations/report/report';
import { reportAsText } from '../../../operations/report/terminal';
import { ciliumValues } from '../../../steps/cilium';
import { planSteps } from '../../../steps/plan';
import { PUBLIC_KEY, siteOf, testRule } from '../../support/sites';
import { synth } from '../../support/synth';

const SITE = { 'site.yaml': `{ ssh_keys: [${PUBLIC_KEY}], secrets: { a: {}, b: {} } }` };
const BASE = `cluster: { storage_iso: local, templates: { one: 900, two: 901 } }
defaults: { vms: { node: one, storage: local-lvm }, containers: { node: one, storage: local-lvm } }
`;
const site = (text: string, more = {}) => ({ ...SITE, 'proxmox.yaml': BASE + text, ...more });
const IMAGES = `images:
  disk: { url: "https://example.org/a.qcow2" }
  packed: { url: "https://example.org/a.img.gz" }
  installer: { url: "https://example.org/a.iso" }
  ct: { url: "https://example.org/a.tar.xz" }
`;
const HOSTS = `nodes:
  one: { endpoint: "https://10.0.0.1:8006", token: { secret: a }, address: 10.0.0.1 }
  two: { endpoint: "https://10.0.0.2:8006", token: { secret: b }, address: 10.0.0.2 }
`;
const resourcesOf = (files: Record<string, string>) => synth(siteOf(files)).resource;

describe('count and enabled', () => {
  const counted = (count: number) =>
    site(`vms:
      web: { count: ${count}, node: [one, two], vmid: 110, ip: 10.0.0.254/16, ipv6: "fd00::ffff/64", mac: "BC:24:11:00:00:FF" }`);

  test('VMIDs, addresses and MAC addresses count up, and the nodes take turns', () => {
    const guests = siteOf(counted(3)).proxmox!.guests;
    expect(
      guests.map(({ name, node, vmid, nics: { net0 } }) => [name, node, vmid, net0!.ip, net0!.ipv6, net0!.mac]),
    ).toEqual([
      ['web-1', 'one', 110, '10.0.0.254/16', 'fd00::ffff/64', 'BC:24:11:00:00:FF'],
      ['web-2', 'two', 111, '10.0.0.255/16', 'fd00::1:0/64', 'BC:24:11:00:01:00'],
      ['web-3', 'one', 112, '10.0.1.0/16', 'fd00::1:1/64', 'BC:24:11:00:01:01'],
    ]);
  });

  test('a higher count changes none of the others', () => {
    const [two, three] = [2, 3].map((count) => resourcesOf(counted(count)).proxmox_virtual_environment_vm);
    expect(Object.keys(three)).toEqual(['web-1', 'web-2', 'web-3']);
    expect(three).toMatchObject(two);
  });

  test('a guest that is given a count can go on as the first', () => {
    const { moved } = synth(siteOf(site('vms: { web: { count: 2, vmid: 110, renamed_from: web } }')));
    expect(moved).toEqual([{ from: 'proxmox_virtual_environment_vm.web', to: 'proxmox_virtual_environment_vm.web-1' }]);
  });

  test('a job may name a guest that is off the site, and is not made for none', () => {
    const text = `vms: { a: { vmid: 100, enabled: false }, b: { vmid: 101, count: 0 } }
backups: { all: { storage: pbs, schedule: daily, guests: [a, b-*] } }`;
    expect(Object.keys(resourcesOf(site(text)))).toEqual(['terraform_data']);
  });

  testRule(
    'duplicate-vmid',
    'a disabled guest keeps its own',
    site('vms:\n  a: { vmid: 100, enabled: false }\n  b: { vmid: «100|101» }'),
  );
  testRule(
    'duplicate-vmid',
    'the last of a count',
    site('vms:\n  a: { vmid: 100, count: 3 }\n  b: { vmid: «102|103» }'),
  );
  testRule('bad-count', 'nodes without a count', site('vms: { a: { vmid: 100, node: [one, two]«|, count: 2» } }'));
  testRule('bad-count', 'past the subnet', site('vms: { a: { vmid: 100, count: «3|2», ipv6: "fd00::fe/120" } }'));
});

describe('images and templates', () => {
  test('the ending says what a file is', () => {
    const images = [...siteOf(site(IMAGES)).proxmox!.images.values()];
    expect(images.map(({ content, packing, fileName }) => [content, packing, fileName])).toEqual([
      ['vztmpl', undefined, 'siteform-test-ct.tar.xz'],
      ['import', undefined, 'siteform-test-disk.qcow2'],
      ['iso', undefined, 'siteform-test-installer.iso'],
      ['import', 'gz', expect.stringMatching(/^siteform-test-packed-\w{8}\.raw$/)],
    ]);
  });

  test.each(['iso', 'image'])('a VM boots an ISO that it names as its %s', (key) => {
    const made = resourcesOf(site(`${IMAGES}vms: { a: { vmid: 100, ${key}: installer } }`));
    expect(made.proxmox_download_file).toMatchObject({ installer_one: { content_type: 'iso' } });
    expect(made.proxmox_virtual_environment_vm.a).toMatchObject({
      cdrom: { file_id: 'local:iso/siteform-test-installer.iso' },
      depends_on: ['proxmox_download_file.installer_one'],
    });
  });

  const built = (vm: string, template = '') =>
    site(
      `${IMAGES}templates: { t: { image: disk, storage: local-lvm, vmids: { one: 800 }${template} } }\nvms: { a: { vmid: 100, template: t, ${vm} } }`,
    );
  testRule(
    'unknown-image',
    'a disk for a container',
    site(`${IMAGES}containers: { a: { vmid: 100, image: «disk|ct» } }`),
  );
  testRule('unknown-image', 'a misspelt ISO', site(`${IMAGES}vms: { a: { vmid: 100, iso: «instaler|none» } }`));
  testRule(
    'unusable-image',
    'packed, with no way to the node',
    site(
      `nodes: { one: { «|address: 10.0.0.1» }, two: {} }\nimages: { a: { url: "https://example.org/a.raw.xz" } } # here\nvms: { a: { vmid: 100, image: a } }`,
    ),
  );
  testRule('template-unfit', 'a linked clone', built('agent: false, full_clone: «false|true»'));
  testRule('template-unfit', 'a smaller disk', built('agent: false, disk_gb: «16|32»', ', disk_gb: 20'));
  testRule('clone-without-agent', 'no snippets', built('«|agent: false»'));
  testRule('duplicate-vmid', "a template's", built('agent: false }, b: { vmid: «800|801»'));
  testRule(
    'slot-taken',
    'by the drivers',
    site(
      `${IMAGES}vms: { a: { vmid: 100, iso: none, drivers_iso: installer, disks: { «sata5|sata4»: { size_gb: 1 } } } }`,
    ),
  );
  testRule(
    'unused-password',
    'beside user data',
    site(
      'vms: { a: { vmid: 100, cloud_init: { password: { secret: a }, «user_data|vendor_data»: "local:snippets/a" } } }',
    ),
  );
});

describe('storages and bridges', () => {
  const storage = (text: string, rest = '') =>
    site(`storages: { local: { type: dir }, local-lvm: { type: lvmthin }, s1: { ${text} } }\n${rest}`);
  testRule(
    'cannot-create-storage',
    'of a type that needs more',
    storage('type: «rbd|zfspool», create: { pool: tank }'),
  );
  testRule('cannot-create-storage', 'a missing key', storage('type: nfs, create: { server: nas«|, export: /a» }'));
  testRule('cannot-create-storage', "another type's key", storage('type: dir, create: { path: /a«, server: nas|» }'));
  testRule(
    'storage-lacks-content',
    'a disk',
    storage(
      'type: dir, create: { path: /a, content: [«iso|images»] }',
      'vms: { a: { vmid: 100, storage: s1, cloud_init: false } } # here',
    ),
  );
  testRule(
    'secret-value',
    'a password in the file',
    storage('type: cifs, create: { server: nas, share: a, username: u, password: «hunter2|{ secret: a }» }'),
  );

  const networks = (text: string) => site(`nodes: { one: {}, two: {} }\nnetworks:\n${text}`);
  testRule('cannot-create-bridge', 'no name', networks('  a: { create: {}«|, bridge: vmbr1» }'));
  testRule(
    'cannot-create-bridge',
    'one port twice',
    networks(
      '  a: { bridge: vmbr1, create: { ports: [eno2] } }\n  b: { bridge: vmbr2, create: { ports: [«eno2|eno2.5»] } }',
    ),
  );
  testRule(
    'bridge-unfit',
    'not on the node',
    networks(
      '  a: { bridge: vmbr1, create: { ports: { «two|one»: [eno2] } } }\nvms: { a: { vmid: 100, network: a } } # here',
    ),
  );
  testRule(
    'bridge-unfit',
    'trunks',
    networks(
      '  a: { bridge: vmbr1, create: { vlan_aware: «false|true» } }\nvms: { a: { vmid: 100, network: a, nics: { net0: { trunks: [5] } } } } # here',
    ),
  );

  test("a node's interfaces are made one at a time", () => {
    const made = resourcesOf(
      networks('  b: { bridge: vmbr2, create: { ports: [eno2.5] } }\n  a: { bridge: vmbr1, create: {} }'),
    );
    expect(made.proxmox_network_linux_vlan.eno2_5_two.depends_on).toEqual(['proxmox_network_linux_bridge.vmbr1_two']);
    expect(made.proxmox_network_linux_bridge.vmbr2_two.depends_on).toEqual(['proxmox_network_linux_vlan.eno2_5_two']);
    expect(made.proxmox_network_linux_bridge.vmbr1_two.depends_on).toBeUndefined();
  });
});

describe('the firewall', () => {
  const rule = (text: string, ip = '10.0.0.5/24') =>
    site(
      `vms: { a: { vmid: 100, ip: ${ip} }, b: { vmid: 101 } }\nfirewall:\n  admin_from: [10.0.0.0/24]\n  rules: { r: { ${text} } }`,
    );
  testRule('unknown-machine', 'a guest', rule('port: 80, from: [a], guests: [«c|b»]'));
  testRule('unknown-machine', 'a range by a later address', rule('port: 80, from: [10.0.0.«5|0»/24]'));
  testRule('bad-firewall-port', 'none for TCP', rule('from: [a], protocol: «tcp|icmp»'));
  testRule('peer-without-address', 'from DHCP', rule('port: 80, from: [«b|a»]'));
  testRule(
    'not-filtered',
    'read-only',
    site(
      'firewall: { admin_from: [10.0.0.1], guests: [a] }\nvms: { a: { vmid: 100, adopt: «{ read_only: true }|true» } }',
    ),
  );
  testRule('missing-key', 'admin_from', site('firewall: { «|admin_from: [10.0.0.1]» }'));

  test('the report says what each admits', () => {
    const text = reportAsText(reportOf(siteOf({}, { example: 'office' })), false);
    expect(text).toContain('db: icmp, 22/tcp from admin_from; 5432/tcp from web-1, web-2, web-3');
    expect(text).toContain('phones and wiki: not filtered');
  });

  test('a plain deploy warns that it leaves it out', () => {
    expect(synth(siteOf(rule('port: 80, from: [a]'))).check.left_to_siteform.assert[0].error_message).toContain(
      '`firewall`',
    );
  });
});

describe('standalone hosts', () => {
  const both = `${HOSTS}vms: { a: { vmid: 100, pool: p }, b: { node: two, vmid: 100, pool: p } }
backups: { all: { storage: pbs, schedule: daily, guests: ["*"] } }`;

  test('each has its own provider, pools, jobs and steps', () => {
    const made = resourcesOf(site(both));
    const providers = (type: string) =>
      Object.entries<any>(made[type]).map(([name, { provider }]) => `${name} ${provider}`);
    expect(providers('proxmox_virtual_environment_vm')).toEqual(['a proxmox.one', 'b proxmox.two']);
    expect(providers('proxmox_virtual_environment_pool')).toEqual(['p_one proxmox.one', 'p_two proxmox.two']);
    expect(providers('proxmox_backup_job')).toEqual(['all_one proxmox.one', 'all_two proxmox.two']);
    const tokens = planSteps(siteOf(site(both))).steps.filter(({ name }) => name.startsWith('pve-token'));
    expect(
      tokens.map(({ name, hosts, variables }) => [name, Object.keys(hosts), variables!.pve_host_token_variable]),
    ).toEqual([
      ['pve-token_one', ['one'], 'TF_VAR_a'],
      ['pve-token_two', ['two'], 'TF_VAR_b'],
    ]);
  });

  test('a site with one connection keeps its addresses', () => {
    const addresses = (node: string) =>
      Object.entries<object>(
        resourcesOf({
          ...SITE,
          'proxmox.yaml': `nodes: { one: { address: 10.0.0.1, ${node} } }
vms: { a: { node: one, vmid: 100, storage: local-lvm, iso: none, pool: p } }`,
        }),
      ).map(([type, named]) => [type, Object.keys(named)]);
    expect(addresses('endpoint: "https://10.0.0.1:8006", token: { secret: a }')).toEqual(addresses(''));
  });

  test('the loss of one costs no quorum', () => {
    const whole = siteOf(site(both));
    expect(connectionsOf(whole.proxmox!).map(({ guests }) => guests.map(({ name }) => name))).toEqual([['a'], ['b']]);
    expect(reportOf(whole).outages.map(({ quorums, verdict }) => [quorums, verdict])).toEqual([
      [[], 'degraded'],
      [[], 'degraded'],
    ]);
  });

  test('they can form one k3s cluster', () => {
    const k3s =
      'clusters: { c: { version: v1.36.3+k3s1, token: { secret: a }, servers: { machines: [a] }, agents: { w: { machines: [b] } } } }';
    const { steps } = planSteps(siteOf(site(both, { 'k3s.yaml': k3s })));
    expect(Object.keys(steps.find(({ name }) => name === 'k3s-cluster-c')!.hosts)).toEqual(['a', 'b']);
  });

  test('or one of Talos, whose image each downloads by its own API', () => {
    const vms = `vms:
  a: { vmid: 100, memory_mb: 4096, ip: 10.0.0.5/24, gateway: 10.0.0.254 }
  b: { node: two, vmid: 100, memory_mb: 4096, ip: 10.0.0.6/24, gateway: 10.0.0.254 }`;
    const talos = `clusters: { c: { talos_version: v1.12.6, config_version: v1.12, kubernetes_version: v1.35.0,
      control_planes: { machines: [a] }, workers: { w: { machines: [b] } } } }`;
    const made = resourcesOf(site(HOSTS + vms, { 'talos.yaml': talos }));
    const downloads = Object.keys(made)
      .filter((type) => type.endsWith('download_file'))
      .flatMap((type) => Object.values<any>(made[type]));
    expect(downloads.map(({ node_name, provider }) => `${node_name} ${provider}`)).toEqual([
      'one proxmox.one',
      'two proxmox.two',
    ]);
    expect(Object.keys(made.talos_machine_configuration_apply)).toHaveLength(2);
  });

  testRule(
    'bad-connection',
    'a token alone',
    site('nodes: { one: { token: { secret: a }«|, endpoint: "https://a:8006"» }, two: {} }'),
  );
  testRule('bad-connection', 'one API twice', site(HOSTS.replace('10.0.0.2:8006', '10.0.0.«1|2»:8006')));
  testRule(
    'needs-cluster',
    'HA',
    site(`${HOSTS}vms: { a: { vmid: 100«, ha: { nodes: [one] }|», ignore_warnings: [ha-cannot-restart] } }`),
  );
  testRule(
    'vmid-on-shared-storage',
    'a share',
    site(`${HOSTS}storages: { local: { type: dir }, local-lvm: { type: lvmthin }, nas: { type: nfs } }
vms:
  a: { vmid: 100, storage: nas }
  b: { node: two, vmid: «100|101» }`),
  );
});

describe('IPv6 ranges', () => {
  const RANGES = 'pod_cidr6: "fd00:42::/56", service_cidr6: "fd00:43::/112"';
  const guest = (ipv6 = ', ipv6: "fd00:1::5/64"') =>
    `vms: { a: { vmid: 100, memory_mb: 4096, ip: 10.0.0.5/24, gateway: 10.0.0.1${ipv6} } }`;
  const k3s = (ranges: string, ipv6?: string) =>
    site(guest(ipv6), {
      'k3s.yaml': `clusters: { c: { version: v1.36.3+k3s1, token: { secret: a }, servers: { machines: [a] }, ${ranges} } }`,
    });

  const talos = (more = '') => ({
    'talos.yaml': `clusters: { c: { talos_version: v1.12.6, config_version: v1.12, kubernetes_version: v1.35.0, ${more}
      control_planes: { machines: [a], schedulable: true }, ${RANGES} } }`,
  });

  test('k3s gets both families, for its ranges and for each node', () => {
    expect(siteOf(k3s(RANGES)).k3s!.clusters[0]!.members[0]!.config).toMatchObject({
      'cluster-cidr': '10.42.0.0/16,fd00:42::/56',
      'service-cidr': '10.43.0.0/16,fd00:43::/112',
      'node-ip': '10.0.0.5,fd00:1::5',
      'flannel-ipv6-masq': true,
    });
  });

  test('so do Talos and Cilium', () => {
    const whole = siteOf(site(guest(), talos('cilium: { version: 1.19.4 },')));
    const [cluster] = whole.talos!.clusters;
    expect(ciliumValues(cluster!.cilium!, cluster!)).toMatchObject({ ipv6: { enabled: true } });
    const patches = JSON.stringify(synth(whole).data.talos_machine_configuration);
    for (const range of ['fd00:42::/56', 'fd00:43::/112', 'fd00:1::/64']) expect(patches).toContain(range);
  });

  testRule('bad-ipv6-range', 'only one', k3s('pod_cidr6: "fd00:42::/56"«|, service_cidr6: "fd00:43::/112"»'));
  testRule('bad-ipv6-range', 'too many services', k3s(RANGES.replace('112', '«64|108»')));
  testRule('no-ipv6-route', 'Flannel', site(guest(', ipv6: "fd00:1::5/64"«|, gateway6: "fd00:1::1"»'), talos()));
  testRule('node-without-ipv6', 'by SLAAC', k3s(RANGES, ', ipv6: «auto|"fd00:1::5/64"»'));
});
