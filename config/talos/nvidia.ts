// NVIDIA's driver comes to Talos as an extension, in two branches whose versions follow the Talos minor.
import { minorOf } from '../../lib/versions';
import { describeCard, type Generation } from '../nvidia/cards';
import { chooseDriver, type Driver } from '../nvidia/driver';
import type { Card } from '../proxmox/model';

export const NVIDIA_DRIVER = /^siderolabs\/(nvidia-open-gpu-kernel-modules|nonfree-kmod-nvidia)(-lts|-production)?$/;
export const NVIDIA_TOOLKIT = /^siderolabs\/nvidia-container-toolkit(-lts|-production)?$/;

function generationOf({ mapping, device }: Card): Generation | undefined {
  return describeCard({ ...mapping, ...device }).generation;
}

/** Undefined if a card's generation is unknown, or if no one driver serves them all. */
export function driverFor(cards: readonly Card[]): Driver | undefined {
  const generations = cards.flatMap((card) => generationOf(card) ?? []);
  return generations.length === cards.length ? chooseDriver(generations) : undefined;
}

/** The version of NVIDIA's driver in an extension. */
export function driverVersion(extension: string, talosVersion: string): number {
  const minor = minorOf(talosVersion);
  if (!extension.endsWith('-production')) return minor >= 12 ? 580 : 535;
  return minor >= 13 ? 595 : minor >= 10 ? 570 : 550;
}

/** A card of unknown generation is taken to be served. */
export function serves(extension: string, card: Card, talosVersion: string): boolean {
  const [version, isOpen] = [driverVersion(extension, talosVersion), extension.includes('-open-')];
  switch (generationOf(card)) {
    case 'kepler':
      return false;
    case 'maxwell':
    case 'pascal':
    case 'volta':
      return !isOpen && version <= 580;
    case 'blackwell':
      return isOpen && version >= 570;
    default:
      return true;
  }
}

/** The driver and the toolkit, unless the group lists its own. The two must be of one branch. */
export function nvidiaExtensions(cards: readonly Card[], listed: readonly string[], talosVersion: string): string[] {
  if (cards.length === 0) return [];
  const [driver, toolkit] = [NVIDIA_DRIVER, NVIDIA_TOOLKIT].map((kind) => listed.find((name) => kind.test(name)));
  const module = driverFor(cards)?.module === 'open' ? 'nvidia-open-gpu-kernel-modules' : 'nonfree-kmod-nvidia';
  // Another branch is another image, and so a reboot: `lts` stays for as long as it drives any of the cards.
  const needsNewer = !cards.some((card) => serves(`siderolabs/${module}-lts`, card, talosVersion));
  const branch = ((driver ?? toolkit)?.endsWith('-production') ?? needsNewer) ? 'production' : 'lts';
  return [driver ?? `siderolabs/${module}-${branch}`, toolkit ?? `siderolabs/nvidia-container-toolkit-${branch}`];
}
