// Edits to the state that make it tell the truth again. None of them touches the cluster.
import { CONTAINER, type Plan, type ResourceChange, type Values } from '../../clients/engine/formats';
import type { State } from '../../clients/engine/state';
import type { Sighting } from './survey';

export interface Repair {
  readonly address: string;
  /** What was found, and what `up` does about it. */
  readonly message: string;
  /** The name of a guest that was never finished, and so may be replaced unasked. */
  readonly unfinished?: string;
  apply(state: State): void;
}

/** Only a clone is made without its tags. One that never got them has never run either. */
function isUnfinished({ mark, live, declared }: Sighting): boolean {
  return mark === 'note' && live.status === 'stopped' && declared?.kind === 'vm' && declared.boot.kind === 'template';
}

/**
 * `leftovers` are the other resources that the plan would create although they exist, by address, each with the values
 * that find it. The repairs apply to the state that `sightings` came from.
 */
export function findRepairs(
  sightings: readonly Sighting[],
  leftovers: ReadonlyMap<string, Values>,
  plan: Plan,
): Repair[] {
  const guests = new Map(sightings.map((sighting) => [sighting.address, sighting]));
  const takenBack = (plan.resource_changes ?? []).flatMap((creation): Repair | [] => {
    const { address } = creation;
    const [guest, known] = [guests.get(address), leftovers.get(address)];
    if (guest?.isOrphan) return takeBackGuest(guest, creation, plan);
    const message = `${address} exists, but the state has lost it. It is taken back.`;
    return known ? { address, message, apply: (state) => record(state, creation, plan, known) } : [];
  });
  return [...sightings.flatMap((sighting) => correctRecord(sighting) ?? []), ...takenBack];
}

function correctRecord(sighting: Sighting): Repair | undefined {
  const { name, address, recorded, live, mark } = sighting;
  if (!recorded) return undefined;
  if (recorded.status === 'tainted' && isUnfinished(sighting)) {
    return {
      address,
      unfinished: name,
      message: `The creation of \`${name}\` never finished. It is made anew.`,
      apply: () => {},
    };
  }
  // Terraform would replace a guest whose creation failed late, though someone may since have started it and used it.
  const isTainted = recorded.status === 'tainted' && mark !== 'none';
  const hasMoved = address.startsWith(CONTAINER) && live.type === 'lxc' && recorded.attributes.node_name !== live.node;
  if (!isTainted && !hasMoved) return undefined;
  return {
    address,
    message: hasMoved
      ? `\`${name}\` has moved to \`${live.node}\`. It is followed there.`
      : `The creation of \`${name}\` failed late. It is kept and completed.`,
    apply() {
      if (isTainted) delete recorded.status;
      recorded.attributes.node_name = live.node;
    },
  };
}

function takeBackGuest(sighting: Sighting, creation: ResourceChange, plan: Plan): Repair {
  const { name, address, live } = sighting;
  const unfinished = isUnfinished(sighting);
  return {
    address,
    unfinished: unfinished ? name : undefined,
    message: unfinished
      ? `The creation of \`${name}\` never finished. It is made anew.`
      : `\`${name}\` carries this site's mark, but the state has lost it. It is taken back.`,
    apply: (state) => record(state, creation, plan, { id: String(live.vmid), node_name: live.node }, unfinished),
  };
}

/**
 * Records a resource as it was planned, for the next refresh to correct. An import would lose what the API does not
 * tell, and then restart the guest or give it a new TPM.
 */
function record(
  state: State,
  { address, type, name, provider_name, change }: ResourceChange,
  plan: Plan,
  known: Values,
  isTainted = false,
): void {
  const { schema_version = 0 } =
    plan.planned_values.root_module?.resources?.find((each) => each.address === address) ?? {};
  const instance = {
    status: isTainted ? ('tainted' as const) : undefined,
    schema_version,
    attributes: { ...change.after, ...known },
  };
  const resource = state.resources.find((each) => each.mode === 'managed' && each.type === type && each.name === name);
  if (resource) resource.instances.splice(0, Infinity, instance);
  else
    state.resources.push({
      mode: 'managed',
      type,
      name,
      provider: `provider["${provider_name}"]`,
      instances: [instance],
    });
}
