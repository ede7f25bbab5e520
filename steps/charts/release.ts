// What the role `charts` takes. It fills in the secrets itself, so that none is in the inventory or the state.
import type { Values } from '../../config/kubernetes/addons';
import type { Taint } from '../../config/kubernetes/schema';
import type { Settings } from '../../config/settings/model';
import { isPlain, mapRecord } from '../../lib/records';

export interface Release {
  readonly name: string;
  readonly repository: string;
  readonly version: string;
  readonly values: Values;
  /** @default - as `name` */
  readonly chart?: string;
  /** @default kube-system */
  readonly namespace?: string;
}

/** One in `kube-system`. */
export interface Secret {
  readonly name: string;
  readonly data: Values;
  readonly immutable?: boolean;
}

/** siteform's values for a chart, and the Secrets that they name. */
export interface Setup {
  readonly values: Values;
  readonly secrets?: readonly Secret[];
}

/** The text of an environment variable or, with a pattern, of that pattern's first group in it. */
export function fromEnv(variable: string, pattern?: string): Values {
  return { $env: variable, pattern };
}

export function fromSecret({ secret }: { readonly secret: string }, pattern?: string): Values {
  return fromEnv(`TF_VAR_${secret}`, pattern);
}

/** The pattern for a token, which may have been saved with a line break. */
export const ONE_WORD = '\\s*(\\S+)\\s*';

export function asJson(value: unknown, prefix = ''): Values {
  return { $json: value, prefix };
}

/** The secrets that the role will read for a value. */
export function secretsIn(value: unknown): string[] {
  const found = JSON.stringify(value).matchAll(/"\$env":"TF_VAR_(\w+)"/g);
  return [...new Set(Array.from(found, ([, name = '']) => name))];
}

/** A user's values, with each `{ secret: name }` that the site declares. */
export function withSecrets(values: Values, { secrets }: Settings): Values {
  const fill = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(fill);
    if (!isPlain(value)) return value;
    const { secret, ...rest } = value;
    const isSecret = typeof secret === 'string' && secrets.has(secret) && Object.keys(rest).length === 0;
    return isSecret ? fromSecret({ secret }) : mapRecord(value, fill);
  };
  return mapRecord(values, fill);
}

/** Merges as Helm does a second values file. A `null` is kept, for Helm to remove the chart's default too. */
export function overlay(base: Values, own: Values): Values {
  const changed = mapRecord(own, (value, key) => {
    const below = base[key];
    return isPlain(below) && isPlain(value) && !('$env' in value) ? overlay(below, value) : value;
  });
  return { ...base, ...changed };
}

/** For a pod that reads its token only when it starts. */
export function restartWith(token: { readonly secret: string } | undefined, { secrets }: Settings): Values | undefined {
  return token && { podAnnotations: { 'siteform.io/token': `${token.secret}/${secrets.get(token.secret)?.revision}` } };
}

/** For a pod that reads a Secret only when it starts. */
export function restartWithSecret({ data }: Secret): Values {
  return { podAnnotations: { 'siteform.io/secret': { $digest: data } } };
}

export function tolerating(taints: readonly Taint[]): Values[] {
  return taints.map(({ key, effect }) => ({ key, operator: 'Exists', effect }));
}

/** `taints` are the control planes' own. */
export function onControlPlanes(taints: readonly Taint[]): Values[] {
  return tolerating([{ key: 'node-role.kubernetes.io/control-plane', effect: 'NoSchedule' }, ...taints]);
}
