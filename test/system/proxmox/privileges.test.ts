import { grantsFor } from '../../../steps/proxmox-privileges';
import { clusters, Proxmox } from '../../stand-ins/proxmox';
import { describeAsRoot, Network } from '../../support/network';
import { siteOf } from '../../support/sites';
import { Project } from '../../support/terraform';

const SITE = 'vms: { one: { node: cellar, vmid: 100, storage: local-lvm, template: 9000, cpu_type: custom-avx } }\n';

describeAsRoot('the privileges of a site with one node', () => {
  test.each([1, 2])("clone another node's template with a custom CPU, on Proxmox 9.%i", async (minor) => {
    const templates = { 9000: { node: 'attic', storage: 'local-lvm' } };
    const net = await Network.create();
    const pve = await new Proxmox({ ...clusters.homelab, minor, templates }).listen(net);
    try {
      const held: Record<string, string[]> = {};
      for (const { paths, privileges, version } of grantsFor(siteOf({ 'proxmox.yaml': SITE }).proxmox!)) {
        for (const path of version === 8 ? [] : paths) (held[path] ??= []).push(...privileges);
      }
      const project = new Project(net);
      project.write('sites/lab/proxmox.yaml', SITE);
      await project.apply('lab', { env: pve.env(pve.access.addToken(held)) });

      expect(pve.guest(100)).toMatchObject({ node: 'cellar', config: { cpu: expect.stringContaining('custom-avx') } });
    } finally {
      pve.close();
      await net.close();
    }
  });
});
