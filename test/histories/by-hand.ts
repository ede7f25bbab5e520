// What an administrator does in Proxmox.
import type { Guest } from '../stand-ins/proxmox';
import { DISK_SLOTS } from './edits';
import { bootSlotOf, type Machine, NODES, slotsOf } from './site';
import { type Move, type Moves, SHARED_STORAGE, type World } from './world';

const CSI_VMID = 9999;

/** For each of the site's guests that can be changed now. */
const ofEach =
  (moves: (guest: Guest, machine: Machine, world: World) => Move[]): Moves =>
  (world) =>
    world.ownGuests
      .filter(({ node, config }) => world.isOnline(node) && !config.lock)
      .flatMap((guest) =>
        moves(guest, world.made.get(guest)!, world).map(([description, make]): Move => [
          `by hand, ${guest.vmid}: ${description}`,
          make,
        ]),
      );

export function whileStopped({ pve }: World, { vmid, status }: Guest, change: () => void) {
  pve.stop(vmid);
  change();
  if (status === 'running') pve.start(vmid);
}

const attach = ofEach((guest, machine, world) => {
  const { vmid, type, config } = guest;
  const put = (slot: string, what: string, change: () => void): Move => [
    `attach ${what} as ${slot}`,
    () => {
      whileStopped(world, guest, change);
      machine.claimed.delete(slot);
    },
  ];
  const free = (slots: string[]) => slots.filter((slot) => !config[slot] && !slotsOf(machine).includes(slot));
  const ofCsi = { sizeGb: 1, storage: SHARED_STORAGE, owner: CSI_VMID };
  const nic = (slot: string) => `${type === 'qemu' ? 'virtio' : `name=hand${slot}`},bridge=vmbr0,firewall=1,tag=999`;
  return [
    ...free(type === 'qemu' ? DISK_SLOTS : ['mp0', 'mp1', 'mp2', 'mp5']).map((slot) =>
      put(slot, 'a volume', () => world.pve.attach(vmid, slot, { sizeGb: 1, storage: 'local-zfs' })),
    ),
    ...free(type === 'qemu' ? ['scsi1', 'scsi5'] : []).map((slot) =>
      put(slot, "the CSI driver's volume", () => world.pve.attach(vmid, slot, ofCsi)),
    ),
    ...free(['net1', 'net2', 'net5']).map((slot) =>
      put(slot, 'a NIC', () => world.pve.set(vmid, { [slot]: nic(slot) })),
    ),
  ];
});

const detach = ofEach((guest, machine, world) =>
  Object.keys(guest.config)
    .filter((slot) => /^(scsi|virtio|sata|mp|net|unused)\d+$/.test(slot) && !['net0', bootSlotOf(guest)].includes(slot))
    .map((slot) => [
      `detach ${slot}`,
      () => {
        whileStopped(world, guest, () => world.pve.detach(guest.vmid, slot));
        world.robbed.add(machine);
      },
    ]),
);

function cloneAs(world: World, source: Guest, vmid: number, name: string) {
  whileStopped(world, source, () => world.pve.clone(source.vmid, vmid, name));
}

const clone = ofEach((guest, { name }, world) => {
  const vmid = world.spareVmid();
  return [[`clone it as ${vmid}`, () => cloneAs(world, guest, vmid, name)]];
});

const remove = ofEach((guest, machine, world) => {
  const { vmid, type, node } = guest;
  const deleting = (sequel: string, make: () => unknown): Move => [
    `delete it${sequel}`,
    () => {
      world.pve.delete(vmid);
      world.robbed.add(machine);
      make();
    },
  ];
  if (!world.canSpare(machine)) return [];
  const sources = world.guests.filter((other) => other !== guest && world.made.has(other) && !other.config.lock);
  return [
    deleting('', () => {}),
    deleting(', and make a namesake there', () => world.pve.makeGuest(vmid, { name: machine.name, type, node })),
    ...sources.map((source) =>
      deleting(`, and clone ${source.vmid} there under its name`, () => cloneAs(world, source, vmid, machine.name)),
    ),
  ];
});

const restore = ofEach((guest, machine, { pve, made, forgotten }) => [
  [
    'restore it from a backup',
    () => {
      const backup = pve.backUp(guest.vmid);
      pve.delete(guest.vmid);
      const restored = pve.restore(backup);
      made.set(restored, machine);
      if (forgotten.has(guest)) forgotten.add(restored);
    },
  ],
]);

const retag = ofEach(({ vmid }, _, { pve }) => [['replace its tags', () => pve.retag(vmid, ['mine'])]]);

const togglePower = ofEach(({ vmid, status }, _, { pve }) => [
  status === 'running' ? ['stop it', () => pve.stop(vmid)] : ['start it', () => pve.start(vmid)],
]);

const hang = ofEach((guest) =>
  guest.ignoresShutdown ? [] : [['it ignores a shutdown from now on', () => (guest.ignoresShutdown = true)]],
);

const lock = ofEach(({ vmid }, _, { pve }) => [['lock it', () => pve.lock(vmid)]]);

const migrate: Moves = (world) =>
  world.ownGuests.flatMap(({ vmid, node, config }) =>
    NODES.filter((target) => target !== node && world.isOnline(target) && !config.lock).map((target): Move => [
      `by hand, ${vmid}: move it to ${target}`,
      () => (world.isOnline(node) ? world.pve.migrate(vmid, target) : world.pve.failover(vmid, target)),
    ]),
  );

/** Each with its weight. */
export const BY_HAND = new Map<Moves, number>([
  [attach, 6],
  [detach, 3],
  [clone, 2],
  [remove, 3],
  [restore, 1],
  [retag, 1],
  [togglePower, 3],
  [hang, 1],
  [lock, 1],
  [migrate, 2],
]);
