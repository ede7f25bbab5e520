import { isDeepStrictEqual } from 'node:util';
import type { Plan, ResourceChange } from '../../clients/engine/formats';
import { LEDGER } from '../../config/state/ledger';
import { type Difference, differencesOf, UNKNOWN } from '../review/differences';

/** The address of something that a later plan would do, although the plan that was shown did not. */
export function surpriseIn(later: Plan, shown: Plan): string | undefined {
  const approved = new Map(shown.resource_changes?.map((resource) => [resource.address, resource]));
  return later.resource_changes?.find(
    (resource) =>
      resource.mode === 'managed' &&
      resource.address !== LEDGER.address &&
      !resource.change.actions.includes('no-op') &&
      !isPartOf(resource, approved.get(resource.address)),
  )?.address;
}

function isPartOf(resource: ResourceChange, original: ResourceChange | undefined): boolean {
  if (!original || !isDeepStrictEqual(original.change.actions, resource.change.actions)) return false;
  if (!resource.change.after) return true;
  const known = differencesOf(original, true);
  const isApproved = ({ path, after }: Difference): boolean =>
    known.some((other) =>
      other.after === UNKNOWN ? `${path}.`.startsWith(`${other.path}.`) : other.path === path && other.after === after,
    );
  return differencesOf(resource).every(isApproved);
}
