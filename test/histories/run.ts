// Runs one command, and records what the stand-in saw of it.
import type { Guest, LoggedRequest, Proxmox, Volume } from '../stand-ins/proxmox';
import { volumesOf } from '../stand-ins/proxmox/guest';
import { TEMPLATE_VMID } from './ground';
import { type Machine, namesOf } from './site';
import type { World } from './world';

const WRITE = /^(?!GET |.*\/agent\/ping$)/;

export interface Snapshot {
  /** A copy of each. */
  readonly guests: ReadonlyMap<Guest, Guest>;
  /** Without the cloud-init drives, which hold no data. */
  readonly volumes: ReadonlyMap<Volume, Placed>;
}

export interface Placed extends Volume {
  readonly places: readonly { readonly guest: Guest; readonly slot: string }[];
}

export interface Run {
  readonly args: readonly string[];
  /** Absent if it was killed. */
  readonly exitCode?: number;
  readonly output: string;
  readonly metMishap: boolean;
  readonly before: Snapshot;
  readonly after: Snapshot;
  readonly writes: readonly LoggedRequest[];
  /** Each guest that went down, with the number of voters that were left. */
  readonly stops: readonly { readonly guest: Guest; readonly votersLeft: number }[];
  readonly powerCuts: readonly number[];
}

export async function run(world: World, args: readonly string[]): Promise<Run> {
  const { pve, lab, mishap } = world;
  const before = snapshotOf(pve);
  const stops: Run['stops'][number][] = [];
  const noteNewGuests = () => {
    for (const guest of pve.guests.values()) {
      const machine = args[1] === 'lab' && world.machines.find(({ vmid }) => vmid === guest.vmid);
      if (machine && !before.guests.has(guest)) world.made.set(guest, machine);
    }
  };
  const onStop = (guest: Guest) => {
    noteNewGuests();
    stops.push({ guest, votersLeft: world.machines.filter((each) => each.isVoter && world.votes(each)).length });
  };
  pve.on('stop', onStop);
  pve.requests.length = pve.powerCuts.length = 0;

  const when = { skip: mishap?.after };
  const fault = mishap && (mishap.is === 'kill' ? pve.hang(WRITE, when) : pve.fail(WRITE, { ...when, status: 403 }));
  const running = lab.project.siteform(args, { reject: false });
  if (mishap?.is === 'kill') void fault?.reached.then(() => process.kill(-running.pid!, 'SIGKILL'));
  const { exitCode, all = '' } = await running;
  // Proxmox goes on with a request whose sender has died.
  fault?.clear();
  await new Promise(setImmediate);
  if (fault?.hits) world.mishap = undefined;

  pve.off('stop', onStop);
  noteNewGuests();
  world.counts.commands++;
  world.log.push(`      siteform ${args.join(' ')}: ${exitCode ?? 'killed'}`);
  const seen = { writes: pve.writes(), stops, powerCuts: [...pve.powerCuts], before, after: snapshotOf(pve) };
  return { args, exitCode, output: all, metMishap: Boolean(fault?.hits), ...seen };
}

function snapshotOf(pve: Proxmox): Snapshot {
  const guests = [...pve.guests.values()].filter(({ vmid }) => vmid !== TEMPLATE_VMID);
  const uses = guests.flatMap((guest) => volumesOf(pve, guest).map((use) => ({ ...use, guest })));
  const volumes = pve.storages.volumes.filter(
    ({ vmid, volid }) => vmid && vmid !== TEMPLATE_VMID && !volid.includes('cloudinit'),
  );
  return {
    guests: new Map(guests.map((guest) => [guest, structuredClone(guest)])),
    volumes: new Map(volumes.map((each) => [each, { ...each, places: uses.filter(({ volume }) => volume === each) }])),
  };
}

/** Whether the command was given a flag with this machine's name. */
export function hasFlag({ args }: Run, flag: string, machine: Machine) {
  return args.some((arg, index) => args[index - 1] === flag && namesOf(machine).includes(arg));
}

/** What the review said of a machine: the line of each change, with its details. */
export function reviewOf({ output }: Run, machine: Machine | undefined) {
  const changes = output.matchAll(/^ {2}\S \w+ (?:VM|container) (\S+).*(\n {6}.*)*/gm);
  return [...changes].flatMap(([text, name]) => (machine && namesOf(machine).includes(name!) ? text : [])).join('\n');
}
