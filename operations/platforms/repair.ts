import type { Plan, ResourceChange, Values } from '../../clients/engine/formats';
import { forget, type State } from '../../clients/engine/state';

/** An edit that makes the state tell the truth again. It touches nothing live. */
export interface Repair {
  /** What was found, and what is done about it. Absent if it is of no interest to the user. */
  readonly message?: string;
  apply(state: State): void;
}

export function forgetting(address: string, message?: string): Repair {
  return { message, apply: (state) => forget(state, address) };
}

/**
 * Records a resource as it was planned, for the next refresh to correct. An import would lose what the API does not
 * tell, and then restart a guest or give it a new TPM. `known` is its id, and what else the plan could not know.
 */
export function takingBack({ address, type, name, ...creation }: ResourceChange, plan: Plan, known: Values): Repair {
  const planned = plan.planned_values.root_module?.resources?.find((each) => each.address === address);
  const instance = { schema_version: planned?.schema_version ?? 0, attributes: { ...creation.change.after, ...known } };
  const key = plan.configuration?.root_module.resources?.find((each) => each.address === address)?.provider_config_key;
  const provider = `provider["${creation.provider_name}"]${key?.replace(/^[^.]*/, '') ?? ''}`;
  return {
    message: `${address} exists, but the state has lost it. It is taken back.`,
    apply(state) {
      forget(state, address);
      state.resources.push({ mode: 'managed', type, name, provider, instances: [structuredClone(instance)] });
    },
  };
}

export function creationsIn({ resource_changes: changes = [] }: Plan): ResourceChange[] {
  return changes.filter(({ mode, change }) => mode === 'managed' && change.actions.join() === 'create');
}
