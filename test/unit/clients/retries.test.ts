import { once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { HetznerProject } from '../../../clients/hetzner';
import { agentFor, type Request, send } from '../../../clients/http';

type Answer = (response: ServerResponse) => void;

function refuse(status: number, retryAfterS = 0.001): Answer {
  return (response) => response.writeHead(status, { 'retry-after': retryAfterS }).end();
}
const hangUp: Answer = (response) => response.socket!.destroy();
const staySilent: Answer = () => {};

let server: Server;
afterEach(() => server.close().closeAllConnections());

/** A server that gives these answers first, and then a good one. */
async function apiThat(...answers: Answer[]) {
  const requests: { body: string; at: number }[] = [];
  server = createServer(async (request, response) => {
    requests.push({ body: await text(request), at: Date.now() });
    (answers.shift() ?? (() => response.end('{"servers": [1]}')))(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = new URL(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  const ask = (method: Request['method'], timeoutS?: number) =>
    send(url, { method, headers: {}, body: method === 'GET' ? undefined : 'é=1', dispatcher: agentFor({}), timeoutS });
  return { url, requests, ask };
}

test.each(['POST', 'PUT', 'PATCH', 'DELETE'] as const)('after 429, a %s is sent again, whole', async (method) => {
  const { ask, requests } = await apiThat(refuse(429), refuse(429));
  expect(await ask(method)).toMatchObject({ status: 200, json: { servers: [1] } });
  expect(requests.map(({ body }) => body)).toEqual(['é=1', 'é=1', 'é=1']);
});

test('the pause is no shorter than Retry-After', async () => {
  const { ask, requests } = await apiThat(refuse(429, 2));
  expect((await ask('GET')).status).toBe(200);
  expect(requests[1]!.at - requests[0]!.at).toBeGreaterThan(1900);
});

test('a read outlasts passing faults', async () => {
  const { url } = await apiThat(hangUp, refuse(429), refuse(502), refuse(503), refuse(504));
  const project = new HetznerProject({ HCLOUD_ENDPOINT: url.origin, HCLOUD_TOKEN: 'token' });
  expect(await project.list('servers')).toEqual([1]);
});

test('a fault that lasts is the reply to the sixth attempt', async () => {
  const { ask, requests } = await apiThat(...Array(7).fill(refuse(429)));
  expect(await ask('GET')).toMatchObject({ status: 429, reason: 'Too Many Requests' });
  expect(requests).toHaveLength(6);
});

test.each([
  ['GET', 403],
  ['GET', 500],
  ['GET', 595],
  ['PUT', 502],
  ['POST', 503],
  ['DELETE', 504],
] as const)('a %s that is answered with %i is not repeated', async (method, status) => {
  const { ask, requests } = await apiThat(refuse(status));
  expect((await ask(method)).status).toBe(status);
  expect(requests).toHaveLength(1);
});

test.each(['POST', 'PUT', 'DELETE'] as const)('a %s that may have arrived is not repeated', async (method) => {
  const { ask, requests } = await apiThat(hangUp);
  await expect(ask(method)).rejects.toThrow(/^cannot reach/);
  expect(requests).toHaveLength(1);
});

test('half an answer is no answer', async () => {
  const half: Answer = (response) => response.writeHead(200).write('{"servers', () => hangUp(response));
  await expect((await apiThat(half, half)).ask('GET')).rejects.toThrow(/^cannot reach/);
});

test('silence ends with the time for an answer', async () => {
  await expect((await apiThat(staySilent)).ask('GET', 0.1)).rejects.toThrow('no answer in 0.1 seconds');
});
