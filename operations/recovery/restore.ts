// `siteform restore`.
import type { Site } from '../../config/model';
import { SiteformError } from '../../lib/errors';
import { machinesNamed } from '../deploy/scope';
import { Session } from '../deploy/session';
import type { Approvals, RestoreOptions } from './options';
import { restoreCluster } from './restore-cluster';
import { restoreGuest } from './restore-guest';
import { subjectsNamed } from './subjects';

/** Returns what to tell the user. */
export function restore(site: Site, name: string, given: RestoreOptions, approvals: Approvals): Promise<string> {
  const { guests, clusters } = subjectsNamed(site, [name]);
  const [subject, another] = [...guests, ...clusters];
  if (!subject || another) throw new SiteformError(`\`${name}\` matches several guests: restore one at a time`, 2);
  const isGuest = 'vmid' in subject;
  if (!isGuest && given.as !== undefined) throw new SiteformError('--as is for a guest, and not for a cluster', 2);
  if (isGuest && given.rebuild?.length) throw new SiteformError("--rebuild is for a cluster's voters", 2);
  const options = { ...given, allowPowerCut: machinesNamed(site, '--allow-power-cut', given.allowPowerCut) };
  return Session.run(site, 'up', options, (session) =>
    isGuest ? restoreGuest(session, subject, options, approvals) : restoreCluster(session, subject, options, approvals),
  );
}
