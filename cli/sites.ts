// How commands get their sites.
import type { Command } from 'commander';
import { findSites, sitesDir } from '../config/folder/find';
import { type LoadedSite, loadSite } from '../config/load';
import type { Site } from '../config/model';
import { SiteformError } from '../lib/errors';
import { printDiagnostics } from './output';

export function sitesDirOf(program: Command): string {
  return sitesDir(program.opts<{ sites?: string }>().sites);
}

/** The named sites, or all. */
export function loadSites(program: Command, names: readonly string[]): LoadedSite[] {
  return findSites(sitesDirOf(program), names).map((dir) => loadSite(dir));
}

/** One site for a command to work on. Its diagnostics go to standard error, and an error ends the command. */
export function requireSite(program: Command, name: string): Site {
  const [loaded] = loadSites(program, [name]);
  printDiagnostics(loaded?.diagnostics ?? []);
  if (!loaded?.site) throw new SiteformError(`the site \`${name}\` has errors`);
  return loaded.site;
}
