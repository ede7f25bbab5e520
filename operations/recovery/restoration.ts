import { type GuestConfig, type LiveStorage, parseProperties } from '../../clients/proxmox/api';
import type { Sighting } from '../platforms/proxmox/identity';
import { ownerOf } from '../platforms/proxmox/volume-id';
import { type Volume, volumesOf } from '../platforms/proxmox/volumes';
import type { Source } from './guest-source';
import type { Declared } from './guests';

/** All that is known of the restore of one guest, before it begins. */
export interface Restoration {
  readonly member: Declared;
  readonly source: Source;
  /** Where it happens. */
  readonly node: string;
  readonly vmid: number;
  /** Whether it makes a copy, which is not the site's. */
  readonly isCopy: boolean;
  /** What holds that VMID. */
  readonly holder?: Sighting;
  /** The holder's configuration before an earlier attempt, which may have left its volumes detached. */
  readonly earlier?: GuestConfig;
  /** The storage for a backup of what is overwritten. Absent if none is taken. */
  readonly safety?: string;
  /** The names of the holder's snapshots, the newest first. */
  readonly snapshots: readonly string[];
  /** The ids of the jobs that replicate it. */
  readonly replications: readonly string[];
  /** Those that are active on the node. */
  readonly storages: readonly LiveStorage[];
  readonly isRoot: boolean;
}

type Fate = 'overwritten' | 'detached' | 'kept' | 'lost';

/** The volumes of the guest that exists, by what becomes of them. */
export function fateOf({ holder, source, isCopy }: Restoration): Record<Fate, Volume[]> {
  const saved = holder ? volumesOf({ ...holder, config: source.config }) : [];
  const fate = ({ slot = '', id }: Volume): Fate => {
    const isOwn = ownerOf(id) === holder?.vmid;
    // A backup fills slots, and a snapshot goes back on the very volumes.
    if (source.slots.includes(slot)) {
      return (source.backup ? isOwn : saved.some((volume) => volume.id === id)) ? 'overwritten' : 'detached';
    }
    // Proxmox destroys the old container, with all that is its own.
    return source.backup && source.type === 'lxc' && isOwn ? 'lost' : 'kept';
  };
  const fates: Record<Fate, Volume[]> = { overwritten: [], detached: [], kept: [], lost: [] };
  for (const volume of holder && !isCopy ? volumesOf(holder) : []) fates[fate(volume)].push(volume);
  return fates;
}

/** Where a slot's volume was, if the node has that storage. */
export function storageOf(slot: string, { source, storages }: Restoration): LiveStorage | undefined {
  return storages.find(({ storage }) => volumeIn(source.config[slot]).startsWith(`${storage}:`));
}

function volumeIn(text: string | number | undefined): string {
  const { file, volume } = parseProperties(text, 'file');
  return file ?? volume ?? '';
}
