import type { Approval, UpOptions } from '../deploy/up';

export interface RestoreOptions extends UpOptions {
  /** A backup or a snapshot. @default - the newest backup */
  readonly from?: string;
  /** A free VMID, for a copy beside the guest. */
  readonly as?: number;
}

export interface Approvals {
  readonly first: Approval;
  /** For the deploy that ends a restore, to which the first consent extends. */
  readonly rest: Approval;
}
