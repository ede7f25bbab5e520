// The provider gives a VM one drive, and a running VM takes no new one. So one with two is made stopped.
import { guestPath } from '../../../clients/proxmox/api';
import type { Guest } from '../../../config/proxmox/model';
import { DRIVERS_SLOT } from '../../../config/proxmox/spec/vm';
import { makes } from '../../review/changes';
import { isNamed } from '../../review/objection';
import type { Survey } from '../platform';
import type { Muster } from './muster';
import { locate } from './observe';
import { powerOf } from './power';

/** The volume in a VM's second drive. */
export function driversOf(guest: Guest | undefined): string | undefined {
  return guest?.kind === 'vm' ? guest.discs.find(({ key }) => key === 'drivers_iso')?.volumeId : undefined;
}

export function driversSurvey({ api, members, scene }: Muster): Survey {
  const anew = members.filter(
    ({ name, declared, live }) =>
      driversOf(declared) && (live?.vmid !== declared?.vmid || isNamed(name, scene.rebuild)),
  );
  return {
    tailor(stack) {
      for (const { address } of anew) Object.assign(stack.block(address) ?? {}, { started: false });
    },
    async afterApply(changes) {
      const made = changes.filter(makes).map(({ address }) => address);
      for (const { address, declared } of anew) {
        if (!declared || !made.includes(address)) continue;
        const path = guestPath(await locate(api, declared.vmid));
        await api.post(`${path}/config`, { [DRIVERS_SLOT]: `${driversOf(declared)},media=cdrom` });
        if (declared.started) await powerOf(api, declared.vmid).start();
      }
    },
  };
}
