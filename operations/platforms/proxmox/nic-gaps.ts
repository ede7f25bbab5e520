import { blocks, type Plan } from '../../../clients/engine/formats';
import type { Stack } from '../../../clients/engine/stack';
import { slotNumber } from '../../../config/proxmox/spec/guest';
import { mapRecord } from '../../../lib/records';
import { differencesOf } from '../../review/differences';
import type { Present } from './roster';

const NICS = 'network_device';

/**
 * The provider reads a free slot below a VM's last NIC as a NIC with no settings. Whatever `ignore_changes` says, it
 * then always plans an update, and with any update it puts a NIC on vmbr0 there.
 */
export class NicGaps {
  /** By address: whether each slot is filled, up to the last that is. */
  private readonly slots = new Map<string, boolean[]>();
  /** For each VM that the plan keeps: whether the provider has a setting of it to change. */
  private readonly isUpdated = new Map<string, boolean>();

  note({ address, type, live }: Present): void {
    const numbers = Object.keys(live.config).flatMap((key) => (/^net\d+$/.test(key) ? slotNumber(key) : []));
    const slots = Array.from({ length: Math.max(-1, ...numbers) + 1 }, (_, index) => numbers.includes(index));
    if (type === 'qemu') this.slots.set(address, slots);
  }

  /** Returns whether the plan would fill a gap. */
  learn({ resource_changes: resources = [] }: Plan): boolean {
    const kept = resources.filter(({ change }) => ['update', 'no-op'].includes(change.actions.join()));
    for (const resource of kept) this.isUpdated.set(resource.address, differencesOf(resource).length > 0);
    return kept.some(({ address }) => this.slots.get(address)?.includes(false));
  }

  /** Only for a VM that is kept: one that was made from such a block would have no NIC. */
  tailor(stack: Stack): void {
    for (const [address, isUpdated] of this.isUpdated) {
      const [block, slots] = [stack.block(address), this.slots.get(address)];
      if (!block || !slots?.includes(false)) continue;
      if (!isUpdated) {
        stack.ignore(address, 'all');
        continue;
      }
      const disabled = { ...mapRecord(blocks(block, NICS)[0], () => null), enabled: false };
      block[NICS] = slots.map(() => disabled);
      const kept = slots.flatMap((isFilled, at) =>
        isFilled ? `${NICS}[${at}]` : [`${NICS}[${at}].bridge`, `${NICS}[${at}].model`],
      );
      stack.heed(address, [NICS]);
      stack.ignore(address, kept);
    }
  }
}
