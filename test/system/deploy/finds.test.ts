// What the random histories have found.
import { describeAsRoot } from '../../support/network';
import { Lab } from './lab';

/** Runs a test on a site that is up. */
function onSite(guests: string, body: (lab: Lab) => Promise<void>) {
  return async () => {
    const lab = await Lab.create(guests);
    try {
      await lab.up();
      await body(lab);
    } finally {
      await lab.close();
    }
  };
}

const SETTLED = { exitCode: 0, changes: [], warnings: [] };

describeAsRoot('up', () => {
  test(
    'leaves a gap between NICs free, and settles',
    onSite('vms:\n  web: { vmid: 101, memory_mb: 2048, nics: { net1: { bridge: vmbr0 } } }\n', async (lab) => {
      lab.pve.set('web', { net2: 'e1000,bridge=vmbr0,firewall=1,tag=7,link_down=1' });
      const { net0, net2 } = lab.pve.guest('web').config;
      lab.edit(/memory_mb.*/, 'memory_mb: 4096 }');
      const { all } = await lab.up();

      const { config } = lab.pve.guest('web');
      expect([config.memory, config.net0, config.net1, config.net2]).toEqual(['4096', net0, undefined, net2]);
      expect(all).not.toContain('warning');
      expect(await lab.review()).toMatchObject(SETTLED);
    }),
  );

  test(
    'gives a container a mount point again, after its last was removed',
    onSite('containers:\n  dns: { vmid: 103, mounts: { mp0: { path: /a, size_gb: 1 } } }\n', async (lab) => {
      await lab.withEdits([[/, mounts.*/, ' }']], () => lab.up('--allow-destroy', 'dns'));
      await lab.up();
      expect(Object.keys(lab.pve.disks('dns')).sort()).toEqual(['mp0', 'rootfs', 'unused0']);
    }),
  );
});
