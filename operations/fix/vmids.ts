// Choosing VMIDs for the guests that have none.
import { FIRST_VMID, LAST_VMID } from '../../config/proxmox/spec/guest';
import { addressName } from '../../lib/terraform-name';
import type { Edit } from './edit';
import { insertion, pairsByOffset } from './insertion';
import { type Claims, run, type WrittenGuest } from './taken-vmids';

export type Outcome = { readonly edit: Edit; readonly message: string } | { readonly obstacle: string };

/** For each of the wanted guests of a site, which stand in one file. `all` has the claims of every site in the folder. */
export function chooseVmids(
  own: Claims,
  wanted: ReadonlySet<WrittenGuest>,
  all: readonly Claims[],
): Map<WrittenGuest, Outcome> {
  const outcomes = new Map<WrittenGuest, Outcome>();
  const text = [...wanted][0]?.at.key.source.text ?? '';
  const pairs = pairsByOffset(text);
  const unread = all.find(({ isUnread }) => isUnread);
  const taken = new Set(all.flatMap(({ vmids }) => vmids));
  const declared = new Set(own.guests.flatMap(({ vmid, count }) => run(vmid, count)));
  const canWrite = (guest: WrittenGuest): boolean => Boolean(insertion(text, pairs.get(guest.at.key.start), 0));
  const isLeftOut = own.guests.some((guest) => guest.vmid === undefined && !(wanted.has(guest) && canWrite(guest)));

  // Going on from the guest above keeps to the site's own numbering, and so away from guests that it does not know.
  let from = own.guests.find(({ vmid }) => vmid !== undefined)?.vmid ?? FIRST_VMID;
  for (const guest of own.guests) {
    from = guest.vmid ?? from;
    if (!wanted.has(guest)) continue;
    const { name, count, at } = guest;
    const pair = pairs.get(at.key.start);
    const deployed = own.deployed.get(addressName(at.has('count') || count > 1 ? `${name}-1` : name));
    const vmid = deployed ?? firstFree(from, count, taken) ?? firstFree(FIRST_VMID, count, taken) ?? FIRST_VMID;
    const edit = insertion(text, pair, vmid);
    const refuse = (why: string): unknown => outcomes.set(guest, { obstacle: `\`${name}\` gets no VMID, as ${why}` });

    if (!edit) refuse('it is written as an alias');
    else if (pair?.value?.anchor && isLeftOut) refuse('another guest might inherit it through the anchor');
    else if (deployed && declared.has(deployed)) refuse(`it was deployed as ${deployed}, which another guest has now`);
    else if (unread && !deployed) refuse(`the VMIDs of the site \`${unread.site}\` cannot be read`);
    else {
      const which = count > 1 ? `VMIDs ${vmid} to ${vmid + count - 1}` : `VMID ${vmid}`;
      outcomes.set(guest, { edit, message: `\`${name}\` gets the ${which}${deployed ? ', as in the state' : ''}` });
      for (const each of run(vmid, count)) taken.add(each);
      from = vmid;
    }
  }
  return outcomes;
}

function firstFree(from: number, count: number, taken: ReadonlySet<number>): number | undefined {
  for (let vmid = Math.max(from, FIRST_VMID), free = 0; vmid <= LAST_VMID; vmid++) {
    free = taken.has(vmid) ? 0 : free + 1;
    if (free === count) return vmid - count + 1;
  }
  return undefined;
}
