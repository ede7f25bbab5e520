import { guestNote, ownerNote } from '../../../config/proxmox/spec/guest';
import { isMeant, isSame, type Likeness, traitsOf } from '../../../operations/platforms/proxmox/identity';

const [TAG, MAC, OTHER_NIC] = ['siteform-lab', 'BC:24:11:00:00:01', 'virtio=BC:24:11:00:00:02,bridge=vmbr0'];
const web: Likeness = { type: 'qemu', uuid: 'u1', macs: [MAC], names: ['web'], ownerTags: [TAG], isAdopted: false };
const config = { name: 'web', tags: TAG, description: guestNote(TAG, 101), smbios1: 'uuid=u1', net0: `virtio=${MAC}` };
const live = (changes: object = {}, vmid = 101) =>
  ({ type: 'qemu', node: 'pve', vmid, config: { ...config, ...changes } }) as const;
const unmarked = { tags: undefined, description: undefined };

test.each([
  ['itself', {}, true],
  ['itself with another name, no marks and another NIC', { name: 'x', ...unmarked, net0: OTHER_NIC }, true],
  ['what a plain deploy has made in its place', { smbios1: 'uuid=u2' }, true],
  ['a clone with its name and marks', { smbios1: 'uuid=u2', net0: OTHER_NIC }, false],
  ['another guest that was given its MAC address', { smbios1: 'uuid=u2', name: 'x' }, false],
  ['itself, once another site has taken it over', { description: guestNote('siteform-other', 101) }, false],
])('a recorded VM and %s', (_, changes, same) => expect(isSame(web, live(changes))).toBe(same));

test('a state of the first release knows a guest by its MAC address', () => {
  const known = { ...web, uuid: undefined };
  expect([isSame(known, live(unmarked)), isSame(known, live({ net0: OTHER_NIC }))]).toEqual([true, false]);
});

test.each([
  ['its note', live(), false, true],
  ['its note, without its tag', live({ tags: undefined }), false, true],
  ['the note of the guest that it is a clone of', live({}, 102), true, false],
  ['only the tag', live({ description: undefined }), true, false],
  ['another name', live({ name: 'x' }), true, false],
  ['an old note, and an old state', live({ description: ownerNote(TAG) }), true, true],
  ['an old note, and a new state', live({ description: ownerNote(TAG) }), false, false],
])('a guest that the state has lost, with %s', (_, guest, trustsOldNotes, meant) =>
  expect(isMeant(web, guest, trustsOldNotes)).toBe(meant),
);

test('an IPv6 address is no MAC address', () => {
  const net0 = `name=eth0,gw6=fd:00:00:00:00:00:00:01,hwaddr=${MAC.toLowerCase()},type=veth`;
  expect(traitsOf({ net0 }).macs).toEqual([MAC]);
});
