import type { Sighting } from '../../../operations/platforms/proxmox/identity';
import { type Member, recognize } from '../../../operations/platforms/proxmox/roster';

describe('a guest whose recorded VMID is on a node that is offline', () => {
  const web = {
    name: 'web',
    type: 'qemu',
    declared: { vmid: 104 },
    recorded: { vmid: 101, instance: { attributes: {} } },
    entry: { uuid: 'u1', macs: [] },
  } as unknown as Member;
  const unseen: Sighting = { type: 'qemu', node: 'down', vmid: 101, config: {}, outOfReach: 'offline' };

  test.each([
    ['may be there', 'u2', [], 101],
    ['is at its declared VMID, if it was restored there', 'u1', [], 104],
    ['is at its declared VMID, if the user says so', 'u2', ['web'], 104],
  ])('%s', (_, uuid, claimed, vmid) => {
    const seen: Sighting = { type: 'qemu', node: 'up', vmid: 104, config: { smbios1: `uuid=${uuid}` } };
    const sightings = new Map([unseen, seen].map((each) => [each.vmid, each]));
    const [found] = recognize([web], { sightings, ownerTag: 'siteform-lab', trustsOldNotes: false, claimed });
    expect(found?.live?.vmid).toBe(vmid);
  });
});
