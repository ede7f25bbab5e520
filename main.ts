// The CDKTF app: one stack for each site, named after its folder.
import { hasErrors } from './config/diagnostics/diagnostic';
import { renderDiagnostics } from './config/diagnostics/render';
import { findSites, sitesDir } from './config/folder/find';
import { loadSite } from './config/load';
import { SiteformError } from './lib/errors';
import { synthesize } from './stacks/synth';

try {
  const sites = findSites(sitesDir()).map((dir) => loadSite(dir));
  const diagnostics = sites.flatMap((site) => site.diagnostics);
  process.stderr.write(renderDiagnostics(diagnostics, 'text'));
  synthesize(sites, process.env.CDKTF_OUTDIR ?? 'cdktf.out');
  if (hasErrors(diagnostics)) process.exitCode = 1;
} catch (error) {
  if (!(error instanceof SiteformError)) throw error;
  console.error(`error: ${error.message}`);
  process.exitCode = error.exitCode;
}
