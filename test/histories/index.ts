/**
 * Random histories of one site on the Proxmox stand-in.
 *
 *   site.ts, ground.ts, world.ts        the model
 *   edits.ts, by-hand.ts, faults.ts     the steps that cost nothing
 *   deploys.ts, run.ts, advice.ts       those that run siteform, as a user who reads its messages would
 *   restores.ts                         the same for backups
 *   guarantees.ts                       what must hold, judged without any of siteform's code
 */
import fc from 'fast-check';
import { BY_HAND } from './by-hand';
import { DEPLOYS, up } from './deploys';
import { EDITS } from './edits';
import { FAULTS } from './faults';
import { sectionsOf } from './ground';
import { RESTORES } from './restores';
import { filesOf, SITES } from './site';
import { type Move, type Moves, World } from './world';

/** Which moves there are depends on the history so far, so a step holds only their sort and a number to choose by. */
class Step implements fc.AsyncCommand<World, undefined> {
  constructor(
    private readonly moves: Moves,
    private readonly choice: number,
  ) {}

  check(world: Readonly<World>) {
    return this.moves(world as World).length > 0;
  }

  run(world: World) {
    const moves = this.moves(world);
    return take(world, moves[this.choice % moves.length]!);
  }
}

async function take(world: World, [description, make]: Move) {
  world.log.push(`${String(++world.counts.steps).padStart(4)}. ${description}`);
  await make();
}

function historiesOf(length: number) {
  const steps = [...EDITS, ...BY_HAND, ...FAULTS, ...DEPLOYS, ...RESTORES].map(([moves, weight]) => ({
    arbitrary: fc.nat().map((choice) => new Step(moves, choice)),
    weight,
  }));
  return fc
    .commands([fc.oneof(...steps)], { maxCommands: length, size: 'max' })
    .filter((history) => [...history].length === length);
}

/** It begins with an `up`, and ends with one that nothing stands in the way of. */
async function play(seed: number, steps: Iterable<fc.AsyncCommand<World, undefined>>) {
  const world = await World.create(SITES[seed % 4 === 0 ? 'three voters' : 'two VMs and a container']());
  try {
    await take(world, ['up', () => up(world)]);
    await fc.asyncModelRun(() => ({ model: world, real: undefined }), steps);
    world.mishap = undefined;
    for (const node of world.pve.nodes.values()) node.online = true;
    await take(world, ['up, with every node online', () => up(world)]);
  } catch (error) {
    throw new Error(reportOf(seed, world, error as Error), { cause: error });
  } finally {
    const { steps, deploys, commands } = world.counts;
    process.stderr.write(`History ${seed}: ${steps} steps, ${deploys} of them up or down, ${commands} commands.\n`);
    await world.lab.close();
  }
}

function reportOf(seed: number, { counts, log, lastRun, machines, ground }: World, { message }: Error) {
  const writes = lastRun?.writes.map(({ line, params, status }) => `${line} ${JSON.stringify(params)}: ${status}`);
  return [
    `History ${seed} failed at step ${counts.steps}: ${message}`,
    log.join('\n'),
    `The last command printed:\n${lastRun?.output}`,
    `It sent:\n${writes?.join('\n')}`,
    `The site is:\n${filesOf(machines, sectionsOf(ground))['proxmox.yaml']}`,
  ].join('\n\n');
}

/** A test for each seed. The environment overrides the arguments. */
export function testHistories(defaults: { seed: number; count: number; steps: number }) {
  const { HISTORY_SEED = defaults.seed, HISTORY_COUNT = defaults.count, HISTORY_STEPS = defaults.steps } = process.env;
  const seeds = Array.from({ length: Number(HISTORY_COUNT) }, (_, index) => Number(HISTORY_SEED) + index);
  const shrinks = Boolean(process.env.HISTORY_SHRINK);
  test.concurrent.each(seeds)(
    'history %i keeps the guarantees',
    (seed) =>
      fc.assert(
        fc.asyncProperty(historiesOf(Number(HISTORY_STEPS)), (steps) => play(seed, steps)),
        { seed, numRuns: 1, unbiased: true, endOnFailure: !shrinks },
      ),
    3_600_000,
  );
}
