import { freshlyInstalled, Proxmox } from '../../stand-ins/proxmox';

function running(config = {}) {
  const nodes = { a: { address: '10.0.0.1', bridges: ['vmbr0', 'vmbr1'], paths: ['/tank'] }, b: '10.0.0.2' };
  const storages = { tank: { type: 'zfspool' }, thin: { type: 'lvmthin' }, own: { type: 'dir', nodes: ['a'] } } as any;
  const pve = new Proxmox(freshlyInstalled(nodes, { storages, files: ['local:vztmpl/debian.tar.zst'] }));
  pve.makeGuest(200, { name: 'wiki', type: 'lxc', config });
  pve.start(200);
  return {
    pve,
    migrate: (params = {}) => pve.call('POST', '/nodes/a/lxc/200/migrate', { target: 'b', restart: 1, ...params }),
  };
}

test.each([
  [{}, { restart: 0 }, 'without --online or --restart', 'a running 1'],
  [{}, { online: 1 }, 'not implemented', 'a running 1'],
  [{ mp0: '/tank,mp=/tank' }, {}, 'local bind mount point', 'a running 1'],
  [{ mp0: 'own:1,mp=/data' }, {}, 'not available on node', 'a running 1'],
  [{}, { 'target-storage': 'tank' }, "from storage type 'lvmthin' to 'zfspool'", 'a running 2'],
  [{ net0: 'name=eth0,bridge=vmbr1' }, {}, "bridge 'vmbr1' does not exist", 'b stopped 1'],
])('with %j, the move %j fails', (config, params, reason, state) => {
  const { pve, migrate } = running(config);
  expect(() => migrate(params)).toThrow(reason);
  const { node, status, boots } = pve.guest(200);
  expect(`${node} ${status} ${boots}`).toBe(state);
});

test('a move maps storages, and keeps the data', () => {
  const { pve, migrate } = running({ mp0: 'tank:1,mp=/data' });
  const { serial } = pve.disks(200).rootfs!;
  migrate({ 'target-storage': 'local-lvm:thin' });
  expect(pve.disks(200)).toMatchObject({
    rootfs: { serial, node: 'b', volid: 'thin:vm-200-disk-0' },
    mp0: { node: 'b' },
  });
  expect(pve.guest(200)).toMatchObject({ node: 'b', status: 'running' });
});
