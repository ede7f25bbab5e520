import type { ProxmoxApi } from '../../../clients/proxmox/api';
import { connect } from '../../../operations/init/discover/access';
import { choosePlug, type Interface, type Link, linksOf } from '../../../operations/init/discover/network';

test.each([
  ['7.4.3', /runs Proxmox 7.4, .* upgrade it to 8.4/],
  ['8.3.5', /runs Proxmox 8.3, .* upgrade it to 8.4/],
  ['10.0.1', /siteform knows 8 and 9/],
])('Proxmox %s is refused', async (version, message) => {
  const api = { get: async () => ({ version }) } as unknown as ProxmoxApi;
  await expect(connect(api, { PROXMOX_VE_API_TOKEN: 'a@pve!b=c' })).rejects.toThrow(message);
});

const bridge = (iface: string, cidr?: string, gateway?: string): Interface => ({
  iface,
  type: 'bridge',
  active: 1,
  cidr,
  gateway,
});
const LAN = bridge('vmbr0', '192.168.1.2/24', '192.168.1.1');
const plugOf = (interfaces: Interface[], wanted?: string) =>
  choosePlug(linksOf(interfaces) as [Link], new Set(interfaces.map(({ cidr = '' }) => cidr.split('/')[0]!)), wanted);

test.each<[string, Interface[], string | undefined, object]>([
  [
    'the bridge with the gateway',
    [bridge('a', '10.0.0.1/24'), LAN],
    undefined,
    { bridge: 'vmbr0', ip: '192.168.1.240/24', gateway: '192.168.1.1' },
  ],
  [
    "the VLAN of the node's address",
    [bridge('vmbr0'), { ...bridge('vmbr0.10', '10.0.10.2/23', '10.0.10.1'), type: 'vlan' }],
    undefined,
    { bridge: 'vmbr0', vlan: 10, ip: '10.0.11.240/23', gateway: '10.0.10.1' },
  ],
  [
    'the private bridge of a rented host',
    [bridge('vmbr0', '203.0.113.9/26', '203.0.113.1'), bridge('vmbr1', '10.9.0.1/24')],
    undefined,
    { bridge: 'vmbr1', ip: '10.9.0.240/24', gateway: '10.9.0.1' },
  ],
  [
    'a small network',
    [bridge('vmbr0', '10.0.0.5/29', '10.0.0.6')],
    undefined,
    { bridge: 'vmbr0', ip: '10.0.0.4/29', gateway: '10.0.0.6' },
  ],
  [
    'the bridge of a given address',
    [LAN, bridge('b', '10.0.0.1/16')],
    '10.0.3.3',
    { bridge: 'b', ip: '10.0.3.3/16', gateway: '10.0.0.1' },
  ],
  ['no gateway of another network', [LAN], '10.0.3.3/24', { bridge: 'vmbr0', ip: '10.0.3.3/24' }],
  ['DHCP when asked', [LAN], 'dhcp', { bridge: 'vmbr0', ip: 'dhcp' }],
])('the VM gets %s', (_, interfaces, wanted, plug) => {
  expect(plugOf(interfaces, wanted)).toEqual(plug);
});

test.each<[Interface, string | undefined, RegExp]>([
  [LAN, '10.0.3.3', /add the prefix/],
  [LAN, '192.168.1.255', /no machine can have/],
  [bridge('vmbr0', '10.0.0.2/30', '10.0.0.1'), undefined, /10.0.0.0\/30 has no free address/],
])('on %j, the address %s is refused', (link, wanted, message) => {
  expect(() => plugOf([link], wanted)).toThrow(message);
});

test('a bridge that is only drafted does not count', () => {
  expect(linksOf([{ ...LAN, active: undefined }])).toEqual([]);
});
