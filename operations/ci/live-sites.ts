import { basename } from 'node:path';
import { findSites } from '../../config/folder/find';
import { loadSite } from '../../config/load';
import { matches } from '../../config/machines/selection';
import { SiteformError } from '../../lib/errors';

function patternsIn(env: NodeJS.ProcessEnv): string[] {
  return (env.SITEFORM_LIVE_SITES ?? '').split(/[\s,]+/).filter(Boolean);
}

/** Whether the workflows may plan and deploy a site. None is live until the repository says so. */
export function isLive(site: string, env: NodeJS.ProcessEnv): boolean {
  return patternsIn(env).some((pattern) => matches(pattern, site));
}

/** All live sites, or the one that was asked for. A misspelt name must not pass for a site with nothing to do. */
export function liveSites(sitesDir: string, env: NodeJS.ProcessEnv, wanted?: string): string[] {
  const sites = findSites(sitesDir, wanted ? [wanted] : []).map((dir) => basename(dir));
  const live = sites.filter((site) => isLive(site, env));
  if (wanted && live.length === 0) {
    throw new SiteformError(`\`${wanted}\` is not live: add it to the repository variable SITEFORM_LIVE_SITES`);
  }
  const stray = wanted ? undefined : patternsIn(env).find((pattern) => !sites.some((site) => matches(pattern, site)));
  if (stray) throw new SiteformError(`SITEFORM_LIVE_SITES names \`${stray}\`, and there is no such site`);
  return live;
}

/** Why a workflow must leave a site alone, if it must. */
export function obstacleTo(site: string, sitesDir: string): string | undefined {
  const [dir = ''] = findSites(sitesDir, [site]);
  const settings = loadSite(dir).site?.settings;
  if (!settings || (settings.state?.backend ?? 'local') !== 'local') return undefined;
  return `\`${site}\` keeps its state in a local file, which a workflow neither has nor keeps: set \`state\` in its site.yaml`;
}
