import { volumesOf } from '../model';
import { parseSchedule } from '../schedule';
import { type ProxmoxRule, storageOf } from './rule';

const replicationOffZfs: ProxmoxRule = {
  name: 'replication-off-zfs',
  severity: 'error',
  why: 'Proxmox replicates only volumes on a `zfspool` storage. It skips shared ones, and refuses a job with any other local disk, or with nothing to copy.',
  *check({ guests }, site) {
    for (const guest of guests.filter(({ replication }) => replication)) {
      const storages = volumesOf(guest)
        .filter(({ replicate }) => replicate)
        .map(({ storage }) => storageOf(storage, site))
        .filter((storage) => !storage?.shared);
      const other = storages.find((storage) => storage && storage.type !== 'zfspool');
      if (!other && storages.length > 0) continue;
      yield {
        at: guest.at.get('replication'),
        message: other
          ? `\`${guest.name}\` has a disk on \`${other.name}\`, which is ${other.type}`
          : `\`${guest.name}\` has no local disk to replicate`,
        help: other ? 'move it to a ZFS pool, or set `replicate: false` on it' : 'remove `replication`',
      };
    }
  },
};

const replicationTarget: ProxmoxRule = {
  name: 'bad-replication-target',
  severity: 'error',
  why: "Proxmox has one replication job for each guest and target, and refuses one to the guest's own node.",
  *check({ guests }) {
    for (const { name, node, replication, at } of guests) {
      for (const [index, target] of replication?.to.entries() ?? []) {
        if (target !== node && replication?.to.indexOf(target) === index) continue;
        const message = `\`${name}\` is ${target === node ? 'on' : 'replicated to'} \`${target}\` already`;
        yield { at: at.get('replication', 'to', index), message, help: 'list each of the other nodes once' };
      }
    }
  },
};

const badSchedule: ProxmoxRule = {
  name: 'bad-schedule',
  severity: 'error',
  why: "The schedule of a replication or a backup is a Proxmox calendar event, `[weekdays] [date] [hours:]minutes`. It is not cron's syntax, and a bare number means minutes.",
  *check({ guests, backups }) {
    const replications = guests.flatMap(({ replication, at }) =>
      replication ? { ...replication, at: at.get('replication') } : [],
    );
    for (const { schedule, at } of [...replications, ...backups]) {
      if (parseSchedule(schedule)) continue;
      yield {
        at: at.get('schedule'),
        message: `\`${schedule}\` is not a calendar event`,
        help: 'write `*/15` for every quarter of an hour, `*/2:00` for every two hours, or `mon..fri 22:00`',
      };
    }
  },
};

export const replicationRules = [replicationOffZfs, replicationTarget, badSchedule];
