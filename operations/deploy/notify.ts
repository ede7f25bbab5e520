import { Redactor } from '../../clients/secrets';
import { post } from '../../clients/webhook';
import type { Site } from '../../config/model';
import { Declined } from '../../lib/errors';

const LONGEST = 500;

/** Does `work`, which returns a line on what it did, and tells the site's webhook how that ended. */
export async function announcing(site: Site, work: () => Promise<string>): Promise<void> {
  const outcome = await work().catch(async (error: unknown) => {
    if (!(error instanceof Declined)) await announce(site, `the deploy failed: ${(error as Error).message}`);
    throw error;
  });
  await announce(site, outcome);
}

async function announce(site: Site, outcome: string): Promise<void> {
  const secret = site.settings.notify?.url.secret;
  if (secret === undefined) return;
  const redactor = Redactor.forSite(site);
  const text = redactor.redact(`siteform, ${site.name}: ${outcome}`).replace(/\s+/g, ' ');
  const variable = `TF_VAR_${secret}`;
  await post(process.env[variable]?.trim() ?? '', text.slice(0, LONGEST)).catch((error: Error) =>
    console.error(redactor.redact(`warning: nothing was posted to the webhook in ${variable}: ${error.message}`)),
  );
}
