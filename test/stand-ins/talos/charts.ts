import { cpSync, existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, join } from 'node:path';
import type { Kubernetes } from '../../support/kubernetes';
import type { Network } from '../../support/network';

/** Serves the small chart beside this file under each `[name, version]`, as a Helm repository. It returns the URL. */
export async function serveCharts(network: Network, address: string, charts: [string, string][]): Promise<string> {
  const dir = mkdtempSync(join(network.dir, 'charts-'));
  cpSync(join(__dirname, 'chart'), join(dir, 'source'), { recursive: true });
  for (const [name, version] of charts) {
    writeFileSync(join(dir, 'source/Chart.yaml'), JSON.stringify({ apiVersion: 'v2', name, version }));
    await network.run('helm', ['package', 'source'], { cwd: dir });
  }
  await network.run('helm', ['repo', 'index', '.'], { cwd: dir });

  const server = createServer(({ url }, response) => {
    const file = join(dir, basename(url!));
    if (existsSync(file)) response.end(readFileSync(file));
    else response.writeHead(404).end();
  });
  await network.listen(server, address, 8080);
  return `http://${address}:8080`;
}

/** What a release of that chart was installed with. */
export async function installed(kube: Kubernetes, name: string, namespace = 'kube-system') {
  const { version, values } = (await kube.get(`/api/v1/namespaces/${namespace}/configmaps/${name}`)).data;
  return { version, values: JSON.parse(values) };
}
