import { PUBLIC_KEY, testRule } from '../../support/sites';

/** A `proxmox.yaml` with all that a guest needs, and then the given sections. */
const site = (sections: string, cluster = '') => ({
  'proxmox.yaml': `
cluster: { gateway: 10.0.0.1, storage_iso: local, lxc_template: debian.tar.zst, templates: { a: 9000, b: 9000 }, ${cluster} }
defaults: { vms: { node: a, storage: fast }, containers: { node: a, storage: fast } }
${sections.replace(/^ {4}/gm, '')}`,
});
const vm = (keys: string, before = '', cluster = '') =>
  site(`${before}\nvms: { one: { vmid: 100, ${keys} } }`, cluster);
const container = (keys: string, before = '', cluster = '') =>
  site(`${before}\ncontainers: { one: { vmid: 100, ${keys} } }`, cluster);

const NODES = 'nodes: { a: { address: 10.0.0.11 }, b: { address: 10.0.0.12 }, c: { address: 10.0.0.13 } }';
const storages = (fast = 'type: zfspool') =>
  `storages: { local: { type: dir }, nas: { type: nfs }, fast: { ${fast} } }`;
const CLUSTER = `${NODES}\n${storages()}`;
const device = (node: string, path: string, group: number | string) =>
  `node: ${node}, path: "${path}", id: "10de:2504", subsystem_id: "1458:4074", iommu_group: ${group}`;
const GPU = `pci_mappings: { gpu: { ${device('a', '0000:01:00', 1)} } }`;

describe('names', () => {
  testRule('ignored-guest', 'a name like an anchor', site('vms: { x-ray: { «vmid: 100|cores: 4» } }'));
  testRule('unknown-node', "a guest's", container('node: «d|c»', NODES));
  testRule('unknown-node', "a mapping's", site(`${NODES}\npci_mappings: { gpu: { ${device('«d|a»', '01:00', 1)} } }`));
  testRule('unknown-node', 'one for HA', vm('storage: nas, ha: { nodes: [a, «d|b»] }', CLUSTER));
  testRule('unknown-node', 'one to replicate to', vm('replication: { to: [«d|b»] }', CLUSTER));
  testRule('unknown-storage', "a disk's", vm('disks: { scsi1: { size_gb: 1, storage: «slow|nas» } }', storages()));
  testRule('unknown-storage', "an ISO's", vm('iso: «isos|nas»:iso/a.iso', storages()));
  testRule(
    'storage-not-on-node',
    'its own',
    vm('storage: fast, # here\n  node: «a|b»', storages('type: lvmthin, nodes: [b]')),
  );
  testRule(
    'unknown-network',
    'a second NIC',
    vm('nics: { net1: { network: «lan|wan» } }', 'networks: { wan: { bridge: vmbr1 } }'),
  );
  testRule(
    'unknown-bridge',
    "not among the node's",
    vm('bridge: «vmbr2|vmbr1»', 'nodes: { a: { bridges: [vmbr0, vmbr1] }, b: }'),
  );
  testRule(
    'unknown-image',
    'misspelt',
    vm('image: «debain|debian»', 'images: { debian: { url: "https://example.org/a.qcow2" } }'),
  );
  testRule('unknown-mapping', 'a GPU', vm('gpus: [«gpu0|gpu»]', GPU));
  testRule(
    'unknown-mapping',
    'a USB device',
    vm('usb: { usb0: { mapping: «stik|stick» } }', 'usb_mappings: { stick: { node: a, id: "10c4:ea60" } }'),
  );
  testRule('missing-file', 'a snippet', {
    ...vm('cloud_init: { user_data: «b|a».yaml }', NODES, 'storage_snippets: local'),
    'a.yaml': '',
  });
});

describe('what must be unique', () => {
  testRule(
    'duplicate-vmid',
    'a VM and a container',
    site('vms: { one: { vmid: 100 } }\ncontainers: { two: { vmid: «100|101» } }'),
  );
  testRule('duplicate-vmid', 'a template', site('vms: { one: { vmid: «9000|9001» } }'));
  testRule(
    'duplicate-vmid',
    "a VM's own template",
    site('vms:\n  one: { vmid: 100, template: 800 }\n  two: { vmid: «800|801», template: 800 }'),
  );
  testRule(
    'duplicate-name',
    'a VM and a container',
    site('vms: { one: { vmid: 100 } }\ncontainers: { «One|Two»: { vmid: 101 } }'),
  );
  testRule('duplicate-name', 'a node and a VM', site(`${NODES}\nvms: { «c|d»: { vmid: 100 } }`));
  testRule(
    'duplicate-address',
    'two guests',
    site('vms:\n  one: { vmid: 100, ip: 10.0.0.5/24 }\n  two: { vmid: 101, ip: 10.0.0.«5|6»/16 }'),
  );
  testRule('duplicate-address', 'a node', vm('ip: 10.0.0.«11|21»/24', NODES));
  testRule(
    'duplicate-address',
    'two spellings of IPv6',
    vm('ipv6: "fd00::5/64",\n  nics: { net1: { ipv6: "FD00:0::«5|6»/64" } }'),
  );
  testRule(
    'duplicate-mac',
    'in either case',
    vm('mac: BC:24:11:00:00:0A,\n  nics: { net1: { mac: bc:24:11:00:00:0«a|b» } }'),
  );
  testRule(
    'terraform-name-collision',
    'two pools',
    site('vms:\n  one: { vmid: 100, pool: a.b }\n  two: { vmid: 101, pool: a«_|-»b }'),
  );
  testRule(
    'bad-rename',
    'from a name in use',
    site('vms:\n  one: { vmid: 100 }\n  two: { vmid: 101, renamed_from: «one|old» }'),
  );
  testRule(
    'bad-rename',
    'twice from one name',
    site('vms:\n  one: { vmid: 100, renamed_from: old }\n  two: { vmid: 101, renamed_from: «old|older» }'),
  );
});

describe('networks', () => {
  testRule('gateway-outside-subnet', 'IPv4', vm('ip: 10.0.1.0/«23, gateway: 10.0.2.1|8»'));
  testRule('gateway-outside-subnet', 'IPv6', vm('ipv6: "fd00::5/64", gateway6: "«fd01|fe80»::1"'));
  testRule('unusable-address', "the subnet's own", vm('ip: 10.0.0.«0|2»/24'));
  testRule('unusable-address', 'broadcast', vm('ip: 10.0.0.255/«24|23»'));
  testRule('unusable-address', "the gateway's", container('ip: 10.0.0.«1|2»/24'));
  testRule('gateway-with-dhcp', 'written on the guest', vm('gateway: 10.0.0.254, ip: «dhcp|10.0.0.5/24»'));
  testRule('slot-gap', 'NICs', vm('nics: { net«2|1»: {} }'));
  testRule('slot-gap', 'no net0', container('«network: false,|» nics: { net1: {} }'));
  testRule('slot-gap', 'mounts', container('mounts: { mp«1|0»: { path: /a, size_gb: 1 } }'));
  testRule('clone-keeps-nic', 'unless it never starts', vm('network: false, started: «true|false»'));
  testRule('clone-keeps-nic', 'a clone without one', vm('network: false, «|iso: local:iso/a.iso»'));
});

describe('booting', () => {
  testRule('no-boot-source', 'a node without a template', vm('node: «c|b»'));
  testRule('no-boot-source', 'a container', {
    'proxmox.yaml': 'containers: { one: { node: a, vmid: 100, storage: fast, template: «|local:vztmpl/»a.tar.zst } }',
  });
  testRule('no-boot-source', 'an image without a storage', {
    'proxmox.yaml': 'images: { a: { url: "https://example.org/a.img", «|storage: local» } }',
  });
  testRule('two-boot-sources', 'a template and an ISO', vm('«template: 800,|» iso: local:iso/a.iso'));
  testRule('unusable-image', 'in an archive', site('images: { a: { url: "https://example.org/a.raw«.zip|.xz»" } }'));
  testRule('unknown-boot-device', 'an empty slot', vm('boot_order: [scsi0, «net1|net0»]'));
  testRule('snippets-too-large', 'two together', {
    ...vm('cloud_init: { user_data: big.yaml, vendor_data: «big|small».yaml }', NODES, 'storage_snippets: local'),
    'big.yaml': '#!'.repeat(2 ** 20),
    'small.yaml': '#cloud-config',
  });
  testRule('not-applied', 'a snippet without steps', {
    ...vm('cloud_init: { user_data: a.yaml } # here\n  ', NODES, 'storage_snippets: local'),
    'site.yaml': 'steps: «false|true»',
    'a.yaml': '#cloud-config',
  });
  testRule('snippet-not-delivered', 'with no storage', {
    ...vm('cloud_init: { user_data: a.yaml } # here\n  ', NODES, '«|storage_snippets: local»'),
    'a.yaml': '#cloud-config',
  });
  testRule('not-applied', 'HA with no node to reach', vm('ha: { nodes: [a, b] } # here\n  ', `«|${NODES}»`));
});

describe('images', () => {
  const DEBIAN = 'debian-13-genericcloud-amd64.qcow2';
  const from = (file: string, keys = '', before = '', cluster = '') =>
    vm(`image: os, ${keys}`, `${before}\nimages: { os: { url: "https://example.org/${file}" } }`, cluster);
  const STICK = 'usb_mappings: { stick: { node: a, id: "10c4:ea60" } }';
  const USB = 'usb: { usb0: { mapping: stick } }';

  testRule('wrong-architecture', 'an image', from('Rocky-9-GenericCloud.latest.«aarch64|x86_64».qcow2'));
  testRule(
    'wrong-architecture',
    'unless the VM is emulated',
    from('debian-13-generic-arm64.qcow2«|»', '«|terraform: { cpu: { architecture: aarch64 } }»', '', 'auth: root'),
  );
  testRule('wrong-architecture', "once for the cluster's template", {
    'proxmox.yaml': `
      cluster: { storage_iso: local, lxc_template: debian-13-standard_13.1-2_«arm64|amd64».tar.zst }
      defaults: { containers: { node: a, storage: fast } }
      containers: { one: { vmid: 100 }, two: { vmid: 101 } }`,
  });
  testRule('cpu-type-too-old', 'Rocky 9', from('Rocky-9-GenericCloud.qcow2', 'cpu_type: «qemu64|x86-64-v2-AES»'));
  testRule('cpu-type-too-old', 'Rocky 10', from('Rocky-10-GenericCloud.qcow2', 'cpu_type: x86-64-«v2-AES|v3»'));
  testRule(
    'cpu-type-too-old',
    'AlmaLinux 10 has a build for v2',
    from('AlmaLinux-10-GenericCloud-latest.x86_64«|_v2».qcow2', 'cpu_type: IvyBridge # here\n  '),
  );
  testRule('image-lacks-feature', 'cloud-init', from('debian-13-«nocloud|generic»-amd64.qcow2'));
  testRule('image-lacks-feature', 'USB, without another kernel', {
    ...from(DEBIAN, `ip: 10.0.0.5/24, ${USB}, os: { packages: [«htop|linux-image-amd64»] }`, STICK),
    'site.yaml': `ssh_keys: [${PUBLIC_KEY}]`,
  });
  testRule(
    'agent-not-installed',
    'on DHCP',
    from('noble-server-cloudimg-amd64.img', 'agent: true, ip: «dhcp|10.0.0.5/24»'),
  );
  testRule(
    'agent-not-installed',
    'unless a step installs it',
    from(DEBIAN, 'agent: true # here\n  ', NODES, '«|storage_snippets: local»'),
  );
  testRule(
    'agent-not-installed',
    'unless a snippet on Proxmox may',
    from(DEBIAN, 'agent: true, «|cloud_init: { vendor_data: local:snippets/a.yaml }»'),
  );
});

describe('disks', () => {
  const root = 'auth: root';
  testRule('disk-backing', 'no size', vm('disks: { scsi1: { «cache: none|size_gb: 1» } }'));
  testRule(
    'disk-backing',
    'a size and a device',
    vm('disks: { scsi1: { device: /dev/sdb, «size_gb: 1|» } }', '', root),
  );
  testRule(
    'disk-backing',
    'a device to clone onto',
    vm('disks: { scsi0: { device: /dev/sdb } }, «|iso: local:iso/a.iso»', '', root),
  );
  testRule('disk-backing', 'a mount with no size', container('mounts: { mp0: { path: /a, «|size_gb: 1» } }'));
  testRule(
    'slot-taken',
    'by the models disk',
    vm('models_disk_gb: 9, disks: { scsi1: { «size_gb: 1|cache: writeback» } }'),
  );
  testRule('slot-taken', 'by cloud-init', vm('disks: { ide«2|0»: { size_gb: 1 } }'));
  testRule(
    'slot-taken',
    'by a GPU',
    vm(
      'gpus: [gpu], pci: { hostpci«0|1»: { mapping: hba } }',
      `pci_mappings: { gpu: { ${device('a', '01:00', 1)} }, hba: { ${device('a', '02:00', 2)} } }`,
    ),
  );
  testRule(
    'unsupported-disk-option',
    'iothread on SATA',
    vm('disks: { «sata|virtio»0: { size_gb: 1, iothread: true } }'),
  );
  testRule('unsupported-disk-option', 'ssd on virtio', vm('disks: { «virtio|sata»0: { size_gb: 1, ssd: true } }'));
  testRule(
    'unsupported-disk-option',
    'qcow2 on ZFS',
    vm('disks: { scsi0: { format: qcow2, «|storage: nas» } }', storages()),
  );
  testRule('unsupported-disk-option', 'ide1 on q35', vm('machine: «q35|pc», disks: { ide1: { size_gb: 1 } }'));
  testRule('files-on-block-storage', 'an ISO on ZFS', vm('iso: «fast|nas»:iso/a.iso', storages()));
});

describe('capacity', () => {
  testRule('too-many-cores', 'over all sockets', vm('sockets: 2, cores: «5|4»', 'nodes: { a: { threads: 8 }, b: }'));
  testRule('balloon-above-memory', 'by one', vm('memory_mb: 1000, balloon_mb: «1001|1000»'));
  testRule('balloon-with-passthrough', 'below the memory', vm('gpus: [gpu], balloon_mb: «1024|2048»', GPU));
  testRule(
    'pinned-memory',
    'only with a PCI device',
    vm('memory_mb: 9000, «gpus: [gpu]|»', `nodes: { a: { memory_mb: 8192 }, b: }\n${GPU}`),
  );
});

describe('passthrough', () => {
  const two = (mappings: string, second: string) =>
    site(
      `pci_mappings: { ${mappings} }\nvms:\n  one: { vmid: 100, gpus: [gpu] }\n  two: { vmid: 101, ${second} } # here`,
    );
  const gpu = `gpu: { ${device('a', '01:00', 1)} }`;
  testRule('device-not-on-node', 'another node', vm('node: «b|a», gpus: [gpu]', GPU));
  testRule(
    'device-not-on-node',
    'a node of HA',
    vm(
      'storage: nas, gpus: [gpu], ha: { nodes: [a, b] } # here\n  ',
      `${CLUSTER}\npci_mappings: { gpu: { devices: [{ ${device('a', '01:00', 1)} }, { ${device('«c|b»', '01:00', 1)} }] } }`,
    ),
  );
  testRule('card-used-twice', 'by two running VMs', two(gpu, 'gpus: [gpu], started: «true|false»'));
  testRule('card-used-twice', 'by one VM', vm('started: false, gpus: [gpu«, gpu|»]', GPU));
  testRule(
    'card-used-twice',
    'one function of a whole card',
    two(`${gpu}, audio: { ${device('a', '0«1|2»:00.1', 2)} }`, 'gpus: [audio]'),
  );
  testRule(
    'card-used-twice',
    'a pool that runs out',
    two(`gpu: { devices: [{ ${device('a', '01:00', 1)} }, { ${device('«b|a»', '02:00', 2)} }] }`, 'gpus: [gpu]'),
  );
  testRule(
    'shared-iommu-group',
    'between two VMs',
    two(`${gpu}, other: { ${device('a', '02:00', '«1|0»')} }`, 'gpus: [other]'),
  );
  testRule(
    'iommu-group-mismatch',
    'a card and one of its functions',
    site(`pci_mappings:\n  ${gpu}\n  audio: { ${device('a', '01:00.1', '«2|1»')} }`),
  );
  testRule(
    'pcie-needs-q35',
    'on pc',
    vm('machine: «pc|pc-q35-9.0», pci: { hostpci0: { mapping: gpu, pcie: true } }', GPU),
  );
  testRule(
    'bad-mediated-device',
    'a whole card',
    site(`pci_mappings: { gpu: { mdev: true, ${device('a', '01:00«|.0»', 1)} } }`),
  );
  testRule(
    'bad-mediated-device',
    'no type',
    vm(
      'pci: { hostpci0: { mapping: gpu, «|mdev: nvidia-63» } }',
      `pci_mappings: { gpu: { mdev: true, ${device('a', '01:00.0', 1)} } }`,
    ),
  );
});

describe('a root login', () => {
  const auth = 'auth: «token|root»';
  const marked = (keys: string) => `${keys} # here\n  `;
  testRule('needs-root', 'a host disk', vm(marked('disks: { scsi1: { device: /dev/sdb } }'), '', auth));
  testRule('needs-root', 'an override', vm(marked('terraform: { cpu: { affinity: 0-3 } }'), '', auth));
  testRule('needs-root', 'keyctl', container('features: { «keyctl|nesting»: true }'));
  testRule('needs-root', 'nesting when privileged', container('privileged: true, «features: { nesting: true }|»'));
  testRule('needs-root', 'a bind mount', container(marked('mounts: { mp0: { path: /a, host_path: /b } }'), '', auth));
  testRule('needs-root', 'a device', container(marked('devices: { dev0: { path: /dev/dri/card0 } }'), '', auth));
});

describe('HA and replication', () => {
  const HA = 'ha: { nodes: [a, b] }';
  const pair = (first: string, second: string, cluster = '') =>
    site(
      `${CLUSTER}\nvms:\n  one: { vmid: 100, storage: nas, ${first} } # here\n  two: { vmid: 101, node: b, storage: nas, ${second} }`,
      cluster,
    );
  const ANYWHERE = 'ha: { nodes: [a, b, c] }';
  const APART = 'ha: { nodes: [a, b, c], apart_from: [two] }';
  testRule(
    'ha-without-quorum',
    'two nodes',
    vm(`${HA} # here\n  `, 'nodes: { a: { address: a.lan }, b: }', 'qdevice: «no|yes»'),
  );
  testRule('ha-excludes-own-node', 'left out', vm('storage: nas, ha: { nodes: [b, «c|a»] }', CLUSTER));
  testRule('ha-without-disks', 'not replicated', vm(`${HA}, «|replication: { to: [b] }»`, CLUSTER));
  testRule('ha-without-disks', 'replicated elsewhere', container(`${HA}, replication: { to: [«c|b»] }`, NODES));
  testRule(
    'ha-without-disks',
    'a disk left out',
    vm(`${HA}, replication: { to: [b] }, models_disk_gb: 9, «|disks: { scsi1: { storage: nas } }»`, CLUSTER),
  );
  testRule(
    'ha-without-disks',
    'a bind mount',
    container(
      `${HA}, storage: nas, mounts: { mp0: { path: /a, host_path: /b, shared: «no|yes» } }`,
      CLUSTER,
      'auth: root',
    ),
  );
  testRule('cannot-keep-apart', 'from a guest without HA', pair(APART, `«|${ANYWHERE}»`));
  testRule('cannot-keep-apart', 'with priorities', pair(APART, 'ha: { nodes: { a: «2|1», b: 1, c: 1 } }'));
  testRule('cannot-keep-apart', 'on Proxmox 8', pair(APART, ANYWHERE, 'version: «8|9»'));
  testRule(
    'ha-moves-at-once',
    'a higher priority elsewhere',
    vm('storage: nas, ha: { nodes: { a: 1, b: 2 }, failback: «true|false» }', CLUSTER),
  );
  testRule(
    'ha-moves-at-once',
    'once for two that avoid each other',
    pair(`node: «b|a», ${APART}`, 'ha: { nodes: [a, b, c], apart_from: [one] }'),
  );
  testRule(
    'ha-cannot-fail-back',
    'a card on each node',
    vm(
      'storage: nas, gpus: [gpu], ha: { nodes: [a, b], «failback: true|» }',
      `${CLUSTER}\npci_mappings: { gpu: { devices: [{ ${device('a', '01:00', 1)} }, { ${device('b', '01:00', 1)} }] } }`,
    ),
  );
  testRule(
    'replication-off-zfs',
    'on LVM',
    vm('replication: { to: [b] } # here\n  ', `${NODES}\n${storages('type: «lvmthin|zfspool»')}`),
  );
  testRule('replication-off-zfs', 'nothing local', vm('storage: «nas|fast», replication: { to: [b] }', CLUSTER));
  testRule('bad-replication-target', 'its own node', vm('replication: { to: [«a|b»] }', CLUSTER));
  testRule('bad-replication-target', 'twice', vm('replication: { to: [b, «b|c»] }', CLUSTER));
  testRule('bad-schedule', 'cron', vm('replication: { to: [b], schedule: "*/5« * * * *|»" }', CLUSTER));
  testRule('bad-schedule', 'a 25th hour', vm('replication: { to: [b], schedule: "mon..fri «24|22»:00" }', CLUSTER));
});
