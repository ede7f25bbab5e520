// What the site's author does to its files.
import { editGround } from './ground';
import { bootSlotOf, type Machine, newMachine, NODES } from './site';
import type { Move, Moves, World } from './world';

const MOST_MACHINES = 4;
export const DISK_SLOTS = ['scsi1', 'scsi2', 'scsi10', 'virtio0', 'sata0'];

const ofEach =
  (moves: (machine: Machine, world: World) => Move[]): Moves =>
  (world) =>
    world.machines.flatMap((machine) =>
      moves(machine, world).map(([description, make]): Move => [`${machine.name}: ${description}`, make]),
    );

/** Mount points have no gaps, so only the last comes or goes. */
const mountSlot = ({ volumes }: Machine, offset: number) => `mp${Object.keys(volumes).length - 1 + offset}`;

const addVolume = ofEach((machine, world) =>
  (machine.type === 'qemu' ? DISK_SLOTS : [mountSlot(machine, 0)])
    .filter((slot) => !(slot in machine.volumes))
    .map((slot) => [`add ${slot}`, () => (machine.volumes[slot] = world.nextNumber())]),
);

const removeVolume = ofEach((machine) =>
  Object.keys(machine.volumes)
    .filter((slot) => (machine.type === 'qemu' ? slot !== bootSlotOf(machine) : slot === mountSlot(machine, -1)))
    .map((slot) => [`remove ${slot}`, () => Reflect.deleteProperty(machine.volumes, slot)]),
);

const growVolume = ofEach(({ volumes }, world) =>
  Object.keys(volumes).map((slot) => [`grow ${slot}`, () => (volumes[slot] = world.nextNumber())]),
);

const editNics = ofEach(({ vlans }, world) => [
  [`add net${vlans.length + 1}`, () => vlans.push(world.nextNumber())],
  ...vlans.map((_, at): Move => [`remove net${at + 1}`, () => vlans.splice(at, 1)]),
]);

const raiseMemory = ofEach((machine) => [['raise its memory', () => (machine.memoryMb += 512)]]);

const togglePower = ofEach((machine) => [[`started: ${!machine.started}`, () => (machine.started = !machine.started)]]);

const move = ofEach((machine) =>
  NODES.filter((node) => node !== machine.node).map((node) => [`node: ${node}`, () => (machine.node = node)]),
);

const rename = ofEach((machine) => {
  const { name, renamedFrom } = machine;
  const make = () => Object.assign(machine, { name: `new-${name}`, renamedFrom: name });
  return renamedFrom ? [] : [[`rename it to new-${name}`, make]];
});

const replace = ofEach((machine, world) => {
  const vmid = world.spareVmid({ mayBeHeld: true });
  return world.canSpare(machine) ? [[`vmid: ${vmid}`, () => (machine.vmid = vmid)]] : [];
});

const removeMachine = ofEach((machine, world) =>
  machine.isVoter || world.machines.length === 1
    ? []
    : [['remove it', () => (world.machines = world.machines.filter((each) => each !== machine))]],
);

const addMachine: Moves = (world) => {
  const vmid = world.spareVmid({ mayBeHeld: true });
  return (world.machines.length < MOST_MACHINES ? (['qemu', 'lxc'] as const) : []).flatMap((type) =>
    NODES.map((node): Move => [
      `add a ${type} guest as ${vmid} on ${node}`,
      () => world.machines.push(newMachine(`guest-${world.nextNumber()}`, type, vmid, { node })),
    ]),
  );
};

/** Each with its weight. */
export const EDITS = new Map<Moves, number>([
  [addVolume, 4],
  [removeVolume, 3],
  [growVolume, 3],
  [editNics, 4],
  [raiseMemory, 4],
  [togglePower, 2],
  [move, 2],
  [rename, 2],
  [replace, 1],
  [removeMachine, 1],
  [addMachine, 1],
  [editGround, 6],
]);
