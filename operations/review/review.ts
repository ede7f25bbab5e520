import type { Plan } from '../../clients/engine/formats';
import type { Site } from '../../config/model';
import { type Change, changesOf } from './changes';
import { type Objection, objectionsTo, type Permissions } from './refusals';

/** What a plan would do to a site, in the site's own terms. It is also what `--format json` prints. */
export interface Review {
  readonly site: string;
  readonly changes: readonly Change[];
  /** Why it must not be applied. */
  readonly refusals: readonly Objection[];
  readonly warnings: readonly string[];
}

export interface ReviewOptions extends Permissions {
  /** Changes that siteform makes beside the plan's. */
  readonly changes?: readonly Change[];
  readonly warnings?: readonly string[];
}

export function reviewPlan(site: Site, plan: Plan, options: ReviewOptions = {}): Review {
  const changes = [...changesOf(site, plan), ...(options.changes ?? [])];
  const { refusals, warnings } = objectionsTo(plan, changes, options);
  return { site: site.name, changes, refusals, warnings: [...(options.warnings ?? []), ...warnings] };
}
