// What the ledger keeps of Proxmox.
import type { Traits } from './identity';

/** By `pageName`. */
export type Pages = Readonly<Record<string, Page | undefined>>;

export function pageName(host: string | undefined): string {
  return host === undefined ? 'cluster' : `host ${host}`;
}

export interface Page {
  /** The fingerprint of the cluster's own certificate authority, which its nodes share and no other cluster has. */
  readonly authority?: string;
  /** By VMID. */
  readonly guests: Readonly<Record<number, Entry | undefined>>;
  /** The images that a step has unpacked, each as its node and its volume id, joined by a space. */
  readonly unpacked?: readonly string[];
  /** The container templates that a deploy has fetched by the API, in the same form, each with its file's time. */
  readonly fetched?: Readonly<Record<string, number>>;
  /** Whether the site may have rules in the firewall. */
  readonly firewall?: boolean;
  /** Whether no whole deploy has succeeded since the state was empty, in a site that has backups. */
  readonly isFresh?: boolean;
}

export interface Entry extends Traits {
  /** The slots that the site has filled, and with what. Absent while the guest's creation has not been completed. */
  readonly slots?: Readonly<Record<string, string>>;
  /** Those that others have filled. The state cannot tell the two apart, since the provider reads both. */
  readonly foreign?: readonly string[];
  /** Whether a container has been seen on its node. One that an earlier release left elsewhere is not moved unasked. */
  readonly wasPlaced?: boolean;
}
