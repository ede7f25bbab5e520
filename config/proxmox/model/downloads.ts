import type { Container, Guest, Proxmox, Vm } from '.';
import { possibleNodes } from './guest';
import type { Image } from './images';

/** An image that a node must have, with the VMID of a guest or template that is made from it. */
export interface ImageUse {
  readonly image: Image;
  readonly node: string;
  readonly vmid: number;
  /** Absent for a template. */
  readonly guest?: Guest;
}

/** An image that nothing uses is not downloaded. */
export function imageUsesOf({ images, templates, guests }: Proxmox): ImageUse[] {
  const use = (name: string | undefined, node: string, vmid: number, guest?: Guest): ImageUse[] => {
    const image = images.get(name ?? '');
    return image ? [{ image, node, vmid, guest }] : [];
  };
  return [
    ...[...templates.values()].flatMap(({ image, copies }) =>
      copies.flatMap(({ name, vmid }) => use(image, name, vmid)),
    ),
    ...guests.flatMap((guest) => {
      const { node, vmid } = guest;
      if (guest.kind === 'container') return use(guest.image, node, vmid, guest);
      // A VM does not start on a node that lacks its disc.
      const discs = guest.discs.flatMap(({ image }) =>
        possibleNodes(guest).flatMap((on) => use(image, on, vmid, guest)),
      );
      return [...use(guest.boot.kind === 'image' ? guest.boot.image : undefined, node, vmid, guest), ...discs];
    }),
  ];
}

/** The image that a VM's disk comes from, be that by way of a template. */
export function diskImageOf({ boot }: Vm, { images, templates }: Proxmox): Image | undefined {
  if (boot.kind === 'built') return images.get(templates.get(boot.template)?.image ?? '');
  return boot.kind === 'image' ? images.get(boot.image) : undefined;
}

/** The containers that are made from a template that is no `image` of the site's. */
export function templateUsesOf({ containers }: Pick<Proxmox, 'containers'>): Container[] {
  return containers.filter(({ template, image }) => template && !image);
}
