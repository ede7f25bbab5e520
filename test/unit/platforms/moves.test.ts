import { weighed } from '../../../operations/platforms/proxmox/moves';
import { ownerOf } from '../../../operations/platforms/proxmox/volume-id';

const scsi1 = 'zfs:vm-101-disk-1,size=5G';
const storageTypes = new Map(Object.entries({ san: 'lvm', thin: 'lvmthin' }));

function outcome(action: 'move' | 'resize', storage: string, config = {}, current: object = config) {
  const edit = { slot: 'scsi1', action, params: { storage }, differences: [], keys: [] };
  const { takes, obstacle } = weighed(edit, { scsi1, ...config }, { current: { scsi1, ...current }, storageTypes });
  return obstacle?.fact ?? takes;
}

test('a disk with io_uring moves to thick LVM only while its VM is off', () => {
  expect(outcome('move', 'san')).toBe('stop');
  expect(outcome('move', 'thin')).toBeUndefined();
  expect(outcome('move', 'san', { scsi1: `${scsi1},aio=native` })).toBeUndefined();
});

test('a snapshot keeps a volume from moving, and a pending change from growing too', () => {
  expect(outcome('move', 'thin', { parent: 'before' })).toBe('may be in a snapshot');
  expect(outcome('resize', 'zfs', { parent: 'before' })).toBeUndefined();
  expect(outcome('resize', 'zfs', { scsi1: `${scsi1},ssd=1` }, {})).toBe('has a change pending');
  expect(outcome('resize', 'zfs', { memory: '2048' }, {})).toBeUndefined();
});

test('on a file storage, a volume belongs to the guest whose folder it is in', () => {
  const ids = [
    'local:100/data.qcow2',
    'local:200/vm-100-disk-0.raw',
    'local:9/base-9-disk-0.qcow2/300/vm-300-disk-0.qcow2',
  ];
  expect(ids.map(ownerOf)).toEqual([100, 200, 300]);
});
