import { randomUUID } from 'node:crypto';

export interface StateInstance {
  status?: 'tainted';
  schema_version: number;
  attributes: Record<string, unknown>;
  /** The addresses that it waited for when it was last applied. */
  dependencies?: string[];
}

export interface StateResource {
  readonly mode: 'managed' | 'data';
  readonly type: string;
  name: string;
  /** `provider["SOURCE"]`, and then `.ALIAS` if it has one. */
  provider: string;
  readonly instances: StateInstance[];
}

/** `state pull`. What is not named here is passed on unchanged. */
export interface State {
  readonly version: number;
  readonly serial: number;
  readonly lineage: string;
  outputs?: Readonly<Record<string, { readonly value: unknown; readonly type?: unknown }>>;
  resources: StateResource[];
}

/** Reads what `state pull` printed. Undefined if no state was ever written. */
export function parseState(text: string): State | undefined {
  const state = text.includes('{') ? (JSON.parse(text.slice(text.indexOf('{'))) as State) : undefined;
  return state?.lineage && (state.serial > 0 || state.resources.length > 0) ? state : undefined;
}

export function emptyState(): State {
  return { version: 4, serial: 0, lineage: randomUUID(), resources: [] };
}

/** The managed resources by address. Of one with `for_each`, the last instance. */
export function instancesIn(state: State): Map<string, StateInstance> {
  const managed = state.resources.filter(({ mode }) => mode === 'managed');
  return new Map(managed.flatMap((resource) => resource.instances.map((each) => [addressOf(resource), each])));
}

export function addressOf({ type, name }: Pick<StateResource, 'type' | 'name'>): string {
  return `${type}.${name}`;
}

export function forget(state: State, address: string): void {
  state.resources = state.resources.filter((resource) => resource.mode === 'data' || addressOf(resource) !== address);
}
