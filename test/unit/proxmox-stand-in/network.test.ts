import { fresh, Proxmox } from '../../stand-ins/proxmox';

const NETWORK = '/nodes/edge/network';
const BRIDGE = { iface: 'vmbr30', type: 'bridge', autostart: 1 };

test.each([
  [{ iface: 'vmbr0' }, 'already exists'],
  [{ iface: 'my-bridge' }, 'invalid network interface name'],
  [{ bridge_ports: 'eno1' }, "eno1 is already used on interface 'vmbr0'"],
  [{ bridge_ports: 'eno3' }, 'unable to find bridge port'],
  [{ bridge_ports: 'eno2', mtu: 9000 }, 'mtu 1500 is lower'],
  [{ cidr: '10.0.0.2/24', gateway: '10.0.0.1' }, 'Default gateway already exists'],
  [{ iface: 'eno3.5', type: 'vlan' }, 'unable to find parent'],
  [{ iface: 'bond0', type: 'bond', slaves: 'eno2 vmbr0' }, 'wrong interface type'],
])('the interface %j is refused, and leaves no draft', (settings, reason) => {
  const pve = new Proxmox(fresh.edge);
  expect(() => pve.call('POST', NETWORK, { ...BRIDGE, ...settings })).toThrow(reason);
  expect(pve.node('edge').draft).toBeUndefined();
});

test('a bridge is listed at once, and serves guests once it is applied', () => {
  const pve = new Proxmox(fresh.edge);
  pve.makeGuest(100, { name: 'web', config: { net0: 'virtio,bridge=vmbr30' } });
  pve.leaveDraft('edge', { ...BRIDGE, bridge_ports: 'eno2.30', comments: 'DMZ' });
  const listed = pve.call('GET', NETWORK, { type: 'any_bridge' });
  expect(listed).toMatchObject([{ cidr: '192.168.5.2/24', bridge_ports: 'eno1', active: 1 }, { comments: 'DMZ\n' }]);
  expect(() => pve.start(100)).toThrow("bridge 'vmbr30' does not exist");
  pve.call('PUT', NETWORK);
  pve.start(100);
  expect(pve.lockouts).toEqual([]);
});

test("a reload that takes the node's port is recorded, and a reverted draft is not", () => {
  const pve = new Proxmox(fresh.edge);
  pve.call('DELETE', `${NETWORK}/vmbr0`);
  pve.call('DELETE', NETWORK);
  pve.call('PUT', NETWORK);
  expect(pve.lockouts).toEqual([]);
  pve.leaveDraft('edge', { iface: 'vmbr0', type: 'bridge', bridge_ports: 'eno2' });
  pve.call('PUT', NETWORK);
  expect(pve.lockouts).toEqual(['edge']);
});

test('trunks need a VLAN-aware bridge', () => {
  const pve = new Proxmox(fresh.edge);
  pve.makeGuest(100, { name: 'router', config: { net0: 'virtio,bridge=vmbr0,trunks=10;20' } });
  expect(() => pve.start(100)).toThrow('vlan aware');
});

test('a host that stands alone is in no cluster, and shares nothing with another', () => {
  const [edge, store] = [new Proxmox(fresh.edge), new Proxmox(fresh.store)];
  expect(edge.call('GET', '/cluster/status')).toMatchObject([{ type: 'node', name: 'edge', nodeid: 0, local: 1 }]);
  expect([edge.token === store.token, edge.authority === store.authority]).toEqual([false, false]);
});
