import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { K3sCluster } from '../../config/k3s/model';
import type { Site } from '../../config/model';
import { k3sStepName } from '../../steps/k3s';
import type { Outputs } from './outputs';
import { runSiteStep } from './run-step';

/** The administrator's kubeconfig, from the first server that answers, with everything named after the cluster. */
export async function fetchK3sKubeconfig(site: Site, cluster: K3sCluster, outputs?: Outputs): Promise<string> {
  const dir = await mkdtemp(join(tmpdir(), 'siteform-'));
  try {
    const file = join(dir, 'kubeconfig');
    const variables = { k3s_kubeconfig_file: file };
    await runSiteStep(site, k3sStepName('kubeconfig', cluster.name), { variables, toStderr: true }, outputs);
    return await readFile(file, 'utf8');
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
