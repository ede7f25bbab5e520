import type { Site } from '../../model';
import type { Guest } from '.';

/**
 * The order in which guests that share a storage are made. No rename or reordering changes it.
 * Those with a disk on LINSTOR come last, since they wait for its step, which may wait for a controller or jump host.
 */
export function inCreationOrder({ proxmox, linstor }: Site): Guest[] {
  const late = new Set(linstor?.disks.map(({ guest }) => guest));
  return proxmox?.guests.toSorted((a, b) => Number(late.has(a)) - Number(late.has(b)) || a.vmid - b.vmid) ?? [];
}
