// The guarantees, judged by what the stand-in saw and by what the user was shown. Each yields its breaches.
import { isDeepStrictEqual } from 'node:util';
import { GiB, type Guest, parseProperties } from '../stand-ins/proxmox';
import { hasFlag, reviewOf, type Run } from './run';
import { slotsOf } from './site';
import type { World } from './world';

export function breachesIn(run: Run, world: World): string[] {
  return [ownership, volumes, nics, power, quorum].flatMap((guarantee) =>
    [...guarantee(run, world)].map((breach) => `${guarantee.name}: ${breach}`),
  );
}

/** To a copy of the site, every guest is a stranger. */
function machineOf(guest: Guest, { args }: Run, { made }: World) {
  return args[1] === 'lab' ? made.get(guest) : undefined;
}

function* ownership(run: Run, world: World) {
  for (const [guest, was] of run.before.guests) {
    if (machineOf(guest, run, world)) continue;
    if (!isDeepStrictEqual(run.after.guests.get(guest), was)) yield `the stranger ${guest.vmid} was changed`;
    const address = new RegExp(`/(qemu|lxc)/${guest.vmid}(/(?!clone)|$)`);
    for (const { line } of run.writes) if (address.test(line)) yield `a stranger was sent ${line}`;
  }
}

function* volumes(run: Run, world: World) {
  for (const { volid, places } of run.after.volumes.values()) if (places.length > 1) yield `${volid} is attached twice`;
  for (const [volume, { volid, size, vmid, places }] of run.before.volumes) {
    const [[was], now] = [places, run.after.volumes.get(volume)];
    if (now && now.size < size) yield `${volid} has shrunk`;
    const [is] = now?.places ?? [];
    const slots = [was, is].map((place) => place?.slot.replace(/^unused\d+/, 'unused'));
    if (now && is?.guest === was?.guest && slots[0] === slots[1]) continue;

    const fate = `${volid} in ${was?.slot} was ${now ? 'detached' : 'deleted'}`;
    const machine = was && machineOf(was.guest, run, world);
    if (!was || !machine || (!now && vmid !== was.guest.vmid)) {
      yield `${fate}, and is not the site's`;
      continue;
    }
    const review = reviewOf(run, machine);
    const goesWithGuest = !run.after.guests.has(was.guest);
    const naming = goesWithGuest ? `(destroy|replace) .*${volid}\\b` : `loses .*\\b${was.slot}\\b`;
    if (!new RegExp(naming).test(review)) yield `${fate}, and the review did not name it`;
    if (run.args[0] !== 'down' && !hasFlag(run, '--allow-destroy', machine)) yield `${fate} without leave`;
    const isSaved = world.pve.archives.some(({ backup }) =>
      Object.values(backup.volumes).some(({ serial }) => serial === volume.serial),
    );
    const isPromised =
      /is backed up to \w+ first/.test(review) && !was.slot.startsWith('unused') && !/first, without/.test(review);
    if (isPromised && !isSaved) yield `${fate}, and is in no backup`;
    if (!goesWithGuest && !machine.claimed.has(was.slot)) yield `${fate}, and the site never declared it`;
  }
}

/** A NIC keeps its MAC address while it is declared, and all its settings if it never was. */
function* nics(run: Run, world: World) {
  const macIn = (nic = '') => /(\w\w:){5}\w\w/.exec(nic)?.[0];
  for (const [guest, was] of run.before.guests) {
    const [machine, now] = [machineOf(guest, run, world), run.after.guests.get(guest)];
    if (!machine || !now) continue;
    for (const [slot, nic] of Object.entries(was.config).filter(([key]) => /^net\d/.test(key))) {
      if (!machine.claimed.has(slot) && now.config[slot] !== nic) yield `${slot} of ${guest.vmid} was not left alone`;
      // A clone that was cut short still has the NIC of its template.
      const isKept = slotsOf(machine).includes(slot) && was.boots > 0;
      if (isKept && macIn(now.config[slot]) !== macIn(nic)) yield `${slot} of ${guest.vmid} has another MAC address`;
    }
  }
}

function* power(run: Run, world: World) {
  for (const [guest, was] of run.before.guests) {
    const machine = machineOf(guest, run, world);
    const review = reviewOf(run, machine);
    if (!machine || /^ {2}\S (destroy|replace) /m.test(review)) continue;
    const times = was.status === 'running' ? run.stops.filter((stop) => stop.guest === guest).length : 0;
    const isNamed = guest === world.guestOf(machine) && /[( ](restarts|stops)[;,)]/.test(review);
    if (times > Number(isNamed)) yield `${guest.vmid} went down ${isNamed ? `${times} times` : 'unannounced'}`;
    if (isNamed && times === 0 && run.exitCode === 0) yield `${guest.vmid} was not interrupted as announced`;
    if (run.powerCuts.includes(guest.vmid) && !hasFlag(run, '--allow-power-cut', machine))
      yield `the power of ${guest.vmid} was cut`;
  }
}

function* quorum({ args, stops }: Run, { made }: World) {
  for (const { guest, votersLeft } of args[0] === 'up' ? stops : []) {
    if (made.get(guest)?.isVoter && votersLeft < 2) yield `${guest.vmid} went down, and left ${votersLeft} voting`;
  }
}

/** How the cluster differs from the site, after an `up` that has succeeded. */
export function* departuresFromSite(world: World) {
  for (const machine of world.machines) {
    const guest = world.guestOf(machine);
    if (!world.isOnline((guest ?? world.pve.guests.get(machine.vmid) ?? machine).node)) continue;
    if (guest?.vmid !== machine.vmid) {
      if (world.isOnline(machine.node)) yield `${machine.name} has no guest`;
      continue;
    }
    const [{ config }, disks] = [guest, world.pve.disks(guest.vmid)];
    const pairs = {
      name: [config.name ?? config.hostname, machine.name],
      memory: [Number(config.memory), machine.memoryMb],
      power: [guest.status, machine.started ? 'running' : 'stopped'],
      ...((guest.type === 'qemu' || !world.hasLostGround) &&
        world.isOnline(machine.node) && { node: [guest.node, machine.node] }),
      volumes: [
        Object.fromEntries(Object.keys(machine.volumes).map((slot) => [slot, (disks[slot]?.size ?? 0) / GiB])),
        machine.volumes,
      ],
      VLANs: [machine.vlans.map((_, at) => Number(parseProperties(config[`net${at + 1}`]).tag)), machine.vlans],
    };
    for (const [what, [has, wanted]] of Object.entries(pairs)) {
      const [a, b] = [has, wanted].map((value) => JSON.stringify(value));
      if (a !== b) yield `${machine.name} has the ${what} ${a}, and not ${b}`;
    }
  }
  yield* leftBehind(world, (guest) => world.machines.every((each) => world.guestOf(each) !== guest));
}

/** The guests that should have been destroyed. A state that has forgotten one cannot say so. */
export function* leftBehind(world: World, isDue: (guest: Guest) => boolean) {
  for (const guest of world.ownGuests.filter(isDue)) {
    if (world.isOnline(guest.node) && !world.forgotten.has(guest)) yield `${guest.vmid} is left behind`;
  }
}
