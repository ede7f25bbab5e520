// A cluster's keys, between the form of `talosctl gen secrets` and that of the provider.
import { join } from 'node:path';
import { stringify } from 'yaml';
import type { Values } from '../../../clients/engine/formats';
import { decrypt } from '../../../clients/sops';
import { issueClientKeys } from '../../../clients/talos';
import type { Site } from '../../../config/model';
import { IMPORTED, KEY_NAMES } from '../../../config/talos/key-names';
import { merged } from '../../../lib/records';

type Side = 0 | 1;
const [FILE, PROVIDER] = [0, 1] as const;

function valueAt(keys: unknown, path: string): string | undefined {
  return (path.split('.').reduce((part, key) => (part as Values | undefined)?.[key], keys) as string) || undefined;
}

function respelt(keys: unknown, from: Side, to: Side): unknown {
  const parts = KEY_NAMES.flatMap((names) => {
    const value = valueAt(keys, names[from]);
    return value ? names[to].split('.').reduceRight<unknown>((inner, key) => ({ [key]: inner }), value) : [];
  });
  return parts.reduce(merged, {});
}

/** From the provider's `machine_secrets`. */
export function bundleOf(secrets: unknown): string {
  return stringify(respelt(secrets, PROVIDER, FILE), { lineWidth: 0 });
}

/** As the provider's `machine_secrets`. */
export async function readKeys({ dir }: Site, path: string): Promise<unknown> {
  return respelt(await decrypt(join(dir, path)), FILE, PROVIDER);
}

/** The attributes that the provider would record on importing them. */
export async function importing(secrets: unknown): Promise<Values> {
  const client = await issueClientKeys(bundleOf(secrets));
  return { id: 'machine_secrets', talos_version: IMPORTED, machine_secrets: secrets, client_configuration: client };
}
