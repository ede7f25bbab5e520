/* eslint-disable @typescript-eslint/no-require-imports */
import type * as z from 'zod';
import type { hetznerFile } from '../hetzner/schema';
import type { k3sFile } from '../k3s/schema';
import type { linstorFile } from '../linstor/schema';
import type { llamacppFile } from '../llamacpp/schema';
import type { proxmoxFile } from '../proxmox/schema';
import { siteFile } from '../settings/schema';
import type { talosFile } from '../talos/schema';
import type { FileSpec, Parsed } from './file';

/**
 * The files that a site may have, by their name without `.yaml`.
 * Building a schema takes longer than checking a file with it, so each is loaded only for a site that has its file.
 */
export const SITE_FILES = {
  site: (): typeof siteFile => siteFile,
  proxmox: (): typeof proxmoxFile => require('../proxmox/schema').proxmoxFile,
  hetzner: (): typeof hetznerFile => require('../hetzner/schema').hetznerFile,
  linstor: (): typeof linstorFile => require('../linstor/schema').linstorFile,
  talos: (): typeof talosFile => require('../talos/schema').talosFile,
  k3s: (): typeof k3sFile => require('../k3s/schema').k3sFile,
  llamacpp: (): typeof llamacppFile => require('../llamacpp/schema').llamacppFile,
} satisfies Record<string, () => FileSpec>;

export type SiteFiles = {
  readonly [Stem in keyof typeof SITE_FILES]?: Parsed<z.output<ReturnType<(typeof SITE_FILES)[Stem]>['schema']>>;
};
