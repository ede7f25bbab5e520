import { fresh, Proxmox, type Question } from '../../stand-ins/proxmox';

const DC = '/cluster/firewall';
const VM = '/nodes/ash/qemu/100/firewall';
const ACCEPT = { type: 'in', action: 'ACCEPT', enable: 1 };

function cluster() {
  const pve = new Proxmox(fresh.office);
  pve.makeGuest(100, { name: 'web', config: { net0: 'virtio,bridge=vmbr0,firewall=1', net1: 'virtio,bridge=vmbr0' } });
  return pve;
}

test.each([
  [{ source: '10.0.0.1,fd00::1' }, 'mixed ipv4/ipv6 addresses in address list'],
  [{ source: 'fd00::/64', proto: 'icmp' }, 'mixed ipv4/ipv6 addresses in rule'],
  [{ source: '10.0.0.5/24' }, 'invalid IP address'],
  [{ source: '10.0.0.1-10.0.0.4,10.0.0.9' }, 'range in a list'],
  [{ source: Array(60).fill('10.0.0.1').join() }, '512 characters'],
  [{ source: '+management' }, 'no such ipset'],
  [{ dport: '22' }, "'dport' requires this property"],
  [{ dport: '22', proto: 'vrrp' }, 'does not support ports'],
  [{ dport: '1-5', proto: 'tcp' }, 'invalid port'],
  [{ dport: Array(8).fill('1:2').join(), proto: 'tcp' }, 'too many entries'],
  [{ iface: 'eth0' }, 'regex pattern'],
])('the rule %j is refused', (rule, reason) => {
  expect(() => cluster().call('POST', `${VM}/rules`, { ...ACCEPT, ...rule })).toThrow(reason);
});

test('a new rule is at the top and off, and a move changes nothing else', () => {
  const pve = cluster();
  for (const comment of 'cba') pve.call('POST', `${DC}/rules`, { type: 'in', action: 'DROP', comment, pos: 9 });
  const [{ digest }] = pve.call('GET', `${DC}/rules`);
  pve.call('PUT', `${DC}/rules/0`, { moveto: 2, enable: 1, digest });
  expect(pve.call('GET', `${DC}/rules`).map((rule: any) => rule.comment + rule.enable)).toEqual(['b0', 'a0', 'c0']);
  expect(() => pve.call('DELETE', `${DC}/rules/0`, { digest })).toThrow('modified configuration');
  const auditor = pve.access.addToken(['Sys.Audit', 'VM.Audit']);
  expect(() => pve.call('DELETE', `${DC}/rules/0`, {}, auditor)).toThrow('(/, Sys.Modify)');
  expect(() => pve.call('PUT', `${VM}/options`, { enable: 1 }, auditor)).toThrow('VM.Config.Network');
});

test('a set holds networks without host bits, and none that is everything', () => {
  const pve = cluster();
  pve.call('POST', `${DC}/ipset`, { name: 'ours' });
  for (const cidr of ['10.1.0.7/24', '10.2.0.1/32']) pve.call('POST', `${DC}/ipset/ours`, { cidr });
  expect(() => pve.call('POST', `${DC}/ipset/ours`, { cidr: '0.0.0.0/0' })).toThrow('zero prefix');
  pve.call('DELETE', `${DC}/ipset/ours/10.1.0.0/24`);
  expect(pve.call('GET', `${DC}/ipset/ours`)).toMatchObject([{ cidr: '10.2.0.1' }]);
  expect(() => pve.call('DELETE', `${DC}/ipset/ours`)).toThrow('not empty');
});

test("a guest's file follows its clones and backups, and goes with it", () => {
  const pve = cluster();
  pve.call('POST', `${VM}/rules`, ACCEPT);
  const backup = pve.backUp(100);
  pve.clone(100, 101);
  pve.delete(100);
  expect([...pve.guestFirewalls.keys()]).toEqual([101]);
  pve.restore(backup);
  expect(pve.call('GET', `${VM}/rules`)).toHaveLength(1);
});

test('a node admits its own network, corosync, and what its rules and then the cluster say', () => {
  const pve = cluster();
  const admits = (from: string, port: number, protocol = 'tcp') =>
    pve.admits({ from, to: { node: 'ash' }, protocol, port });
  expect(admits('192.0.2.1', 22)).toBe(true);
  pve.call('PUT', `${DC}/options`, { enable: 1 });
  expect([admits('10.20.0.9', 8006), admits('10.20.0.12', 5405, 'udp')]).toEqual([true, true]);
  expect([admits('192.0.2.1', 22), admits('10.20.0.9', 5405, 'udp'), admits('10.20.0.9', 0, 'icmp')]).not.toContain(
    true,
  );

  pve.call('POST', `${DC}/ipset`, { name: 'management' });
  pve.call('POST', `${DC}/ipset/management`, { cidr: '192.0.2.0/24' });
  pve.call('POST', `${DC}/rules`, { ...ACCEPT, proto: 'tcp', dport: '7000:7999' });
  pve.call('POST', '/nodes/ash/firewall/rules', { ...ACCEPT, action: 'DROP', source: '192.0.2.2' });
  expect([22, 7001].flatMap((port) => [admits('192.0.2.1', port), admits('192.0.2.2', port)])).toEqual([
    true,
    false,
    true,
    false,
  ]);
  pve.call('PUT', '/nodes/ash/firewall/options', { enable: 0 });
  expect(admits('192.0.2.2', 22)).toBe(true);
});

test('a guest is filtered when three switches are on, and by its own rules alone', () => {
  const pve = cluster();
  const admits = (more: Partial<Question>) => pve.admits({ from: '10.0.0.5', to: { vmid: 100 }, port: 443, ...more });
  pve.call('PUT', `${DC}/options`, { enable: 1 });
  pve.call('POST', `${DC}/rules`, ACCEPT);
  expect(admits({})).toBe(true);
  pve.call('PUT', `${VM}/options`, { enable: 1 });
  expect([admits({}), admits({ to: { vmid: 100, nic: 1 } })]).toEqual([false, true]);
  pve.call('POST', `${VM}/rules`, { ...ACCEPT, source: '0.0.0.0/0', macro: 'web' });
  expect([admits({}), admits({ port: 22 }), admits({ from: 'fd00::5' })]).toEqual([true, false, false]);

  const outgoing = { from: { vmid: 100 }, to: { node: 'elm' } };
  expect(admits(outgoing)).toBe(true);
  pve.call('PUT', `${VM}/options`, { ipfilter: 1 });
  expect(admits(outgoing)).toBe(false);
});
