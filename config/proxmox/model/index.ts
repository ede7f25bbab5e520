import { declared, type Parsed } from '../../format/file';
import type { PlatformContext } from '../../model';
import type { ProxmoxFile } from '../schema';
import { type BackupJob, resolveBackups } from './backups';
import { type Infrastructure, resolveInfrastructure } from './cluster';
import { type Container, resolveContainer } from './container';
import { resolveVm, type Vm } from './vm';

export { type BackupJob, jobsOf, slotsLeftOut } from './backups';
export type * from './cluster';
export type { Container } from './container';
export { type Ha, type Nic, nicPlace, possibleNodes, type Replication } from './guest';
export { type Boot, type Card, pciPlace, type Snippet, type Vm } from './vm';
export { copiesOf, type Volume, volumesOf } from './volumes';

export type Guest = Vm | Container;

export interface Proxmox extends Infrastructure {
  readonly vms: readonly Vm[];
  readonly containers: readonly Container[];
  /** VMs and containers together, in the order of the file. */
  readonly guests: readonly Guest[];
  /** The pools that siteform creates, each after its parent. */
  readonly pools: readonly string[];
  readonly backups: readonly BackupJob[];
}

export function resolveProxmox(file: Parsed<ProxmoxFile>, platform: PlatformContext): Proxmox {
  const infrastructure = resolveInfrastructure(file, platform);
  const vmSettings = declared(file.value.vms, file.at.get('vms'));
  const containerSettings = declared(file.value.containers, file.at.get('containers'));
  const keptApart = new Set(
    [...vmSettings, ...containerSettings].flatMap(({ name, ha }) =>
      ha?.apart_from?.length ? [name, ...ha.apart_from] : [],
    ),
  );
  const context = { ...platform, ...infrastructure, keptApart };

  const vms = vmSettings.map((vm) => resolveVm(vm, context));
  const containers = containerSettings.map((container) => resolveContainer(container, context));
  const guests = [...vms, ...containers].sort((a, b) => a.at.start - b.at.start);

  const existing = new Set(infrastructure.cluster.existingPools.flatMap(withParents));
  const named = new Set(guests.flatMap(({ pool }) => (pool ? withParents(pool) : [])));
  const pools = [...named].filter((pool) => !existing.has(pool)).sort();
  const backups = resolveBackups(file, guests, infrastructure.cluster.ownerTag);
  return { ...infrastructure, vms, containers, guests, pools, backups };
}

function withParents(pool: string): string[] {
  return pool.split('/').map((_, index, levels) => levels.slice(0, index + 1).join('/'));
}

export function coresOf(guest: Guest): number {
  return guest.cores * (guest.kind === 'vm' ? guest.sockets : 1);
}
