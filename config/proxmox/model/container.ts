import { mapRecord } from '../../../lib/records';
import { camelKeys, type Declared } from '../../format/file';
import type { ContainerSettings } from '../schema/container';
import { type ContainerSpec, containerSpec } from '../spec/container';
import { BRIDGE_MTU } from '../spec/guest';
import { type GuestBase, type GuestContext, resolveGuest } from './guest';

export type Container = ContainerSpec & GuestBase & { readonly kind: 'container' };

export function resolveContainer(settings: ContainerSettings & Declared, context: GuestContext): Container {
  const guest = resolveGuest(settings, 'root', context);
  // A container's NIC has its bridge's MTU when it names none, and Proxmox refuses the 1 that a VM takes.
  const nics = mapRecord(guest.nics, (nic) => ({ ...nic, mtu: nic.mtu === BRIDGE_MTU ? undefined : nic.mtu }));
  const spec = containerSpec({
    ...camelKeys(settings),
    ...guest,
    nics,
    adopt: guest.adopt,
    template: guest.adopt
      ? ''
      : templateVolume(settings.template ?? context.cluster.lxcTemplate, context.cluster.storageIso),
    mounts: mapRecord(settings.mounts, camelKeys),
    devices: mapRecord(settings.devices, camelKeys),
  });
  return { ...guest, ...spec, nics, kind: 'container', takesSshKeys: !guest.adopt };
}

/** Empty where the site does not say enough, which a rule reports. */
function templateVolume(template: string | undefined, storage: string | undefined): string {
  if (template?.includes(':')) return template;
  return template && storage ? `${storage}:vztmpl/${template}` : '';
}
