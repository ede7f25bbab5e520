import type { Plan } from '../../clients/engine/formats';
import { allOf } from '../../lib/wording';
import { type Change, changesOf } from './changes';
import type { Cost } from './cost';
import type { Objection } from './objection';
import { type Disruption, disruptionsBy, type Electorate, type Voters, votersIn } from './quorum';
import { objectionTo, type Permissions, quorumLoss } from './refusals';
import type { Things } from './things';

/** What a plan would do to a site, in the site's own terms. It is also what `--format json` prints. */
export interface Review {
  readonly site: string;
  readonly changes: readonly Change[];
  /** Why it must not be applied. */
  readonly refusals: readonly Objection[];
  readonly warnings: readonly string[];
  /** Only for a site on Hetzner whose prices could be read. */
  readonly cost?: Cost;
}

/** What the live systems add to a plan. A saved plan is reviewed without. */
export interface Findings {
  /** In place of the plan's own. */
  readonly changes?: readonly Change[];
  readonly refusals?: readonly Objection[];
  readonly warnings?: readonly string[];
  readonly protectedByHand?: readonly string[];
  readonly electorate?: Electorate;
  readonly cost?: Cost;
}

export function reviewPlan(things: Things, plan: Plan, options: Permissions & Findings = {}): Review {
  const {
    changes = changesOf(things, plan),
    electorate = electorateIn(plan, things),
    refusals = [],
    warnings = [],
  } = options;
  const disruptions = disruptionsBy(changes, things, electorate);
  const vanished = new Set(
    plan.resource_drift?.filter(({ change }) => change.actions.includes('delete')).map(({ address }) => address),
  );
  return {
    site: things.site.name,
    changes,
    refusals: [
      ...changes.flatMap((change) => objectionTo(change, { ...options, things, plan, changes }) ?? []),
      ...refusals,
      ...disruptions.flatMap((disruption) => quorumLoss(disruption, options) ?? []),
    ],
    warnings: [
      ...warnings,
      ...changes
        .filter(({ address, action }) => action === 'create' && vanished.has(address))
        .map(({ kind, name }) => `The ${kind} \`${name}\` was deleted outside siteform, and is made anew.`),
      ...disruptions.flatMap((disruption) => [...warningsOf(disruption, things, !options.changes)]),
    ],
    cost: options.cost,
  };
}

function electorateIn(plan: Plan, { site }: Things): Electorate {
  const { before, after } = plan.output_changes?.voters ?? {};
  return { before: votersIn(before, site), after: (after ?? {}) as Voters, down: [] };
}

function* warningsOf(
  { cluster, tolerated, restarted, gone, leaving }: Disruption,
  { site }: Things,
  isSaved: boolean,
): Iterable<string> {
  if (tolerated === 0 && restarted.length + gone.length > 0) {
    yield `The cluster \`${cluster}\` has no voter to spare, so its API will be down for a while.`;
  }
  // A step takes a k3s voter out of its cluster. For Talos, only `up` does.
  if (isSaved && leaving.length > 0 && site.talos?.clusters.some(({ name }) => name === cluster)) {
    yield `The etcd of \`${cluster}\` would go on counting ${allOf(leaving)}. Deploy with \`siteform up\`, or run \`talosctl reset\` there first.`;
  }
}
