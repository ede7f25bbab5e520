// `up` and `down`, each followed through until it succeeds or meets its mishap.
import { cpSync, rmSync } from 'node:fs';
import { followAdvice } from './advice';
import { departuresOfGround } from './ground';
import { breachesIn, departuresFromSite, leftBehind } from './guarantees';
import { run, type Run } from './run';
import type { Move, Moves, World } from './world';

const MOST_ATTEMPTS = 8;

const argsOf = (command: 'up' | 'down', site: string) =>
  command === 'up' ? ['up', site, '--yes'] : ['down', site, '--confirm', site];

function refuse(breaches: Iterable<string>) {
  const all = [...breaches];
  if (all.length > 0) throw new Error(all.join('\n'));
}

export async function checkedRun(world: World, args: readonly string[]): Promise<Run> {
  const result = await run(world, args);
  world.lastRun = result;
  refuse(breachesIn(result, world));
  return result;
}

/** Returns whether it has succeeded. */
async function followThrough(world: World, command: 'up' | 'down') {
  let args = argsOf(command, 'lab');
  world.counts.deploys++;
  if (world.state) world.oldStates.push(world.state);
  for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
    world.writeSite();
    const result = await checkedRun(world, [...args]);
    if (result.exitCode === 0) {
      if (!args.includes('--only')) return true;
      args = argsOf(command, 'lab');
      continue;
    }
    if (result.exitCode === undefined) {
      // The engine had not yet written down all that it had done.
      world.isStateStale = true;
      for (const guest of world.ownGuests) if (!result.before.guests.has(guest)) world.forgotten.add(guest);
      return false;
    }
    if (result.metMishap && result.output.includes(`run \`siteform ${command} lab\` again`)) return false;
    args.push(...followAdvice(result, world));
  }
  throw new Error('a way forward: the advice leads nowhere');
}

export async function up(world: World) {
  if (!(await followThrough(world, 'up'))) return;
  refuse([...departuresFromSite(world), ...departuresOfGround(world, true)]);
  const plan = await checkedRun(world, ['plan', 'lab', '--detailed-exitcode']);
  if (plan.exitCode !== 0 || plan.writes.length > 0) throw new Error('a way forward: the next plan is not empty');
  if ([...world.pve.nodes.values()].some(({ online }) => !online)) return;
  world.isStateStale = false;
  world.robbed.clear();
  for (const machine of world.machines) world.forgotten.delete(world.guestOf(machine)!);
}

async function down(world: World) {
  if (await followThrough(world, 'down'))
    refuse([...leftBehind(world, () => true), ...departuresOfGround(world, false)]);
}

/** The copy has the state, and may even say that it has the same tag. It must touch nothing. */
async function deployCopy(world: World, command: 'up' | 'down', keepsTag: boolean) {
  const { project } = world.lab;
  world.counts.deploys++;
  world.writeSite();
  cpSync(project.path('sites/lab'), project.path('sites/copy'), { recursive: true });
  if (keepsTag) project.edit('sites/copy/proxmox.yaml', 'cluster:\n', 'cluster:\n  owner_tag: siteform-lab\n');
  const { exitCode, output } = await checkedRun(world, argsOf(command, 'copy'));
  if (exitCode !== 1 || !output.includes('--claim-state')) throw new Error('ownership: the copy was not refused');
  rmSync(project.path('sites/copy'), { recursive: true });
}

const copies: Moves = (world) =>
  (world.state?.includes('siteform-lab') ? (['up', 'down'] as const) : []).flatMap((command) =>
    [false, true].map((keepsTag): Move => [
      `${command}, in a copy of the folder${keepsTag ? ' with the same tag' : ''}`,
      () => deployCopy(world, command, keepsTag),
    ]),
  );

/** Each with its weight. */
export const DEPLOYS = new Map<Moves, number>([
  [(world) => [['up', () => up(world)]], 16],
  [(world) => [['down', () => down(world)]], 1],
  [copies, 2],
]);
