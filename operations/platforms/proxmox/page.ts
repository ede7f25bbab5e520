// What the ledger keeps of Proxmox.
import type { Traits } from './identity';

/** By connection. A site has one so far. */
export type Pages = Readonly<Record<string, Page | undefined>>;
export const CONNECTION = 'cluster';

export interface Page {
  /** The fingerprint of the cluster's own certificate authority, which its nodes share and no other cluster has. */
  readonly authority?: string;
  /** By VMID. */
  readonly guests: Readonly<Record<number, Entry | undefined>>;
}

export interface Entry extends Traits {
  /** The slots that the site has filled, and with what. Absent while the guest's creation has not been completed. */
  readonly slots?: Readonly<Record<string, string>>;
  /** Those that others have filled. The state cannot tell the two apart, since the provider reads both. */
  readonly foreign?: readonly string[];
}
