// The order in which nodes leave their clusters.
import type { Departure } from '../platforms/platform';
import { deletes } from '../review/changes';
import { installsCharts } from './charts';
import type { Clusters } from './clusters';
import { applyOnly, planPart } from './parts';
import { applyWithProgress } from './progress';
import type { Proposal } from './propose';

/** Before the apply that destroys their machines. Returns whether it has applied a part of the plan. */
export async function seeOffLeavers(
  proposal: Proposal,
  { clusters, timeoutS }: { clusters: Clusters; timeoutS: number },
): Promise<boolean> {
  const { surveys } = proposal.planner;
  const departures = surveys.flatMap((survey) => survey.departures?.() ?? []);
  // Beside a dead member, a new one would only raise the number of votes that etcd needs.
  for (const dead of departures.filter(({ isDead }) => isDead)) await clusters.seeOff(dead);

  const joining = new Set(departures.flatMap(({ successors }) => successors ?? []));
  for (const { targets, joined } of joining) {
    await applyOnly(proposal, targets);
    await joined(timeoutS);
  }
  const living = departures.filter(({ isDead }) => !isDead).sort((a, b) => Number(a.isVoter) - Number(b.isVoter));
  for (const departure of living) await clusters.seeOff(departure);
  return (await emptyPools(proposal, clusters)) || joining.size > 0;
}

/** The subnet of a pool that has left cannot go before its servers, which the autoscaler would make again until it is told. */
async function emptyPools(proposal: Proposal, clusters: Clusters): Promise<boolean> {
  if ((await retireesOf(proposal, 'left')).length === 0) return false;
  await applyOnly(proposal, proposal.review.changes.map(({ address }) => address).filter(installsCharts));
  for (const departure of await retireesOf(proposal, 'left')) await clusters.seeOff(departure);
  return true;
}

/** After the apply, by which the autoscaler has learnt to make their successors. */
export async function retire(proposal: Proposal, clusters: Clusters): Promise<void> {
  const retirees = await retireesOf(proposal, 'outdated');
  const podsAreBack = retirees.length > 1 ? await clusters.watchPods() : undefined;
  for (const [index, departure] of retirees.entries()) {
    if (index > 0) await podsAreBack?.();
    await clusters.seeOff(departure);
  }
}

async function retireesOf({ planner }: Proposal, which: 'left' | 'outdated'): Promise<Departure[]> {
  return (await Promise.all(planner.surveys.map((survey) => survey.retirees?.(which) ?? []))).flat();
}

/** For `down`: first the machines, so that no cluster makes more, and then what the clusters have made. Returns whether there was a need. */
export async function sweep(proposal: Proposal): Promise<boolean> {
  const { session, surveys } = proposal.planner;
  const sweeps = surveys.flatMap((survey) => survey.sweep ?? []);
  if (sweeps.length === 0) return false;
  const targets = proposal.review.changes
    .filter(deletes)
    .map(({ address }) => address)
    .filter((address) => session.things.isMachine(address));
  if (targets.length > 0) await applyWithProgress(session, await planPart(proposal, { targets, destroy: true }));
  for (const each of sweeps) await each();
  return true;
}
