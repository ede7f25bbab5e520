/* eslint-disable @typescript-eslint/no-require-imports -- Building a schema is most of what a small `check` does, so each waits until a site has its file. */
import type * as z from 'zod';
import type { hetznerFile } from '../hetzner/schema';
import type { k3sFile } from '../k3s/schema';
import type { linstorFile } from '../linstor/schema';
import type { llamacppFile } from '../llamacpp/schema';
import type { proxmoxFile } from '../proxmox/schema';
import { siteFile } from '../settings/schema';
import type { talosFile } from '../talos/schema';
import type { FileSpec, Parsed } from './file';

/** The files that a site may have, by their name without `.yaml`. */
export const SITE_FILES = {
  site: siteFile,
  get proxmox(): typeof proxmoxFile {
    return require('../proxmox/schema').proxmoxFile;
  },
  get hetzner(): typeof hetznerFile {
    return require('../hetzner/schema').hetznerFile;
  },
  get linstor(): typeof linstorFile {
    return require('../linstor/schema').linstorFile;
  },
  get talos(): typeof talosFile {
    return require('../talos/schema').talosFile;
  },
  get k3s(): typeof k3sFile {
    return require('../k3s/schema').k3sFile;
  },
  get llamacpp(): typeof llamacppFile {
    return require('../llamacpp/schema').llamacppFile;
  },
} satisfies Record<string, FileSpec>;

export type SiteFiles = {
  readonly [Stem in keyof typeof SITE_FILES]?: Parsed<z.output<(typeof SITE_FILES)[Stem]['schema']>>;
};
