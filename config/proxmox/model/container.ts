import { mapRecord } from '../../../lib/records';
import { camelKeys } from '../../format/file';
import type { ContainerSettings } from '../schema/container';
import { type ContainerSpec, containerSpec } from '../spec/container';
import { BRIDGE_MTU } from '../spec/guest';
import type { One } from './count';
import { type GuestBase, type GuestContext, resolveGuest } from './guest';
import { volumeOf } from './images';

export type Container = ContainerSpec &
  GuestBase & {
    readonly kind: 'container';
    /** Its name in `images`, where `template` is one of those. */
    readonly image?: string;
  };

export function resolveContainer(settings: One<ContainerSettings>, context: GuestContext): Container {
  const guest = resolveGuest(settings, 'root', context);
  // A container's NIC has its bridge's MTU when it names none, and Proxmox refuses the 1 that a VM takes.
  const nics = mapRecord(guest.nics, (nic) => ({ ...nic, mtu: nic.mtu === BRIDGE_MTU ? undefined : nic.mtu }));
  const spec = containerSpec({
    ...camelKeys(settings),
    ...guest,
    nics,
    adopt: guest.adopt,
    template: guest.adopt ? '' : templateVolume(settings, context),
    mounts: mapRecord(settings.mounts, camelKeys),
    devices: mapRecord(settings.devices, camelKeys),
  });
  const image = guest.adopt ? undefined : settings.image;
  return { ...guest, ...spec, nics, kind: 'container', image, takesSshKeys: !guest.adopt };
}

/** Empty where the site does not say enough, which a rule reports. */
function templateVolume(settings: One<ContainerSettings>, { cluster, images }: GuestContext): string {
  const [image, template, storage] = [
    images.get(settings.image ?? ''),
    settings.template ?? cluster.lxcTemplate,
    cluster.storageIso,
  ];
  if (settings.image !== undefined) return image?.storage ? volumeOf(image) : '';
  if (template?.includes(':')) return template;
  return template && storage ? `${storage}:vztmpl/${template}` : '';
}
