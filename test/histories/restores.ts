// Backups, and `restore` of a guest that is ruined or gone.
import type { Guest } from '../stand-ins/proxmox';
import { checkedRun, up } from './deploys';
import { run } from './run';
import { bootSlotOf, type Machine, NODES } from './site';
import type { Move, Moves, World } from './world';

const bootDiskOf = ({ pve }: World, guest: Guest) => pve.disks(guest.vmid)[bootSlotOf(guest)]!;

async function backUpAndRestore(world: World, machine: Machine, harm: 'ruin' | 'delete', fails: boolean) {
  const { pve } = world;
  await up(world);
  const guest = world.guestOf(machine);
  if (world.mishap || world.isStateStale || guest?.vmid !== machine.vmid || guest.config.lock) return;
  const { name, vmid } = machine;
  const good = (bootDiskOf(world, guest).data = `good ${world.nextNumber()}`);
  if ((await checkedRun(world, ['backup', 'lab', name])).exitCode !== 0) throw new Error('the backup has failed');

  const ruined = (bootDiskOf(world, guest).data = `ruined ${world.nextNumber()}`);
  if (harm === 'delete') pve.delete(vmid);
  const args = ['restore', 'lab', name, '--yes', '--allow-destroy', name, '--allow-power-cut', name];
  if (fails) pve.failTask(guest.type === 'qemu' ? 'qmrestore' : 'vzrestore', { times: 1 });
  for (const exitCode of fails ? [1, 0] : [0]) {
    const result = (world.lastRun = await run(world, args));
    if (result.exitCode !== exitCode) throw new Error(`a way forward: \`restore\` ended with ${result.exitCode}`);
    const touched = [...result.before.volumes].find(
      ([volume, was]) => was.vmid !== vmid && !result.after.volumes.has(volume),
    );
    if (touched) throw new Error(`data: ${touched[1].volid} is gone, and was another guest's`);
  }

  const saved = pve.archives.map(({ backup }) => backup.volumes[bootSlotOf(guest)]?.data);
  if (harm === 'ruin' && !saved.includes(ruined)) throw new Error('data: what the restore overwrote is in no backup');
  if (bootDiskOf(world, pve.guest(vmid)).data !== good) throw new Error('data: the restore did not bring it back');
  const plan = await checkedRun(world, ['plan', 'lab', '--detailed-exitcode']);
  if (plan.exitCode !== 0) throw new Error('a way forward: the plan after a restore is not empty');
}

const restores: Moves = (world) =>
  (NODES.every((node) => world.isOnline(node)) ? world.machines : [])
    .filter(({ isVoter }) => !isVoter)
    .flatMap((machine) =>
      (['ruin', 'delete'] as const).flatMap((harm) =>
        [false, true].map((fails): Move => [
          `up, back up ${machine.name}, ${harm} it, and restore it${fails ? ' at the second attempt' : ''}`,
          () => backUpAndRestore(world, machine, harm, fails),
        ]),
      ),
    );

/** Each with its weight. */
export const RESTORES = new Map<Moves, number>([[restores, 3]]);
