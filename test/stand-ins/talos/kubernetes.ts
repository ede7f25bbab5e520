import { mkdtempSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Kubernetes } from '../../support/kubernetes';
import { toolPath } from '../../support/tools';

/**
 * A PATH on which the real kubectl and Helm call this API server, which does not trust the keys that the stand-in provider
 * hands out. With `repository`, Helm takes every chart from there.
 */
export function pathTo(kube: Kubernetes, path: string, repository?: string): string {
  const dir = mkdtempSync(join(kube.network.dir, 'bin-'));
  const args = repository ? `"\${@/#--repo=*/--repo=${repository}}"` : '"$@"';
  for (const [program, server] of Object.entries({ kubectl: '--server', helm: '--kube-apiserver' })) {
    const script = `#!/bin/bash\nexec ${toolPath(program)} ${args} --kubeconfig=${kube.kubeconfig} ${server}=${kube.url}\n`;
    writeFileSync(join(dir, program), script, { mode: 0o755 });
  }
  return [dir, path].join(delimiter);
}
