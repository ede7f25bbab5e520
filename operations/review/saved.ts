import { readFileSync } from 'node:fs';
import type { Plan } from '../../clients/engine/formats';
import { Redactor } from '../../clients/secrets';
import type { Site } from '../../config/model';
import { Source } from '../../config/yaml/source';
import { SiteformError } from '../../lib/errors';

/** Reads what `show -json` printed for a plan. The redactor knows the secrets that are in the file, too. */
export function readSavedPlan(site: Site, file: string): { plan: Plan; redactor: Redactor } {
  const bytes = readFileSync(file);
  const plan = parse(() => Source.decode(file, bytes).text);
  if (!plan?.planned_values) {
    throw new SiteformError(`${file} is not a plan in JSON: make one with \`tofu show -json PLANFILE\``, 2);
  }
  if (plan.errored) throw new SiteformError(`the plan in ${file} ended in an error, and may be incomplete`);
  const secrets = Object.entries(plan.variables ?? {}).filter(([name]) => site.settings.secrets.has(name));
  return {
    plan,
    redactor: Redactor.forSite(
      site,
      secrets.map(([, { value }]) => String(value)),
    ),
  };
}

/** The parser's own error would quote the file. */
function parse(read: () => string): Plan | undefined {
  try {
    return JSON.parse(read());
  } catch {
    return undefined;
  }
}
