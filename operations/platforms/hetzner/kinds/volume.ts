import type { Site } from '../../../../config/model';
import { HARMLESS, keysIn, type KeyTable, type Part } from '../../../review/kind';
import { hasDeleteProtection, type HetznerKind } from '../kind';

const KEYS: KeyTable = [
  [/^size$/, 'size_gb'],
  [/^delete_protection$/, 'protect'],
];

export function eachVolume({ hetzner }: Site): Part[] {
  return (hetzner?.servers ?? []).flatMap(({ name: machine, volumes }) =>
    volumes.map(({ id, at }) => ({ name: id, at, machine })),
  );
}

export const volume: HetznerKind = {
  ...HARMLESS,
  type: 'hcloud_volume',
  label: 'volume',
  declaredIn: eachVolume,
  holds: ({ size }) => [{ name: 'its content', sizeGb: Number(size) }],
  isProtected: hasDeleteProtection,
  keysFor: (attribute) => keysIn(KEYS, attribute),
  found: 'volumes',
  price: ({ size }, prices) => prices.volume(Number(size)),
};
