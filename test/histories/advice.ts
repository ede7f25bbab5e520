// A user who does as a refusal says, provided that the history gives a reason for it.
import { whileStopped } from './by-hand';
import type { Run } from './run';
import { type Machine, namesOf, NODES } from './site';
import type { World } from './world';

interface Advice {
  /** Its first group, if it has one, is a machine's name. */
  readonly on: RegExp;
  isFair(world: World, machine: Machine, match: string[]): boolean;
  /** Returns the flags to add. */
  follow(world: World, machine: Machine, match: string[]): string[];
}

const isAnyOffline = (world: World) => NODES.some((node) => !world.isOnline(node));

function bringNodesBack({ pve }: World) {
  for (const node of pve.nodes.values()) node.online = true;
  return [];
}

function hasDataAtStake(world: World, machine: Machine) {
  return world.ownGuests
    .filter((guest) => world.made.get(guest) === machine)
    .some(
      ({ vmid, config }) =>
        !world.machines.includes(machine) ||
        vmid !== machine.vmid ||
        [...machine.claimed].some((slot) => config[slot] && !slot.startsWith('net') && !(slot in machine.volumes)),
    );
}

const mayHaveBeenRobbed = (world: World, machine: Machine) => world.isStateStale || world.robbed.has(machine);

const ADVICE: readonly Advice[] = [
  {
    on: /if that is meant, pass --allow-destroy (\S+)/g,
    isFair: hasDataAtStake,
    follow: (_world, _machine, [, name]) => ['--allow-destroy', name!],
  },
  {
    on: /for a blank one, pass --allow-destroy (\S+)/g,
    isFair: mayHaveBeenRobbed,
    follow: (_, { name }) => ['--allow-destroy', name],
  },
  {
    on: /for a blank one, pass --rebuild (\S+)/g,
    isFair: (world, machine) => mayHaveBeenRobbed(world, machine) && world.guestOf(machine)?.vmid !== machine.vmid,
    follow: (_, { name }) => ['--rebuild', name],
  },
  {
    on: /with --allow-power-cut ([\w-]+)/g,
    isFair: (world, machine) => world.guestOf(machine)?.ignoresShutdown === true,
    follow: (_, { name }) => ['--allow-power-cut', name],
  },
  {
    on: /Give `(\S+)` a free VMID.* --claim /g,
    isFair: (world, machine) => world.isStateStale || world.guestOf(machine)?.vmid !== machine.vmid,
    follow(world, machine) {
      if (world.guestOf(machine)?.vmid === machine.vmid) return ['--claim', machine.name];
      machine.vmid = world.spareVmid();
      return [];
    },
  },
  {
    on: /refused\[slot-taken\]: (?=\w+ of `(\S+)`)(\w+)/g,
    isFair: (world, machine, [, , slot]) => world.guestOf(machine)?.config[slot!] !== undefined,
    follow(world, machine, [, , slot]) {
      const guest = world.guestOf(machine)!;
      world.pve.unlock(guest.vmid);
      whileStopped(world, guest, () => world.pve.detach(guest.vmid, slot!));
      world.robbed.add(machine);
      return [];
    },
  },
  {
    on: /refused\[locked\]: `(\S+)`[^]*? unlock (\d+)`/g,
    isFair: ({ pve }, _, [, , vmid]) => pve.guest(Number(vmid)).config.lock !== undefined,
    follow({ pve }, _, [, , vmid]) {
      pve.unlock(Number(vmid));
      return [];
    },
  },
  {
    on: /with --only ([\w-]+)(\S*)/g,
    isFair: (world, machine) => machine.isVoter === true && world.guestOf(machine)?.vmid !== machine.vmid,
    follow: (_world, _machine, [, first, others]) => ['--only', first! + others],
  },
  {
    on: /pass --claim files /g,
    isFair: (world) => world.hasLostGround,
    follow: () => ['--claim', 'files'],
  },
  {
    on: /is still pending[^]*?`pvesh delete (\S+)`/g,
    isFair: ({ pve }) => pve.nodes.get('pve42')!.draft !== undefined,
    follow({ pve }, _, [, path]) {
      pve.call('DELETE', path!);
      return [];
    },
  },
  {
    on: /when all is back|or wait for that one/g,
    isFair: isAnyOffline,
    follow: bringNodesBack,
  },
  {
    on: /back first, and run|Bring the others back|take out at most/g,
    isFair: (world) => world.machines.some((each) => each.isVoter && !(each.started && world.votes(each))),
    follow(world) {
      for (const machine of world.machines) machine.started ||= machine.isVoter;
      return bringNodesBack(world);
    },
  },
];

/** Returns the flags to add. Throws if the command gave no advice, or had no reason to stop. */
export function followAdvice({ output }: Run, world: World): string[] {
  const machines = [...world.machines, ...world.made.values()];
  const given = ADVICE.flatMap((advice) =>
    [...output.matchAll(advice.on)].map((match) => {
      const machine = machines.find((each) => namesOf(each).includes(match[1]!))!;
      if (!advice.isFair(world, machine, match)) throw new Error(`a harmless edit was refused: "${match[0]}"`);
      return () => advice.follow(world, machine, match);
    }),
  );
  if (given.length === 0) throw new Error('a way forward: the message names none');
  return given.flatMap((follow) => follow());
}
