import { compare } from '../../../operations/platforms/proxmox/slots/compare';
import { containerFamilies } from '../../../operations/platforms/proxmox/slots/container';
import { VM_FAMILIES } from '../../../operations/platforms/proxmox/slots/vm';
import { ownerOf } from '../../../operations/platforms/proxmox/volume-id';
import { misplaced } from '../../../operations/platforms/proxmox/volumes';

type Config = Record<string, string>;

const disk = (slot: string, size: number, more = {}) => ({ interface: slot, datastore_id: 'zfs', size, ...more });
const volume = (index: number, size: number, vmid = 101) => `zfs:vm-${vmid}-disk-${index},size=${size}G`;
const idOf = (text: string) => text.split(',')[0]!;

/** The slots in `own` hold what the site has put there. */
function compareVm(resource: object, config: Config, own: Record<string, string> = {}, ignored: string[] = []) {
  const tenure = new Map(Object.entries(own).map(([slot, identity]) => [slot, [identity]]));
  const isIgnored = (attribute: string) => ignored.includes(attribute);
  return compare({ vmid: 101, config, resource: { ...resource }, families: VM_FAMILIES, tenure, isIgnored });
}

describe("a VM's disks", () => {
  const config = { scsi0: volume(0, 20), scsi2: volume(1, 50) };
  const own = { scsi0: idOf(config.scsi0), scsi2: idOf(config.scsi2) };
  const declared = [disk('scsi0', 20), disk('scsi2', 50)];

  test('need nothing while they are as declared', () => {
    expect(compareVm({ disk: declared }, config, own)).toEqual({
      edits: [],
      own,
      foreign: [],
      taken: [],
      detached: [],
    });
  });

  test('get a new volume in a gap, with no restart and no other slot touched', () => {
    const { edits } = compareVm({ disk: [declared[0], disk('scsi1', 5, { ssd: true }), declared[1]] }, config, own);
    expect(edits).toMatchObject([{ params: { scsi1: 'zfs:5,ssd=1' }, takes: undefined }]);
  });

  test('take a restart for a slot that cannot be plugged', () => {
    expect(compareVm({ disk: [...declared, disk('sata0', 5)] }, config, own).edits).toMatchObject([
      { takes: 'restart' },
    ]);
    const cold = { ...config, hotplug: '0' };
    expect(compareVm({ disk: [...declared, disk('scsi1', 5)] }, cold, own).edits).toMatchObject([{ takes: 'restart' }]);
  });

  test('move, grow and change, in that order, and keep the options that the site has no key for', () => {
    const wanted = disk('scsi0', 30, { datastore_id: 'lvm', backup: false });
    const { edits } = compareVm({ disk: [wanted] }, { scsi0: `${config.scsi0},aio=native` }, own);
    expect(edits.map(({ action, params }) => [action, params])).toEqual([
      ['move', { storage: 'lvm', delete: true }],
      ['resize', { disk: 'scsi0', size: '30G' }],
      ['set', { scsi0: `${config.scsi0},aio=native,backup=0` }],
    ]);
  });

  test('leave alone what the stack ignores', () => {
    const resource = { disk: [disk('scsi0', 30, { backup: false })] };
    expect(compareVm(resource, { scsi0: config.scsi0 }, own, ['disk[0].size', 'disk[0].backup']).edits).toEqual([]);
  });

  test('lose only a volume that the site has put there', () => {
    const resource = { disk: [declared[0]] };
    expect(compareVm(resource, config, own).edits).toMatchObject([
      { params: { delete: 'scsi2' }, loss: { name: 'scsi2', sizeGb: 50 } },
    ]);
    expect(compareVm(resource, { ...config, scsi2: volume(7, 50) }, own)).toMatchObject({
      edits: [],
      foreign: ['scsi2'],
    });
  });

  test.each([
    ['of another size', volume(3, 9), ['scsi1']],
    ["that is another VMID's", volume(0, 5, 9999), ['scsi1']],
    ['that is a drive', 'none,media=cdrom', ['scsi1']],
    ['that is as declared, but for its options', volume(3, 5), []],
  ])('take over no disk %s unasked', (_, scsi1, taken) => {
    const resource = { disk: [...declared, disk('scsi1', 5, { ssd: true })] };
    expect(compareVm(resource, { ...config, scsi1 }, own).taken).toEqual(taken);
  });

  test('tell a detached disk from a new one', () => {
    expect(compareVm({ disk: declared }, { scsi0: config.scsi0 }, own).detached).toEqual(['scsi2']);
    expect(compareVm({ disk: declared }, { scsi0: config.scsi0 }, { scsi0: own.scsi0 }).detached).toEqual([]);
  });

  test('lose a volume whose slot is given a device', () => {
    const device = { interface: 'scsi2', datastore_id: '', path_in_datastore: '/dev/sdb' };
    expect(compareVm({ disk: [declared[0], device] }, config, own).edits).toMatchObject([
      { params: { scsi2: '/dev/sdb' }, loss: { name: 'scsi2' } },
    ]);
  });
});

test('new keys cost the EFI disk, and a TPM that was added by hand is kept', () => {
  const config = {
    efidisk0: 'zfs:vm-101-disk-1,efitype=4m,size=1M',
    tpmstate0: 'zfs:vm-101-disk-2,size=4M,version=v2.0',
  };
  const efi = { datastore_id: 'zfs', type: '4m' };
  const tpm_state = { datastore_id: 'zfs', version: 'v2.0' };
  expect(compareVm({ efi_disk: efi, tpm_state }, config).edits).toEqual([]);
  expect(compareVm({ efi_disk: { ...efi, pre_enrolled_keys: true }, tpm_state }, config).edits).toMatchObject([
    { params: { efidisk0: 'zfs:1,efitype=4m,pre-enrolled-keys=1' }, loss: { name: 'the EFI disk' } },
  ]);
});

test('an installer is put in once', () => {
  const own = { ide2: 'local:iso/a.iso' };
  const withIso = (file_id: string) =>
    compareVm({ cdrom: { interface: 'ide2', file_id } }, { ide2: 'none,media=cdrom' }, own);
  expect(withIso('local:iso/a.iso').edits).toEqual([]);
  expect(withIso('local:iso/b.iso').edits).toMatchObject([
    { params: { ide2: 'local:iso/b.iso,media=cdrom' }, takes: undefined },
  ]);
});

test('a NIC keeps its MAC address, and takes its address with it when it goes', () => {
  const config = {
    net0: 'virtio=BC:24:11:00:00:01,bridge=vmbr0',
    net1: 'virtio=BC:24:11:00:00:02,bridge=vmbr0',
    ipconfig1: 'ip=dhcp',
  };
  const own = { net0: 'BC:24:11:00:00:01', net1: 'BC:24:11:00:00:02' };
  const { edits } = compareVm({ network_device: [{ bridge: 'vmbr1', model: 'virtio' }] }, config, own);
  expect(edits.map(({ params, takes }) => [params, takes])).toEqual([
    [{ delete: 'net1' }, undefined],
    [{ net0: 'virtio,bridge=vmbr1,macaddr=BC:24:11:00:00:01' }, undefined],
    [{ delete: 'ipconfig1' }, undefined],
  ]);
});

test("a token's edit of a container names no feature but nesting", () => {
  const resource = { features: { nesting: true }, memory: { dedicated: 512, swap: 512 } };
  const edits = (isRoot: boolean) =>
    compare({
      vmid: 201,
      config: { features: 'keyctl=1' },
      resource,
      families: containerFamilies(isRoot),
      tenure: new Map(),
      isIgnored: () => false,
    }).edits.map(({ params }) => params);
  expect([edits(false), edits(true)]).toEqual([[{ features: 'keyctl=1,nesting=1' }], [{ features: 'nesting=1' }]]);
});

test.each([
  ['zfs:vm-101-disk-0', 101],
  ['zfs:subvol-201-disk-1', 201],
  ['zfs:base-9000-disk-0/vm-101-disk-0', 101],
  ['local:101/vm-101-disk-0.qcow2', 101],
  ['drbd:pm-0a1b2c3d_101', 101],
  ['zfs:vm-9999-pvc-1234', 9999],
  ['/dev/zvol/rpool/vm-101-disk-0', undefined],
])('%s belongs to %s', (id, vmid) => expect(ownerOf(id)).toBe(vmid));

test('a volume that was to stay is missed if it has left its slot, or has a second', () => {
  const at = (slot: string, id: string) => ({ name: slot, slot, id });
  const kept = [at('scsi0', 'a'), at('unused0', 'b')];
  expect(misplaced(kept, [at('scsi0', 'a'), at('unused1', 'b')], [])).toEqual([]);
  expect(misplaced(kept, [at('unused1', 'a'), at('unused0', 'b')], [])).toEqual(['a is no longer in scsi0']);
  expect(misplaced(kept, [...kept, at('scsi1', 'a')], [])).toEqual(['a is attached twice']);
  expect(misplaced(kept, [at('scsi0', 'c'), at('unused0', 'b')], ['scsi0'])).toEqual([]);
});
