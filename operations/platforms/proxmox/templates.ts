import { instancesIn } from '../../../clients/engine/state';
import { makes } from '../../review/changes';
import type { Objection } from '../../review/objection';
import type { Survey } from '../platform';
import { nameOf } from './identity';
import type { Search } from './kind';
import { template } from './kinds/template';
import type { Muster } from './muster';
import { vouchFor } from './vouching';

/** Keeps the provider from building a template on a VMID that something else holds, which it would take over. */
export function templateSurvey({ proxmox, scene, has }: Muster, search: Search): Survey {
  const { stack, things } = scene;
  const vmidAt = (address: string): number => Number(stack.block(address)?.vm_id);
  const addresses = stack.addresses.filter((address) => has(address) && things.at(address).kind === template);
  return {
    // The judgement takes the place of the stack's own condition, which goes by the name alone.
    tailor: (copy) => vouchFor(addresses.map(vmidAt), copy, proxmox),
    async judge(changes) {
      const refusals: Objection[] = [];
      for (const { address, action, name, cause } of changes.filter(makes)) {
        if (!addresses.includes(address)) continue;
        const isItsOwn =
          action === 'replace' && Number(instancesIn(scene.state).get(address)?.attributes.id) === vmidAt(address);
        const holder = !isItsOwn && (await search.holderOf(vmidAt(address)));
        if (!holder) continue;
        const message = `VMID ${holder.vmid} of the template \`${name}\` is held by \`${nameOf(holder)}\` on ${holder.node}`;
        refusals.push({ reason: 'name-taken', name, message, help: 'give the template a free VMID', cause });
      }
      return { changes, refusals };
    },
  };
}
