// A reviewed plan, applied a part at a time.
import type { SavedPlan } from '../../clients/engine/engine';
import { SiteformError } from '../../lib/errors';
import { changesOf } from '../review/changes';
import { surpriseIn } from './approved';
import type { PlanOptions } from './planner';
import { applyWithProgress } from './progress';
import type { Proposal } from './propose';

export async function applyOnly(
  proposal: Proposal,
  targets: readonly string[],
  alter?: PlanOptions['alter'],
): Promise<void> {
  if (targets.length === 0) return;
  await applyWithProgress(proposal.planner.session, await planPart(proposal, { targets, alter }));
}

/** A later plan must do nothing that the user has not been shown, and must leave restarts to the turns. */
export async function planPart({ planner, plan: shown }: Proposal, options: PlanOptions): Promise<SavedPlan> {
  const { things, site, command } = planner.session;
  const plan = await planner.plan(options);
  const interrupted = changesOf(things, plan.json).find(
    ({ address, interruption }) => interruption && planner.controlsOf(address),
  );
  const surprise = surpriseIn(plan.json, shown.json) ?? interrupted?.address;
  if (!surprise) return plan;
  throw new SiteformError(
    `${surprise} is no longer as in the plan that was shown: run \`siteform ${command} ${site.name}\` again`,
  );
}
