import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer, type Server } from 'node:https';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { ApiError } from './errors';

export interface Call {
  method: string;
  /** Below /api2/json, without a trailing slash, and still percent-encoded. */
  path: string;
  params: URLSearchParams;
  headers: IncomingMessage['headers'];
}

/** Proxmox's HTTPS front, with a certificate of its own for the given addresses. */
export class Front {
  private readonly folder = mkdtempSync(join(tmpdir(), 'proxmox-'));
  private readonly servers: Server[] = [];
  readonly certificateFile = join(this.folder, 'certificate.pem');

  constructor(
    addresses: string[],
    private readonly answer: (call: Call) => Promise<{ data: unknown }>,
  ) {
    const names = ['127.0.0.1', ...addresses].map((address) => `IP:${address}`).join(',');
    const command = `req -x509 -nodes -days 2 -subj /CN=${basename(this.folder)} -newkey ec -pkeyopt ec_paramgen_curve:P-256`;
    const files = ['-keyout', 'key.pem', '-out', this.certificateFile, '-addext', `subjectAltName=${names}`];
    execFileSync('openssl', [...command.split(' '), ...files], { cwd: this.folder, stdio: 'pipe' });
  }

  newServer() {
    const identity = { key: readFileSync(join(this.folder, 'key.pem')), cert: readFileSync(this.certificateFile) };
    const server = createServer(identity, (request, response) => void this.serve(request, response));
    // On a busy machine, closing an idle connection races with a client's next request.
    server.keepAliveTimeout = 0;
    this.servers.push(server);
    return server;
  }

  close() {
    for (const server of this.servers) server.close().closeAllConnections();
    rmSync(this.folder, { recursive: true, force: true });
  }

  private async serve(request: IncomingMessage, response: ServerResponse) {
    const headers = { 'content-type': 'application/json;charset=UTF-8' };
    try {
      const body = await this.answer(await readCall(request));
      response.writeHead(200, headers).end(JSON.stringify(body));
    } catch (error) {
      const { status, message, errors } =
        error instanceof ApiError ? error : new ApiError(599, `fault in the stand-in: ${(error as Error).stack}`);
      const reason = message.split('\n')[0]!.replace(/[^ -~]/g, '?');
      response.writeHead(status, reason, headers).end(JSON.stringify({ data: null, message: `${message}\n`, errors }));
    }
  }
}

async function readCall(request: IncomingMessage): Promise<Call> {
  const { method = 'GET', headers } = request;
  const url = new URL(request.url!, 'https://proxmox');
  const body = await text(request);
  if (!url.pathname.startsWith('/api2/json/')) throw new ApiError(501, `no such file '${url.pathname}'`);
  if (body && (method === 'GET' || method === 'DELETE'))
    throw new ApiError(501, `Unexpected content for method '${method}'`);
  const fields =
    body && headers['content-type']?.includes('json') ? toParams(JSON.parse(body)) : new URLSearchParams(body);
  const params = new URLSearchParams([...url.searchParams, ...fields]);
  return { method, headers, params, path: url.pathname.slice('/api2/json'.length).replace(/\/+$/, '') };
}

export function toParams(values: Record<string, unknown>) {
  const pairs = Object.entries(values).flatMap(([name, value]) =>
    [value ?? []]
      .flat()
      .map((item): [string, string] => [name, String(typeof item === 'boolean' ? Number(item) : item)]),
  );
  return new URLSearchParams(pairs);
}
