// `siteform backup`.
import type { Site } from '../../config/model';
import { jobsOf } from '../../config/proxmox/model';
import { SiteformError } from '../../lib/errors';
import { allOf } from '../../lib/wording';
import { Session, type SessionOptions } from '../deploy/session';
import { etcdOf } from './etcd';
import { Guests } from './guests';
import type { Point } from './point';
import { allSubjects, isTalos, subjectsNamed } from './subjects';

export interface BackupOptions extends SessionOptions {
  readonly list?: boolean;
  /** For guests. @default - that of a job that names the guest */
  readonly storage?: string;
}

export interface Outcome {
  readonly points: readonly Point[];
  /** One that fails does not keep the others from their turn. */
  readonly failures: readonly string[];
}

/** With no names: all that the site keeps backups of. */
export function backup(site: Site, names: readonly string[], { list, storage, out }: BackupOptions): Promise<Outcome> {
  const all = allSubjects(site);
  const { guests, clusters } =
    names.length > 0
      ? subjectsNamed(site, names)
      : {
          guests: all.guests.filter(
            (guest) => list || storage || jobsOf(guest, site.proxmox?.backups ?? []).length > 0,
          ),
          clusters: all.clusters.filter((cluster) => !isTalos(cluster) || cluster.snapshots),
        };
  if (guests.length + clusters.length === 0 && !list) {
    throw new SiteformError(`\`${site.name}\` has no backup job and no \`snapshots\`: add one, or pass --storage`);
  }

  return Session.run(site, 'plan', { out }, async (session) => {
    const outcome = { points: [] as Point[], failures: [] as string[] };
    const attempt = async (work: Promise<Point | Point[]>): Promise<void> => {
      try {
        outcome.points.push(...[await work].flat());
      } catch (error) {
        if (!(error instanceof SiteformError)) throw error;
        outcome.failures.push(session.redactor.redact(error.message));
      }
    };
    for (const live of guests.length > 0 ? await Guests.of(session, guests) : []) {
      for (const guest of guests.filter((each) => live.proxmox.guests.includes(each))) {
        await attempt(list ? live.pointsOf(guest) : live.backUp(guest, storage));
      }
      if (list && names.length === 0) await attempt(live.orphans());
      const unread = list ? (await live.archives.catalog).unread : [];
      if (unread.length > 0) outcome.failures.push(`the backups on ${allOf(new Set(unread))} cannot be listed`);
    }
    for (const cluster of clusters) {
      const etcd = etcdOf(cluster, session);
      await attempt(list ? etcd.list() : etcd.save('on-demand'));
    }
    return outcome;
  });
}
