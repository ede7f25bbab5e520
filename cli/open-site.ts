// How a command that talks to the outside gets its site.
import type { Command } from 'commander';
import { withoutShared } from '../clients/env';
import { Redactor } from '../clients/secrets';
import type { Site } from '../config/model';
import { hideInOutput } from './output';
import { requireSite } from './sites';

export async function openSite(program: Command, name: string): Promise<Site> {
  const site = requireSite(program, name);
  await enter(site);
  return site;
}

/** Gives this process the variables of one site. It must then work on no other. */
export async function enter(site: Site): Promise<void> {
  await enterFolder(site);
  hideInOutput(Redactor.forSite(site));
}

/** The same for a site that does not load, or is not written yet. */
export async function enterFolder(folder: Pick<Site, 'dir' | 'secretsFile'>): Promise<void> {
  const { environmentOf } = await import('../clients/site-env');
  Object.assign(process.env, await environmentOf(folder, process.env, withoutShared(process.env)));
}
