import { isDeepStrictEqual } from 'node:util';
import type { SavedPlan } from '../../clients/engine/engine';
import type { Plan } from '../../clients/engine/formats';
import type { ClusterNodes } from '../../clients/kubernetes';
import { kubernetesClusters } from '../../config/kubernetes/clusters';
import type { Machine } from '../../config/machines/model';
import { inCreationOrder } from '../../config/proxmox/model/order';
import { SiteformError } from '../../lib/errors';
import { lookUp } from '../../lib/records';
import { differencesOf, UNKNOWN } from '../review/differences';
import { disruptionsBy } from '../review/quorum';
import type { Proposal } from './prepare';
import { applyWithProgress } from './progress';
import type { Session } from './session';

/**
 * Applies a proposal. Voters that it would restart together go first, each in a plan of its own, with a wait for the
 * cluster's health between them. `nodesOf` gives the means to ask for that health, if there are any.
 */
export async function applyInTurn(
  session: Session,
  { plan: shown, review, vouched }: Proposal,
  nodesOf: (cluster: string) => Promise<ClusterNodes | undefined>,
): Promise<void> {
  const { site } = session;
  const disruptions = disruptionsBy(shown.json, review.changes).filter(
    ({ restarted, gone }) => restarted.length + gone.length > 1,
  );
  const turns = disruptions.flatMap(({ cluster, restarted }) =>
    restarted.map(({ name, address }) => ({ cluster, address, machine: lookUp(site.machines, name) })),
  );
  if (turns.length === 0) return applyWithProgress(session, shown);

  const part = async (...flags: string[]): Promise<SavedPlan> =>
    requirePartOf(shown.json, await session.plan(vouched, ...flags));
  // A plan with a target must take in every rename, so those are recorded first.
  if (shown.json.resource_changes?.some(({ previous_address }) => previous_address))
    await session.engine.apply(await part('-refresh-only'));

  // A target brings along the guests that it waits for, so those go first.
  const order: readonly Machine[] = inCreationOrder(site);
  turns.sort((a, b) => order.indexOf(a.machine) - order.indexOf(b.machine));
  const added = new Set(review.changes.filter(({ action }) => action === 'create').map(({ name }) => name));
  for (const { cluster, address, machine } of turns) {
    const members = kubernetesClusters(site).find(({ name }) => name === cluster)?.voters ?? [];
    const voters = members.map((voter) => voter.machine).filter(({ name }) => !added.has(name));
    const nodes = await nodesOf(cluster);
    const boots = await nodes?.ready(voters);
    await applyWithProgress(session, await part(`-target=${address}`));
    if (!nodes || !boots) continue;
    console.log(`  waiting for ${machine.name} to be ready again`);
    await nodes.readyAgain(voters, machine, boots);
  }
  await applyWithProgress(session, await part());
}

/** Each later plan must do nothing that the user has not been shown. */
function requirePartOf(shown: Plan, plan: SavedPlan): SavedPlan {
  const approved = new Map(shown.resource_changes?.map((resource) => [resource.address, resource]));
  for (const resource of plan.json.resource_changes ?? []) {
    if (resource.mode === 'data' || resource.change.actions.includes('no-op')) continue;
    const original = approved.get(resource.address);
    const known = original ? differencesOf(original, true) : [];
    const isApproved = ({ path, after }: (typeof known)[number]): boolean =>
      known.some((other) =>
        other.after === UNKNOWN
          ? `${path}.`.startsWith(`${other.path}.`)
          : other.path === path && other.after === after,
      );
    if (
      isDeepStrictEqual(original?.change.actions, resource.change.actions) &&
      differencesOf(resource).every(isApproved)
    )
      continue;
    throw new SiteformError(
      `${resource.address} is no longer as in the plan that was shown: run \`siteform up\` again`,
    );
  }
  return plan;
}
