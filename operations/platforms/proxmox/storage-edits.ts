// What `up` itself changes of a storage, since the provider would delete it for that, or fail.
import type { Values } from '../../../clients/engine/formats';
import { isOn, type Params, splitList, type StorageEntry } from '../../../clients/proxmox/api';
import type { Storage } from '../../../config/proxmox/model';
import type { Difference } from '../../review/differences';

export interface StorageEdit {
  readonly params: Params;
  readonly differences: readonly Difference[];
  /** For the state, since Proxmox shows no secret. */
  readonly secrets: Values;
}

export function secretOf(reference: { readonly secret: string } | undefined): string | undefined {
  return reference && process.env[`TF_VAR_${reference.secret}`]?.trim();
}

/** It gives a key to a storage that has none, and never changes one. */
export function editOf(
  { type, nodes, create }: Storage,
  entry: StorageEntry,
  recorded: Values,
): StorageEdit | undefined {
  const [password, key] = [secretOf(create?.password), secretOf(create?.encryption_key)];
  const secrets = {
    ...(password !== undefined && password !== recorded.password && { password }),
    ...(key !== undefined && !entry['encryption-key'] && { encryption_key: key }),
  };
  const listed = (items: readonly string[] | undefined): string | undefined => items?.toSorted().join() || undefined;
  const settings = [
    // The provider unsets neither of these two.
    ...(create?.options ? [] : [{ path: 'options', before: entry.options?.toString(), after: undefined }]),
    ...(type === 'pbs' || !nodes
      ? [{ path: 'nodes', before: listed(splitList(entry.nodes)), after: listed(nodes) }]
      : []),
    ...(type === 'pbs'
      ? [{ path: 'fingerprint', before: entry.fingerprint?.toString(), after: create?.fingerprint }]
      : []),
    ...(type === 'pbs' && isOn(entry.disable) ? [{ path: 'disable', before: '1', after: undefined }] : []),
  ].filter(({ before, after }) => before !== after);

  const differences = [...Object.keys(secrets).map((path) => ({ path, after: '(secret)' })), ...settings];
  if (differences.length === 0) return undefined;
  const params = {
    password: secrets.password,
    'encryption-key': secrets.encryption_key,
    ...Object.fromEntries(settings.map(({ path, after }) => [path, after])),
    delete: listed(settings.flatMap(({ path, after }) => (after === undefined ? path : []))),
  };
  return { params, differences, secrets };
}
