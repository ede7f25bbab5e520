import { App } from 'cdktf';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { LoadedSite } from '../config/load';
import { stackFolder } from '../config/state/stack-folder';
import { renderOnce, withoutStackTraces } from './shortcuts';
import { SiteStack } from './site-stack';

export function stackFile(outDir: string, site: string): string {
  return join(stackFolder(outDir, site), 'cdk.tf.json');
}

/** Writes a stack for each site that has no errors. A site with errors loses its old one, which no longer matches it. */
export function synthesize(sites: readonly LoadedSite[], outDir: string): void {
  mkdirSync(outDir, { recursive: true });
  withoutStackTraces(() => {
    // CDKTF's validations would run `terraform version`, once for each `terraform_data`, and synth needs Node alone.
    const app = new App({ outdir: outDir, stackTraces: false, skipValidation: true });
    for (const { name, site } of sites) {
      if (site) renderOnce(new SiteStack(app, site));
      else rmSync(stackFile(outDir, name), { force: true });
    }
    app.synth();
  });
}
