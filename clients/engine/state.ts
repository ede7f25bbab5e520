import { randomUUID } from 'node:crypto';

export interface StateInstance {
  status?: 'tainted';
  schema_version: number;
  attributes: Record<string, unknown>;
}

export interface StateResource {
  readonly mode: 'managed' | 'data';
  readonly type: string;
  readonly name: string;
  readonly provider: string;
  readonly instances: StateInstance[];
}

/** `state pull`. What is not named here is passed on unchanged. */
export interface State {
  readonly version: number;

  readonly serial: number;
  readonly lineage: string;
  readonly resources: StateResource[];
}

/** Reads what `state pull` printed. Undefined if no state was ever written. */
export function parseState(text: string): State | undefined {
  const state = text.includes('{') ? (JSON.parse(text.slice(text.indexOf('{'))) as State) : undefined;
  return state?.lineage && (state.serial > 0 || state.resources.length > 0) ? state : undefined;
}

export function emptyState(): State {
  return { version: 4, serial: 0, lineage: randomUUID(), resources: [] };
}
