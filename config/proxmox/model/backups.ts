import { byName, type Declared, declared, type Parsed } from '../../format/file';
import { matches } from '../../machines/selection';
import type { ProxmoxFile } from '../schema';
import type { Retention } from '../schema/backup';
import type { Adoption } from '../spec/adoption';
import { bySlot } from '../spec/guest';
import { resolveAdoption } from './cluster';
import type { Container } from './container';
import type { Vm } from './vm';

type Guest = Vm | Container;

export interface BackupJob extends Declared {
  /** In Proxmox. */
  readonly id: string;
  readonly storage: string;
  readonly schedule: string;
  readonly mode?: 'snapshot' | 'suspend' | 'stop';
  readonly keep?: Retention;
  readonly adopt?: Pick<Adoption, 'readOnly'>;
  readonly patterns: readonly string[];
  /** By name. */
  readonly guests: readonly Guest[];
}

export function resolveBackups(
  { value, at }: Parsed<ProxmoxFile>,
  all: readonly Guest[],
  ownerTag: string,
): BackupJob[] {
  // The tag keeps two sites that share a cluster from claiming one job.
  const prefix = ownerTag.replace(/[^\w-]/g, '_').replace(/^(?![a-z])/, 'site-');
  return declared(value.backups, at.get('backups')).map(({ guests: patterns, adopt, ...job }) => ({
    ...job,
    id: adopt ? job.name : `${prefix}-${job.name}`,
    adopt: resolveAdoption(adopt),
    patterns,
    guests: all.filter(({ name }) => patterns.some((pattern) => matches(pattern, name))).sort(byName),
  }));
}

export function jobsOf({ name }: Pick<Guest, 'name'>, jobs: readonly BackupJob[]): BackupJob[] {
  return jobs.filter(({ guests }) => guests.some((guest) => guest.name === name));
}

/** The slots of the disks and mounts that Proxmox leaves out of a guest's backups. */
export function slotsLeftOut(guest: Guest): string[] {
  const slots = bySlot<{ backup: boolean; hostPath?: string }>(guest.kind === 'vm' ? guest.disks : guest.mounts);
  return slots.flatMap(([slot, { backup, hostPath }]) => (backup && !hostPath ? [] : slot));
}
