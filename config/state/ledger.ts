import type { Site } from '../model';

/** The resource in whose `input` a state keeps, as JSON, whose it is and how its machines are recognized. */
export const LEDGER = { type: 'terraform_data', name: 'ledger', address: 'terraform_data.ledger' } as const;

export interface Ownership {
  /** The name of the site's folder. */
  readonly site: string;
  /** What the site writes on its things. A folder that was renamed the right way has kept these. */
  readonly marks: string;
}

export function ownershipOf({ name, proxmox, hetzner }: Site): Ownership {
  const marks = [proxmox?.cluster.ownerTag, hetzner?.labels.site, hetzner?.prefix];
  return { site: name, marks: marks.filter(Boolean).join(' ') };
}
