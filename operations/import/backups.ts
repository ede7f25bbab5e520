import { covers, isPlainJob } from '../../clients/proxmox/catalog';
import { isOn, parseProperties, splitList } from '../../clients/proxmox/properties';
import type { LiveBackupJob } from '../../clients/proxmox/types';
import { parseSchedule } from '../../config/proxmox/schedule';
import { type Draft, type Settings, unlessEmpty } from './draft';

/** The jobs that back up any of these guests. One that is for more than a list of them is read-only. */
export function backupsOf(jobs: readonly LiveBackupJob[], drafts: readonly Draft[]): Settings | undefined {
  const entries = jobs
    .filter((job) => !whyLeftOut(job))
    .flatMap((job) => {
      const rank = ({ guest }: Draft): number => splitList(job.vmid).indexOf(String(guest.vmid));
      const guests = drafts
        .filter(({ guest }) => covers(job, guest))
        .sort((a, b) => rank(a) - rank(b))
        .map(({ name }) => name);
      const isWhole = isPlainJob(job) && splitList(job.vmid).length === guests.length;
      const { storage = 'local', schedule, mode } = job;
      const settings = { storage, schedule, guests, keep: keepOf(job), mode };
      return guests.length > 0 ? [[job.id, { adopt: isWhole || { read_only: true }, ...settings }]] : [];
    });
  return unlessEmpty(Object.fromEntries(entries));
}

export function whyLeftOut({ id, enabled, schedule = '' }: LiveBackupJob): string | undefined {
  if (!isOn(enabled, true)) return 'it is disabled';
  if (id.includes(':')) return 'it is in vzdump.cron, and has no lasting id. Make it anew in Proxmox';
  return parseSchedule(schedule) ? undefined : `siteform cannot read its schedule, \`${schedule}\``;
}

function keepOf({ 'prune-backups': given = {} }: LiveBackupJob): Settings | undefined {
  const counts = Object.entries(typeof given === 'string' ? parseProperties(given) : given)
    .map(([key, number]) => [key.replace('keep-', ''), Number(number)] as const)
    .filter(([period, number]) => period !== 'all' && number > 0);
  return unlessEmpty(Object.fromEntries(counts));
}
