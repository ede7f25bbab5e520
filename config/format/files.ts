import type * as z from 'zod';
import { hetznerFile } from '../hetzner/schema';
import { k3sFile } from '../k3s/schema';
import { linstorFile } from '../linstor/schema';
import { llamacppFile } from '../llamacpp/schema';
import { proxmoxFile } from '../proxmox/schema';
import { siteFile } from '../settings/schema';
import { talosFile } from '../talos/schema';
import type { FileSpec, Parsed } from './file';

/** The files that a site may have, by their name without `.yaml`. */
export const SITE_FILES = {
  site: siteFile,
  proxmox: proxmoxFile,
  hetzner: hetznerFile,
  linstor: linstorFile,
  talos: talosFile,
  k3s: k3sFile,
  llamacpp: llamacppFile,
} satisfies Record<string, FileSpec>;

export type SiteFiles = {
  readonly [Stem in keyof typeof SITE_FILES]?: Parsed<z.output<(typeof SITE_FILES)[Stem]['schema']>>;
};
