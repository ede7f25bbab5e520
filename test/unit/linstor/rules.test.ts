import { diagnose, PUBLIC_KEY, testRule } from '../../support/sites';

const PROXMOX = `cluster: { storage_iso: local, lxc_template: debian.tar.zst, gateway: 10.0.0.254 }
nodes:
  pve1: { address: 10.0.0.1 }
  pve2: { address: 10.0.0.2 }
  pve3: { address: 10.0.0.3 }
  pve4: { address: 10.0.0.4 }
defaults:
  vms: { node: pve1, storage: drbd, template: 9000, cloud_init: { storage: local-lvm } }
`;
const LINSTOR = `controller: pve3
diskless: [pve3, pve4]
pools:
  fast:
    driver: lvm_thin
    backing: vg/thin
    size_gb: 100
    nodes: [pve1, pve2]
storages:
  drbd: { pool: fast, replicas: 2 }
`;

type Edit = string | [from: string, to: string];
const edited = (text: string, edits: Edit[]) =>
  edits.reduce<string>((all, edit) => (typeof edit === 'string' ? `${all}${edit}\n` : all.replace(...edit)), text);

/** Each edit is a line to add, or a replacement. */
const site = (linstor: Edit[], proxmox: Edit[] = []) => ({
  'site.yaml': `ssh_keys: [${PUBLIC_KEY}]`,
  'linstor.yaml': edited(LINSTOR, linstor),
  'proxmox.yaml': edited(PROXMOX, proxmox),
});
const vm = (settings: string) => `vms:\n  db: { vmid: 100, ${settings} }`;
const volume = (settings: string) => `volumes:\n  data: { storage: drbd, ${settings} }`;
const THICK: Edit[] = [
  ['lvm_thin', 'lvm'],
  ['vg/thin', 'vg'],
];
const PVE4: Edit = [', pve4]', '«|, pve4»]'];
const AT_SIZE: Edit = ['size_gb: 100', 'size_gb: 100 # here'];

testRule('unknown-node', 'a satellite', site([['[pve1,', '[«pve9|pve1»,']], [vm('cores: 1')]));
testRule('unknown-linstor-name', 'the controller', site([['controller: pve3', 'controller: «pve5|pve4»']]));
testRule('unknown-node', 'an address', site(['addresses: { «pve9|pve1»: 10.1.0.1 }']));
testRule('unknown-linstor-name', 'a pool', site([['pool: fast', 'pool: «fats|fast»']]));
testRule('unknown-linstor-name', 'a storage', site(['volumes: { data: { storage: «local|drbd», size_gb: 1 } }']));

testRule('no-linstor-address', 'a node without one', site([], [['{ address: 10.0.0.2 }', '{ «|address: 10.0.0.2» }']]));
testRule(
  'no-linstor-address',
  'a node known by name',
  site([['pve2]', 'pve2] # here'], '«|addresses: { pve2: 10.1.0.2 }»'], [['10.0.0.2 }', 'pve2.lan }']]),
);
testRule(
  'no-linstor-address',
  'a controller on DHCP',
  site([['controller: pve3', 'controller: db # here']], [vm('storage: local-lvm, ip: «dhcp|10.0.0.9/24»')]),
);

testRule(
  'linstor-conflict',
  'names that differ by case',
  site([
    ['  drbd:', '  «DRBD|other»: { pool: fast }\n  drbd:'],
    ['replicas: 2 }', 'replicas: 2 } # here'],
  ]),
);
testRule('linstor-conflict', 'one address twice', site(['addresses: { pve1: «10.0.0.2|10.1.0.1» }']));
testRule('linstor-conflict', 'a diskless node with a pool', site([['pve4]', 'pve4«, pve1|»]']]));
testRule(
  'linstor-conflict',
  'a storage in both files',
  site(
    [['replicas: 2 }', 'replicas: 2 } # here']],
    ['storages: { local: { type: dir }, «drbd|other»: { type: lvm } }'],
  ),
);
testRule('bad-linstor-backing', 'a thin pool without its group', site([['vg/thin', '«thin|vg/thin»']]));
testRule('bad-linstor-backing', 'a thin pool for the thick driver', site([THICK[0]!, ['vg/thin', '«vg/thin|vg»']]));

testRule('too-many-replicas', 'a diskless node holds none', site([['replicas: 2', 'replicas: «3|2»']]));
testRule(
  'no-tiebreaker',
  'two satellites',
  site(
    [
      ['controller: pve3\ndiskless: [pve3, pve4]', 'controller: pve1\n«|diskless: [pve3]»'],
      ['replicas: 2 }', 'replicas: 2 } # here'],
    ],
    [[PROXMOX.slice(PROXMOX.indexOf('  pve3'), PROXMOX.indexOf('defaults')), '  «|pve3: { address: 10.0.0.3 }»\n']],
  ),
);
testRule('volume-off-pool', 'a diskless node', site([volume('size_gb: 1, node: «pve3|pve2»')]));
testRule('linstor-pool-full', 'one volume, even in a thin pool', site([volume('size_gb: «101|100»')]));
testRule(
  'linstor-pool-full',
  'a disk and a volume in a thick pool',
  site([...THICK, AT_SIZE, volume('size_gb: «41|40»')], [vm('disk_gb: 60')]),
);
testRule(
  'linstor-pool-full',
  'two replicas spread over three nodes',
  site(
    [...THICK, AT_SIZE, [', pve4]', ']'], ['pve2]', 'pve2, pve4]'], volume('size_gb: «91|90»')],
    [vm('disk_gb: 60')],
  ),
);
testRule('linstor-pool-overcommitted', 'a thin pool', site([AT_SIZE, volume('size_gb: «41|40»')], [vm('disk_gb: 60')]));

testRule(
  'not-a-satellite',
  "a guest's own node",
  site([PVE4], [`${vm('node: pve4, disks: { scsi1: { size_gb: 1 } }')} # here`]),
);
testRule('not-a-satellite', 'a node that HA may choose', site([PVE4], [`${vm('ha: { nodes: [pve1, pve4] }')} # here`]));
testRule('node-without-linstor', 'a node with no guest', site([PVE4], [['10.0.0.4 }', '10.0.0.4 } # here']]));
testRule('linked-clone-on-drbd', 'a VM', site([], [vm('full_clone: «false|true»')]));
testRule('files-on-block-storage', 'images', site([], [['storage_iso: local', 'storage_iso: «drbd|local»']]));
testRule(
  'files-on-block-storage',
  "a container's template",
  site([], ['containers:\n  ct: { node: pve1, vmid: 200, storage: drbd, template: "«drbd|local»:vztmpl/a.tar.zst" }']),
);
testRule('unsupported-disk-option', 'qcow2', site([], [vm('disks: { scsi1: { size_gb: 1, format: «qcow2|raw» } }')]));
testRule('cloud-init-on-drbd', 'a VM', site([], [['storage: local-lvm', 'storage: «drbd|local-lvm»'], vm('cores: 1')]));
testRule(
  'controller-on-drbd',
  'a VM',
  site([['controller: pve3', 'controller: db # here']], [vm('ip: 10.0.0.9/24, storage: «drbd|local-lvm»')]),
);

test.each(['vm-100-disk-0', 'pm-1a2b3c4d', 'all', '1st', 'a.b', 'x'.repeat(49)])(
  'no volume may be called %s',
  (name) => {
    const found = diagnose(site([`volumes:\n  ${name}: { storage: drbd, size_gb: 1 }`]));
    expect(found).toMatchObject([{ severity: 'error', line: 12 }]);
  },
);
