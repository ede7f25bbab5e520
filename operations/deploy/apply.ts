import { SiteformError } from '../../lib/errors';
import type { Controls } from '../platforms/platform';
import { type Change, deletes } from '../review/changes';
import { isNamed } from '../review/objection';
import { installsCharts } from './charts';
import type { Clusters } from './clusters';
import { retire, seeOffLeavers, sweep } from './departures';
import { applyOnly, planPart } from './parts';
import type { PlanOptions } from './planner';
import { applyWithProgress } from './progress';
import type { Proposal } from './propose';
import { type Turn, turnsOf } from './turns';

export interface ApplyOptions {
  /** The machines whose power may be cut if they do not shut down. */
  readonly allowPowerCut?: readonly string[];
  /** How long a machine may take to shut down. */
  readonly timeoutS: number;
  readonly clusters: Clusters;
}

/** Carries out what was reviewed. However that ends, the state is told what has become of each thing. */
export async function applyProposal(proposal: Proposal, options?: ApplyOptions): Promise<void> {
  const { planner, draft, review } = proposal;
  const { session, surveys } = planner;
  for (const survey of surveys) await survey.recheck?.(review.changes);
  for (const survey of surveys) await survey.safeguard?.();
  if (draft) await session.engine.pushState(draft);
  try {
    const firsts = surveys.flatMap(({ first }) => first ?? []);
    for (const first of firsts) await applyOnly(proposal, first.targets).then(first.confirm);
    for (const survey of surveys) await survey.beforeApply?.();
    const isPrepared = options !== undefined && (await prepare(proposal, options));
    const hasBegun = [firsts.length > 0, isPrepared, await clearTheWay(proposal), await sweep(proposal)].includes(true);
    // Even a plan with no changes is applied: that records outputs, and writes the state under a new passphrase.
    const destroy = session.command === 'down';
    await applyWithProgress(session, draft || hasBegun ? await planPart(proposal, { destroy }) : proposal.plan);
    for (const survey of surveys) await survey.afterApply?.(review.changes);
    if (options) await retire(proposal, options.clusters);
  } catch (error) {
    // The first failure is the one to tell, and the next run mends what is left.
    await planner.mend(review.changes).catch(() => {});
    if (error instanceof SiteformError) error.message += options?.clusters.unfinishedRebuilds() ?? '';
    throw error;
  }
  await planner.mend(review.changes);
  for (const survey of surveys) for (const note of (await survey.finish?.(review.changes)) ?? []) console.log(note);
}

/** Does all that cannot be left to one apply. Returns whether there was any. */
async function prepare(proposal: Proposal, options: ApplyOptions): Promise<boolean> {
  const { planner, review, voters, waking } = proposal;
  const turns = turnsOf(review.changes, planner.session.things, voters, waking);
  const inTurn = new Set(turns.map(({ change }) => change));
  const edited = review.changes.filter((change) => !inTurn.has(change) && planner.controlsOf(change.address)?.edit);

  await uninstallDropped(proposal, options.clusters);
  await applyNeeds(proposal, [...inTurn, ...edited]);
  const ran = new Set<string>();
  for (const turn of turns) {
    await runSteps(turn, ran, proposal);
    await take(turn, proposal, options);
  }
  for (const change of edited) await edit(change, planner.controlsOf(change.address));
  if (edited.length > 0) await planner.mend(edited);
  await options.clusters.beforeLosing(review.changes.filter(deletes));
  const hasApplied = await seeOffLeavers(proposal, options);
  return hasApplied || turns.length + edited.length + proposal.dropped.length > 0;
}

/** If the deploy then fails and the edit is undone, the step must still be due, to install them again. */
async function uninstallDropped({ dropped, plan, planner }: Proposal, clusters: Clusters): Promise<void> {
  if (dropped.length === 0) return;
  const due = plan.json.resource_changes?.filter(
    ({ address, change }) => installsCharts(address) && change.actions.includes('delete'),
  );
  await planner.taint(due?.map(({ address, previous_address }) => previous_address ?? address) ?? []);
  for (const chart of dropped) await clusters.uninstall(chart);
}

/** Changes what the removal of a machine would disturb. Returns whether there was any. */
async function clearTheWay(proposal: Proposal): Promise<boolean> {
  const { changes } = proposal.review;
  const { session } = proposal.planner;
  const { things } = session;
  const targets = changes.map(({ address }) => address).filter((address) => things.at(address).kind.precedesRemovals);
  if (targets.length === 0 || !changes.some((change) => deletes(change) && things.isMachine(change.address)))
    return false;
  await applyWithProgress(session, await planPart(proposal, { targets, destroy: session.command === 'down' }));
  return true;
}

/** Makes the mappings, images and storages that existing machines are about to use, while those still run. */
async function applyNeeds(proposal: Proposal, changes: readonly Change[]): Promise<void> {
  const { planner, review } = proposal;
  const { stack, things } = planner.session;
  const machines = new Set(stack.addresses.filter((address) => things.isMachine(address)));
  const graph = stack.copy();
  graph.bypass(machines, machines);
  const needed = graph.needs(changes.map(({ address }) => address).filter((address) => machines.has(address)));
  const tooEarly = graph.dependents(review.changes.map(({ address }) => address).filter((each) => machines.has(each)));
  const targets = review.changes
    .map(({ address }) => address)
    .filter((each) => needed.has(each) && !tooEarly.has(each));
  await applyOnly(proposal, targets);
}

/** A node's configuration waits for the upgrade step, whose own reboots must not fall into the node's turn. */
async function runSteps({ change }: Turn, ran: Set<string>, proposal: Proposal): Promise<void> {
  const { planner, review } = proposal;
  if (planner.controlsOf(change.address)) return;
  const needed = planner.session.stack.needs([change.address]);
  const targets = review.changes
    .filter(({ address, action }) => action === 'run' && needed.has(address) && !ran.has(address))
    .map(({ address }) => address);
  await applyOnly(proposal, targets);
  for (const address of targets) ran.add(address);
}

async function take(turn: Turn, proposal: Proposal, options: ApplyOptions): Promise<void> {
  const { planner, plan } = proposal;
  const { address, name, kind, interruption } = turn.change;
  // Absent where it is the apply itself that restarts the machine.
  const controls = planner.controlsOf(address);
  const rejoin = await options.clusters.leave(turn);

  if (controls && interruption) {
    console.log(`  shutting down ${kind} ${name}`);
    if (!(await controls.shutDown(options.timeoutS, isNamed(name, options.allowPowerCut)))) {
      await rejoin({ wasRestarted: false });
      throw new SiteformError(
        `\`${name}\` has not shut down within ${options.timeoutS} s, so it was not changed.\n` +
          `Shut it down yourself, or run \`siteform up ${planner.session.site.name}\` with --allow-power-cut ${name}.`,
      );
    }
  }
  try {
    await edit(turn.change, controls);
    if (controls?.edit) await planner.mend([turn.change]);
    if (plan.json.resource_changes?.some((each) => each.address === address && each.change.actions[0] !== 'no-op')) {
      const alter: PlanOptions['alter'] = (stack) => stack.ignore(address, controls?.powerAttributes ?? []);
      await applyOnly(proposal, [address], alter);
    }
  } catch (error) {
    // A change that has failed must not cost the service too.
    if (interruption !== 'stop') await controls?.start().catch(() => {});
    throw error;
  }
  if (interruption === 'stop') return;
  if (controls) console.log(`  starting ${kind} ${name}`);
  await controls?.start();
  await rejoin({ wasRestarted: true });
}

async function edit({ kind, name }: Change, controls: Controls | undefined): Promise<void> {
  if (!controls?.edit) return;
  console.log(`  editing ${kind} ${name}`);
  await controls.edit();
}
