// The user data of a NAT server and of a server behind it, run by the real cloud-init on throwaway hosts.
import { createServer } from 'node:http';
import { bootWith } from '../../support/cloud-init';
import type { Host } from '../../support/hosts';
import { describeAsRoot, Network } from '../../support/network';
import { siteOf } from '../../support/sites';

const HETZNER = `
  network:
    cidr: 10.0.0.0/16
    nat: { server_type: cx23, location: nbg1, subnet: 10.0.250.0/24 }
  pools:
    db: { count: 1, server_type: cx23, location: nbg1, image: debian-13, subnet: 10.0.1.0/24, public_ipv4: false, public_ipv6: false }`;
const [GATEWAY, EGRESS, OUTSIDE, RESOLVER] = ['10.0.0.1', '198.51.100.9', '198.51.100.80', '185.12.64.1'];

/** Answers each question for an IPv4 address with the one that it is given, and any other with none. */
const NAME_SERVER = `
import socket, sys
server = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
server.bind(("", 53))
while True:
    query, client = server.recvfrom(512)
    question = query[12 : query.index(0, 12) + 5]
    answer = bytes.fromhex("c00c00010001000000010004") + socket.inet_aton(sys.argv[1]) if question[-3] == 1 else b""
    server.sendto(query[:2] + bytes([0x81, 0x80, 0, 1, 0, bool(answer), 0, 0, 0, 0]) + question + answer, client)`;

describeAsRoot('a server behind NAT', () => {
  let net: Network;
  let [nat, db] = [] as unknown as [Host, Host];
  const { machines } = siteOf({ 'hetzner.yaml': HETZNER }) as any;

  const at = (address: string, script: string) => net.run('sh', ['-ec', script], { at: address });
  const seenAs = async (host: Host, name = 'example.org') =>
    (await host.run(`curl --silent --max-time 3 http://${name}/`, { reject: false })).stdout;
  /** A throwaway host's /proc/sys is plain files, so the kernel is told what they say. */
  const obeySysctl = async () =>
    at(nat.address, `echo ${await nat.read('/proc/sys/net/ipv4/ip_forward')} >/proc/sys/net/ipv4/ip_forward`);

  beforeAll(async () => {
    net = await Network.create();
    [nat, db] = await Promise.all([
      net.addHost({ name: 'nat-1', address: '10.0.250.1/16', moreAddresses: [EGRESS], containers: true }),
      net.addHost({ name: 'db-1', address: '10.0.1.1/16', containers: true }),
    ]);
    await net.listen(
      createServer((request, response) => response.end(request.socket.remoteAddress)),
      OUTSIDE,
      80,
    );
    for (const address of [GATEWAY, RESOLVER]) await net.addAddress(address);
    net.start('python3', ['-c', NAME_SERVER, OUTSIDE], { at: RESOLVER });
    // Hetzner's router, with the site's route.
    await at(
      GATEWAY,
      `sysctl -w net.ipv4.ip_forward=1 net.ipv4.conf.all.send_redirects=0 net.ipv4.conf.eth0.send_redirects=0
      ip route add 10.0.0.0/16 dev eth0; ip route replace default via ${nat.address}`,
    );
    await at(
      nat.address,
      'sysctl -w net.ipv4.ip_forward=0 net.ipv4.conf.all.send_redirects=0 net.ipv4.conf.eth0.send_redirects=0',
    );
    await at(db.address, 'ip route delete default');
  });
  afterAll(() => net.close());

  test("has no way out of its own, and from its first boot is seen at the NAT server's address", async () => {
    expect(await seenAs(db, OUTSIDE)).toBe('');
    await bootWith(nat, machines.get('nat-1').userData);
    await obeySysctl();
    await bootWith(db, `${machines.get('db-1').userData}phone_home: { url: "http://example.org/", tries: 1 }\n`);
    expect(await db.read('/var/log/cloud-init.log')).toContain('Read from http://example.org/ (200');
    expect(await seenAs(db)).toBe(EGRESS);
  });

  test('and again once both have rebooted', async () => {
    await nat.run('nft flush ruleset');
    await Promise.all([nat.stop(), db.stop()]);
    await at(db.address, 'ip route delete default');
    await Promise.all([nat.start(), db.start()]);
    await obeySysctl();
    expect(await seenAs(db)).toBe(EGRESS);
  });

  test('the NAT server lets no stranger in', async () => {
    await db.listen(
      createServer((_, response) => response.end('inside')),
      80,
    );
    const fromOutside = (route: string) =>
      at(
        OUTSIDE,
        `ip route replace ${db.address} ${route}; curl --silent --max-time 2 http://${db.address}/ || echo closed`,
      );
    await at(db.address, `ip route add ${OUTSIDE} dev eth0`);
    expect((await fromOutside('dev eth0')).stdout).toBe('inside');
    expect((await fromOutside(`via ${EGRESS} dev eth0 onlink`)).stdout).toBe('closed');
  });
});
