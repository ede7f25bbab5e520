import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, connect, type Server } from 'node:net';
import { pipeline } from 'node:stream';
import { ProxmoxApi } from '../../../clients/proxmox/api';
import { Front } from '../../stand-ins/proxmox/server';

// All of 127.0.0.0/8 is this machine, but only 127.0.0.1 is exempt from the proxy.
const HOST = '127.0.0.2';
const UNCERTIFIED_HOST = '127.0.0.3';

async function listen(server: Server, address: string) {
  await once(server.listen(0, address), 'listening');
  return `${address}:${(server.address() as AddressInfo).port}`;
}

let front: Front;
let tunnels: string[];
let HTTPS_PROXY: string;
const proxy = createServer().on('connect', ({ url, headers }, client) => {
  if (headers['proxy-authorization'] !== `Basic ${btoa('me:secret')}`) return client.end('HTTP/1.1 407 Who\r\n\r\n');
  tunnels.push(url!);
  const { hostname, port } = new URL(`http://${url}`);
  client.write('HTTP/1.1 200 OK\r\n\r\n');
  pipeline(client, connect(Number(port), hostname), client, () => {});
});

beforeAll(async () => {
  front = new Front([HOST], async () => ({ data: 'answered' }));
  HTTPS_PROXY = `http://me:secret@${await listen(proxy, '127.0.0.1')}`;
});
beforeEach(() => (tunnels = []));
afterAll(() => {
  front.close();
  proxy.close();
});

async function ask(env: NodeJS.ProcessEnv, host = HOST) {
  const endpoint = `https://${await listen(front.newServer(), host)}`;
  return new ProxmoxApi({ endpoint }, { PROXMOX_VE_API_TOKEN: 'a@pve!b=c', ...env }).get('/version');
}

test('the certificate is judged through the proxy as it is without one', async () => {
  const SSL_CERT_FILE = front.certificateFile;
  await expect(ask({ HTTPS_PROXY })).rejects.toMatchObject({ isUntrustedCertificate: true });
  await expect(ask({ HTTPS_PROXY, SSL_CERT_FILE }, UNCERTIFIED_HOST)).rejects.toMatchObject({
    isUntrustedCertificate: true,
  });
  expect(await ask({ HTTPS_PROXY, SSL_CERT_FILE })).toBe('answered');
  expect(await ask({ https_proxy: HTTPS_PROXY, PROXMOX_VE_INSECURE: 'true' })).toBe('answered');
  expect(await ask({ HTTPS_PROXY: HTTPS_PROXY.replace('http://', ''), NO_PROXY: '10.0.0.0/8', SSL_CERT_FILE })).toBe(
    'answered',
  );
  expect(tunnels).toHaveLength(5);
});

test('NO_PROXY and this machine are reached directly, and HTTP_PROXY is not for HTTPS', async () => {
  const SSL_CERT_FILE = front.certificateFile;
  expect(await ask({ HTTPS_PROXY, SSL_CERT_FILE, NO_PROXY: `example.org, ${HOST}` })).toBe('answered');
  expect(await ask({ HTTPS_PROXY, SSL_CERT_FILE, NO_PROXY: 'fd00::/8,127.0.0.0/24' })).toBe('answered');
  expect(await ask({ HTTPS_PROXY, SSL_CERT_FILE, no_proxy: '*' })).toBe('answered');
  expect(await ask({ HTTPS_PROXY, SSL_CERT_FILE }, '127.0.0.1')).toBe('answered');
  expect(await ask({ HTTP_PROXY: HTTPS_PROXY, SSL_CERT_FILE })).toBe('answered');
  expect(tunnels).toEqual([]);
});

test("a proxy's refusal and a proxy that is no URL are errors, without the password", async () => {
  await expect(ask({ HTTPS_PROXY: HTTPS_PROXY.replace('secret', 'wrong') })).rejects.toThrow(
    /^cannot reach https:[/.:\d]+: Proxy response \(407\)[^@]*$/,
  );
  await expect(ask({ HTTPS_PROXY: 'me:secret@proxy:port' })).rejects.toThrow(/^HTTPS_PROXY must be a URL[^@]*$/);
});
