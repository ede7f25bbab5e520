import type { Site } from '../../config/model';
import { SiteformError } from '../../lib/errors';
import { allOf } from '../../lib/wording';
import { propose } from './prepare';
import { applyWithProgress } from './progress';
import { removeCredentials } from './saved-credentials';
import { Session, type SessionOptions } from './session';
import type { Approval } from './up';

export function down(site: Site, options: SessionOptions, approve: Approval): Promise<void> {
  const volumes =
    site.hetzner?.servers.flatMap((server) => server.volumes.map(({ id, protect }) => ({ name: id, protect }))) ?? [];
  const kept = [...site.machines.values(), ...volumes, ...(site.hetzner?.loadBalancers ?? [])]
    .filter(({ protect }) => protect)
    .map(({ name }) => name);
  if (kept.length > 0) {
    throw new SiteformError(
      `the site protects ${allOf(kept)}: set \`protect: false\` and run \`siteform up ${site.name}\` first`,
    );
  }

  return Session.run(site, 'down', options, async (session) => {
    const { plan, review } = await propose(session, 'down', { destroyAll: true });
    await approve(review, session);
    await applyWithProgress(session, plan);
    for (const file of removeCredentials(site)) console.log(`Removed ${file}`);
    console.log(`\n${site.name} is down.`);
  });
}
