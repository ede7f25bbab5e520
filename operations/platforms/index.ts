import type { Kinds } from '../review/kind';
import { kinds as engineKinds } from './engine/kinds';
import { hetzner } from './hetzner';
import { OUTSIDE } from './outside';
import type { Platform } from './platform';
import { proxmox } from './proxmox';
import { talos } from './talos';

export const PLATFORMS: readonly Platform[] = [proxmox, hetzner, talos];

export const KINDS: Kinds = new Map(
  [...engineKinds, ...Object.values(OUTSIDE), ...PLATFORMS.flatMap(({ kinds }) => kinds)].map((kind) => [
    kind.prefix ? `${kind.type}.${kind.prefix}` : kind.type,
    kind,
  ]),
);
