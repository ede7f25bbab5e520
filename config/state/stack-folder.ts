import { join } from 'node:path';

/** A stack is named after its site's folder, but CDKTF allows no white space in the name. */
export function stackName(site: string): string {
  return site.replace(/\s/g, '-');
}

/** The folder that a site's stack is written to, and that Terraform runs in. */
export function stackFolder(outDir: string, site: string): string {
  return join(outDir, 'stacks', stackName(site));
}
