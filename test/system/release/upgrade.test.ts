import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Deployment } from '../../release/deployed/deployment';
import { pinnedReleases, PINS, readJson } from '../../release/pins';
import { clusters } from '../../stand-ins/proxmox';
import { describeAsRoot } from '../../support/network';
import { ROOT } from '../../support/tools';

/** Calls that make, remove, move, stop or start a guest, or delete a volume. */
const DISRUPTS_A_GUEST = /^DELETE \/nodes\/|^POST .*\/(qemu|lxc|clone|migrate|move_\w+|status\/\w+)$/;
/** The same for a server, and calls that take its network or a volume from it. */
const DISRUPTS_A_SERVER =
  /^DELETE |^POST \/(servers|volumes)$|\/actions\/(power\w+|shutdown|reboot|reset|rebuild|change_type|detach\w*)$/;
/** The playbooks that precede a machine's removal. */
const REMOVAL = /release|leave|remove/;

/** It differs once a machine or a volume has been made anew, or a machine has been restarted. */
function machinesOf({ pve, hetzner: { project } }: Deployment) {
  return {
    guests: [...pve.guests.values()].map(({ vmid, node, serial, boots, status }) => ({
      vmid,
      node,
      serial,
      boots,
      status,
    })),
    disks: pve.storages.volumes.map(({ volid, serial }) => ({ volid, serial })),
    servers: project.servers.map(({ id, name, status }) => ({ id, name, status })),
    volumes: project.volumes.map(({ id, name, server }) => ({ id, name, server })),
  };
}

for (const release of pinnedReleases()) {
  const dir = join(PINS, release, 'deployed');
  for (const site of readdirSync(dir).filter((name) => !name.endsWith('.json'))) {
    describeAsRoot(`the ${site} site, as release ${release} left it`, () => {
      const held = readJson(dir, `${site}.json`);
      let deployment: Deployment;

      beforeAll(async () => {
        deployment = await Deployment.create(ROOT, join(dir, site), { ...clusters.gpuLab, templates: {} });
        deployment.replay(held);
      });
      afterAll(() => deployment.close());

      test('the stand-ins hold what they held then', async () => {
        expect(await deployment.record()).toMatchObject(held);
      });

      test('up replaces and restarts nothing', async () => {
        const { pve, hetzner, talos } = deployment;
        const before = machinesOf(deployment);
        const { addresses, instances } = deployment.state.outputs;
        // Talos may reboot a node for a configuration, unless it is the one that the node has.
        const applied = talos.calls.filter(({ call }) => call === 'apply');
        const isHarmless = ({ call, node, config }: (typeof applied)[number]) =>
          ['health', 'kubeconfig', 'schematic'].includes(call) ||
          (call === 'apply' && applied.some((then) => then.node === node && then.config === config));

        const calls = await talos.during(() => deployment.up());

        expect(machinesOf(deployment)).toEqual(before);
        expect(pve.requests.map(({ line }) => line).filter((line) => DISRUPTS_A_GUEST.test(line))).toEqual([]);
        expect(hetzner.requests.filter((line) => DISRUPTS_A_SERVER.test(line))).toEqual([]);
        expect(hetzner.violations).toEqual([]);
        expect(calls.filter((call) => !isHarmless(call)).map(({ call, node }) => `${call} ${node}`)).toEqual([]);
        expect(deployment.played.filter((playbook) => REMOVAL.test(playbook))).toEqual([]);
        // A new id among the instances would drop that machine's host key.
        expect(deployment.state.outputs).toMatchObject({
          addresses: { value: addresses.value },
          ...(instances && { instances: { value: instances.value } }),
        });
      });

      test('the next plan is empty', async () => {
        await expect(deployment.plan()).resolves.toMatchObject({ exitCode: 0 });
      });
    });
  }
}
