import type { Difference } from './differences';
import { type Cause, causeAt, type Thing } from './things';

/** One setting that changes. */
export interface Detail {
  /** The site's key, or the provider's attribute where there is none. */
  readonly setting: string;
  readonly before?: string;
  readonly after?: string;
  readonly cause?: Cause;
}

/** From a provider's attribute back to the key of the site that sets it, and to its line. */
export function detailOf({ path, before, after }: Difference, { kind, declared }: Thing): Detail {
  const plain = path.replace(/\.0(?=\.|$)/g, '');
  const keys = kind.keysFor?.(path, declared) ?? [];
  const candidates = [...(keys.length > 0 ? keys : [plain]), `terraform.${plain}`];
  const setting = candidates.find((key) => declared?.at.has(...key.split('.'))) ?? keys[0] ?? plain;
  return { setting, before, after, cause: declared && causeAt(declared.at.get(...setting.split('.'))) };
}
