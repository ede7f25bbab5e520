import { createReadStream, existsSync, statSync } from 'node:fs';
import * as http from 'node:http';
import * as https from 'node:https';
import { join } from 'node:path';
import { Authority } from './authority';
import type { Host } from './hosts';
import type { Network } from './network';

const ADDRESS = '198.18.0.70';
const NAMES = [
  ...['developer.download.nvidia.com', 'download.docker.com', 'packages.linbit.com'],
  ...['ghcr.io', 'nvcr.io', 'registry.k8s.io', 'images.example.org'],
];

/** Stand-ins under the real systems' names, inside a network that has no route out. */
export class Internet {
  private readonly listeners = new Map<string, http.RequestListener>();

  /** Only `hosts` trust its certificate. */
  static async start(network: Network, hosts: readonly Host[] = network.hosts): Promise<Internet> {
    const [internet, authority] = [new Internet(), new Authority(network.dir)];
    const answer = internet.answer.bind(internet);
    await network.listen(http.createServer(answer), ADDRESS, 80);
    await network.listen(https.createServer(authority.issue(NAMES), answer), ADDRESS, 443);
    await network.addName(NAMES.join(' '), ADDRESS);
    const trust = 'tee /usr/local/share/ca-certificates/test.crt >>/etc/ssl/certs/ca-certificates.crt';
    await Promise.all(hosts.map((host) => host.run(trust, { input: authority.pem })));
    return internet;
  }

  /** `place` is a name, and perhaps the start of a path. The listener sees the rest of the path. */
  serve(place: string, listener: http.RequestListener): void {
    this.listeners.set(place, listener);
  }

  serveFolder(place: string, folder: string): void {
    this.serve(place, ({ url }, response) => {
      const file = join(folder, decodeURIComponent(url!));
      if (!existsSync(file)) return void response.writeHead(404).end();
      createReadStream(file).pipe(response.writeHead(200, { 'content-length': statSync(file).size }));
    });
  }

  private answer(request: http.IncomingMessage, response: http.ServerResponse): void {
    const whole = request.headers.host + request.url!;
    const [place, listener] = [...this.listeners].find(([each]) => whole.startsWith(`${each}/`)) ?? [];
    if (!place || !listener) return void response.writeHead(404).end();
    listener(Object.assign(request, { url: whole.slice(place.length) }), response);
  }
}
