import { catalogOf, covers, isPlainJob } from '../../../clients/proxmox/catalog';
import { isOn, splitList } from '../../../clients/proxmox/properties';
import type { LiveBackupJob, LiveGuest } from '../../../clients/proxmox/types';
import type { BackupJob } from '../../../config/proxmox/model';
import { longestGap } from '../../../config/proxmox/schedule';
import { ownerIn } from '../../../config/proxmox/spec/guest';
import { duration, moment } from '../../../lib/time';
import { allOf } from '../../../lib/wording';
import { type ClusterRule, DOES_NOT_EXIST, type ProxmoxSubject, suggestion } from '../rule';

/** For a schedule that goes by the date. */
const YEAR_MINUTES = 366 * 24 * 60;

/** Each job with what Proxmox has under its id. None, if the token may not read them. */
async function pairs({ proxmox, live }: ProxmoxSubject): Promise<[BackupJob, LiveBackupJob | undefined][]> {
  const jobs = proxmox.backups.length > 0 ? await live.backupJobs() : undefined;
  return jobs ? proxmox.backups.map((job) => [job, jobs.find(({ id }) => id === job.id)]) : [];
}

async function guestsOf({ guests }: BackupJob, { live }: ProxmoxSubject): Promise<(LiveGuest & { name: string })[]> {
  const found = await Promise.all(guests.map(async ({ name, vmid }) => ({ name, guest: await live.guest(vmid) })));
  return found.flatMap(({ name, guest }) => (guest ? { ...guest, name } : []));
}

const missingJob: ClusterRule = {
  ...DOES_NOT_EXIST,
  async *check(subject) {
    for (const [{ id, adopt, at }, found] of await pairs(subject)) {
      if (found || !adopt) continue;
      const known = (await subject.live.backupJobs())?.map((job) => job.id) ?? [];
      yield {
        at: at.key,
        message: `Proxmox has no backup job \`${id}\``,
        help: suggestion(id, known, 'remove `adopt`'),
      };
    }
  },
};

const jobConflict: ClusterRule = {
  name: 'backup-job-conflict',
  severity: 'error',
  why: "siteform changes only a backup job that is the site's. One that also serves other guests, or chooses them by pool or node, can only be read.",
  async *check(subject) {
    const { cluster } = subject.proxmox;
    for (const [{ id, adopt, guests, at }, found] of await pairs(subject)) {
      if (!found || adopt?.readOnly) continue;
      const others = splitList(found.vmid).filter((vmid) => !guests.some((guest) => String(guest.vmid) === vmid));
      if (!adopt && ownerIn(found['notes-template']) !== cluster.ownerTag) {
        yield {
          at: at.key,
          message: `Proxmox has a backup job \`${id}\` without the site's note`,
          help: 'choose another name',
        };
      } else if (adopt && (others.length > 0 || !isPlainJob(found))) {
        const message = `the job \`${id}\` is for more than these guests, or has settings that siteform cannot keep`;
        yield { at: at.get('adopt'), message, help: 'name them all, or write `adopt: { read_only: true }`' };
      }
    }
  },
};

const backupFailing: ClusterRule = {
  name: 'backup-failing',
  severity: 'warning',
  why: 'Proxmox tells of a failed backup only by its own notifications, which often go nowhere.',
  async *check(subject) {
    const { live } = subject;
    for (const [job, found] of await pairs(subject)) {
      if (!found) continue;
      const guests = await guestsOf(job, subject);
      const left = guests.filter((guest) => !covers(found, guest)).map(({ name }) => name);
      const help = job.adopt?.readOnly ? 'change it in Proxmox' : `run \`siteform up ${subject.site.name}\``;
      if (!isOn(found.enabled, true)) yield { at: job.at.key, message: `\`${job.name}\` is disabled`, help };
      else if (left.length > 0) yield { at: job.at.key, message: `\`${job.name}\` leaves out ${allOf(left)}`, help };

      const { archives } = await catalogOf(live);
      for (const { name, vmid, node } of guests) {
        const last = archives.find((each) => each.vmid === vmid && each.storage === job.storage);
        if (last?.verification?.state === 'failed') {
          const message = `the last backup of \`${name}\`, ${last.volid}, has failed its verification`;
          yield { at: job.at.key, message, help: `take another with \`siteform backup ${subject.site.name} ${name}\`` };
        }
        // A run of several guests names none, so it counts against those that it has left without a backup.
        const runs = (await live.isOnline(node)) ? await live.backupRuns(node) : [];
        const run = runs.find(({ id }) => !id || Number(id) === vmid);
        if (!run || /^(OK|WARNINGS)/.test(run.status) || (last?.ctime ?? 0) >= run.starttime) continue;
        yield {
          at: job.at.key,
          message: `a backup on \`${node}\` failed at ${moment(run.starttime)} (${run.status}), and \`${name}\` has had none since`,
          help: `read that task's log, or try \`siteform backup ${subject.site.name} ${name}\``,
        };
      }
    }
  },
};

const backupOverdue: ClusterRule = {
  name: 'backup-overdue',
  severity: 'warning',
  why: 'A job does not make up for a run that it missed, as while its node was off. A backup is overdue when it is twice as old as the schedule allows.',
  async *check(subject) {
    const { live, site } = subject;
    for (const [job, found] of await pairs(subject)) {
      if (!found || !(await live.may('/vms', 'VM.Backup'))) continue;
      const { archives, unread } = await catalogOf(live);
      const gap = longestGap(job.schedule) ?? YEAR_MINUTES;
      for (const { name, vmid } of unread.includes(job.storage) ? [] : await guestsOf(job, subject)) {
        const last = archives.find((each) => each.vmid === vmid && each.storage === job.storage);
        if (last && Date.now() / 1000 - last.ctime <= 2 * 60 * gap) continue;
        const since = last ? `since ${moment(last.ctime)}, although the job runs every ${duration(gap)}` : 'yet';
        yield {
          at: job.at.get('schedule'),
          message: `\`${name}\` has had no backup on \`${job.storage}\` ${since}`,
          help: `take one with \`siteform backup ${site.name} ${name}\`, and see that the job runs`,
        };
      }
    }
  },
};

export const backupRules = [missingJob, jobConflict, backupFailing, backupOverdue];
