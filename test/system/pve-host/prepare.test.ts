import { join } from 'node:path';
import { clusters, gpu, Proxmox, unprepared } from '../../stand-ins/proxmox';
import { OFFERED_TEMPLATES } from '../../stand-ins/proxmox/api/downloads';
import { inventoryOf, runPlaybook } from '../../support/ansible';
import type { Host } from '../../support/hosts';
import { describeAsRoot, Network } from '../../support/network';
import { addProxmoxHost, HOST_STATE, type ProxmoxHostOptions } from '../../support/proxmox-hosts';
import { TOOLS } from '../../support/tools';
import { expectNoChange, oneLine, predictAndRun } from './support';

const PLAYBOOK = 'pve-prepare.yml';
const TEMPLATE = `local:vztmpl/${OFFERED_TEMPLATES[1]}`;
const RTX = { mapping: 'rtx', path: '0000:01:00', id: '10de:2504', subsystem_id: '1458:4074', iommu_group: 14 };
const PORT = { id: '8086:1563', subsystemId: '8086:0001', class: '0x020000' };
const DRIVERS = { '10de:2504': 'nouveau', '10de:0fbb': 'snd_hda_intel', '8086:1563': 'ixgbe' };

/** One node, with a graphics card and a NIC of two ports. */
function node(version: 8 | 9, hostOptions: ProxmoxHostOptions) {
  const pci = [
    ...gpu(RTX.path, RTX.id, RTX.subsystem_id, 14, 'GA106'),
    { ...PORT, path: '0000:05:00.0', iommuGroup: 20 },
    { ...PORT, path: '0000:05:00.1', iommuGroup: 21 },
  ];
  const pve = new Proxmox(
    unprepared({ ...clusters.minimal, version, nodes: { pve: { address: '192.168.1.2', pci } } }),
  );
  const world = {
    pve,
    net: undefined as unknown as Network,
    host: undefined as unknown as Host,
    options: (variables: object = {}, reject = false) => ({
      inventory: inventoryOf(
        { pve_hosts: [world.host] },
        { pve_host_owner: 'siteform-lab', pve_host_cards: [RTX], ...variables },
      ),
      reject,
    }),
    failure: async (variables?: object) => {
      const { exitCode, output } = await runPlaybook(world.net, PLAYBOOK, world.options(variables));
      expect(exitCode).toBe(2);
      return oneLine(output);
    },
    files: async () =>
      (
        await world.host.run(
          `find /etc /var/lib/{vz,siteform} ${HOST_STATE} -type f ! -name storage.cfg -printf '%p %T@\\n' || true`,
        )
      ).stdout,
    driverOf: async (path: string) =>
      (await world.host.run(`basename $(readlink /sys/bus/pci/devices/${path}/driver)`)).stdout,
  };
  beforeAll(async () => {
    world.net = await Network.create();
    world.host = await addProxmoxHost(world.net, pve, 'pve', { drivers: DRIVERS, ...hostOptions });
  });
  afterAll(() => world.net.close());
  return world;
}

describeAsRoot('preparing an Intel node of PVE 9 that boots with GRUB', () => {
  const world = node(9, { cpu: 'GenuineIntel' });
  const { pve } = world;
  const NIC = { mapping: 'nic', path: '0000:05:00.1', id: PORT.id, subsystem_id: PORT.subsystemId, iommu_group: 21 };
  const OWN = '#cloud-config\npackages: [docker.io]\nruncmd: ["echo prêt ${HOSTNAME}"]\n';
  const site = {
    pve_host_cards: [RTX, NIC],
    pve_host_storage_content: { local: ['import', 'snippets', 'vztmpl'], 'local-lvm': ['images'] },
    pve_host_snippets: [
      { volume: 'local:snippets/plain.yaml', agent: true },
      { volume: 'local:snippets/both.yaml', text: OWN, agent: true },
      { volume: 'local:snippets/user.yaml', text: OWN },
    ],
    pve_host_container_templates: [{ volume: TEMPLATE, vmids: [120] }],
    pve_host_vm_templates: [{ template: '9000', vmids: [110] }],
  };

  test('does what --check predicts, and stops for a reboot without making one', async () => {
    await world.host.write('/etc/modprobe.d/vfio.conf', 'options vfio-pci ids=1000:0072\n');
    const boot = await world.host.bootId();
    const { exitCode, output } = await predictAndRun(world.net, pve, PLAYBOOK, world.options(site), world.files);

    expect(exitCode).toBe(2);
    expect(oneLine(output)).toContain(
      "A reboot of pve is due: the IOMMU is off, and the node's nouveau driver holds 0000:01:00.0",
    );
    expect(await world.host.bootId()).toBe(boot);
    expect(pve.storages.get('local').content.sort()).toEqual(['backup', 'import', 'iso', 'snippets', 'vztmpl']);
    expect(pve.storages.find('pve', TEMPLATE)).toBeDefined();
  });

  test('says so again, and changes nothing, until the node has rebooted', async () => {
    expect((await expectNoChange(world.net, pve, PLAYBOOK, world.options(site))).output).toContain(
      'A reboot of pve is due',
    );
    await world.host.reboot();
    await expectNoChange(world.net, pve, PLAYBOOK, world.options(site, true));

    expect(await world.host.read('/proc/cmdline')).toBe('root=/dev/mapper/pve-root ro quiet intel_iommu=on iommu=pt');
    expect(await world.host.exists('/sys/module/vfio_pci')).toBe(true);
    expect(await world.host.exists('/etc/kernel/cmdline')).toBe(false);
    expect([await world.driverOf('0000:01:00.0'), await world.driverOf('0000:01:00.1')]).toEqual([
      'vfio_pci',
      'vfio_pci',
    ]);
  });

  test("keeps the ids that someone else has reserved, and the NIC's other port for the node", async () => {
    expect(await world.host.read('/etc/modprobe.d/zz-siteform-lab.conf')).toContain(
      'ids=1000:0072,10de:0fbb,10de:2504\n',
    );
    expect(await world.driverOf('0000:05:00.0')).toBe('ixgbe');
  });

  test("the real cloud-init finds both the user's own snippet and the agent's script in the vendor data", async () => {
    const textOf = (name: string) => pve.storages.find('pve', `local:snippets/${name}.yaml`)!.text!;
    expect(textOf('user')).toBe(OWN);
    expect(await partsSeenByCloudInit(world.net, textOf('both'))).toEqual([
      ['text/cloud-config', OWN],
      ['text/x-shellscript', textOf('plain')],
    ]);
  });

  test('that script installs the agent and starts it', async () => {
    // The agent cannot run without its VM's serial port.
    await world.host.write('/usr/local/bin/systemctl', '#!/bin/sh\necho "$@" >>/tmp/systemctl\n', 0o755);
    await world.host.run('sh /var/lib/vz/snippets/plain.yaml; rm /usr/local/bin/systemctl');
    expect(await world.host.exists('/usr/sbin/qemu-ga')).toBe(true);
    expect(await world.host.read('/tmp/systemctl')).toMatch(/^start qemu-guest-agent$/m);
  });

  test('a mapping that does not match stops it before any change, with the right values', async () => {
    const before = await world.files();
    const output = await world.failure({
      pve_host_cards: [
        { ...RTX, iommu_group: 3 },
        { ...RTX, mapping: 'moved', path: '0000:02:00' },
      ],
    });
    const values = 'id: "10de:2504", subsystem_id: "1458:4074", iommu_group: 14';
    expect(output).toContain(`PCI mapping rtx does not match the hardware: 0000:01:00 is GA106, with ${values}.`);
    expect(output).toContain(`nothing is at 0000:02:00. There is a 10de:2504 at path: "0000:01:00", with ${values}.`);
    expect(await world.files()).toBe(before);
  });

  test('a missing VM template or storage is named, with what there is', async () => {
    const output = await world.failure({
      ...site,
      pve_host_vm_templates: [{ template: 'ubuntu', vmids: [110] }],
      pve_host_storage_content: { tank: ['images'], 'local-lvm': ['snippets'] },
    });
    expect(output).toContain('There is no VM template ubuntu. The cluster has: 9000 (debian-13 on pve).');
    expect(output).toContain('There is no storage tank. The cluster has: local, local-lvm.');
    expect(output).toContain('Storage local-lvm is lvmthin, which holds no files (snippets).');
  });

  test('no storage is changed through a node that would erase those of a plugin that it lacks', async () => {
    pve.call('POST', '/storage', { storage: 'mirror', type: 'drbd', resourcegroup: 'mirror' });
    const options = world.options({ ...site, pve_host_storage_content: { local: ['images'] } });
    const { output } = await runPlaybook(world.net, PLAYBOOK, options);

    expect([...pve.storages.byId.keys()]).toContain('mirror');
    expect(oneLine(output)).toContain('This node lacks the plugin for mirror (drbd)');
    expect(oneLine(output)).toContain('`pvesm set local --content backup,images,import,iso,snippets,vztmpl`');
  });

  test('templates that are gone stop it only while a guest is yet to be made from them', async () => {
    const gone = {
      ...site,
      pve_host_container_templates: [{ volume: 'local:vztmpl/debian-11.tar.zst', vmids: [120] }],
    };
    expect(await world.failure(gone)).toContain(`Upload it, or name another: ${OFFERED_TEMPLATES.join(', ')}.`);

    pve.call('POST', '/nodes/pve/lxc', { vmid: 120, ostemplate: TEMPLATE, rootfs: 'local-lvm:8' });
    pve.call('POST', '/nodes/pve/qemu/9000/clone', { newid: 110, full: 1 });
    pve.call('DELETE', '/nodes/pve/qemu/9000');
    const { output } = await expectNoChange(world.net, pve, PLAYBOOK, world.options(gone, true));
    expect(oneLine(output)).toContain('There is no VM template 9000');
  });
});

describeAsRoot('preparing an AMD node of PVE 8 that boots with systemd-boot', () => {
  const world = node(8, { loader: 'systemd-boot', firmwareIommu: false });
  const { pve } = world;

  test('an address that leads to another node changes nothing there', async () => {
    const inventory = { pve_hosts: { hosts: { pve2: { ...world.host.variables, pve_host_owner: 'siteform-lab' } } } };
    const { output } = await runPlaybook(world.net, PLAYBOOK, { inventory, reject: false });
    expect(output).toContain('The address of node pve2 leads to pve.');
  });

  test('a rebuild that failed is made up for, and an IOMMU that is off in the firmware is named', async () => {
    await world.host.write('/usr/local/sbin/update-initramfs', '#!/bin/sh\necho No space left >&2; exit 1\n', 0o755);
    expect(await world.failure()).toContain('No space left');
    await world.host.run('rm /usr/local/sbin/update-initramfs');

    expect(await world.failure()).toContain('Turn on VT-d or AMD-Vi in its firmware');
    expect(await world.host.read(`${HOST_STATE}/cmdline`)).toBe('root=ZFS=rpool/ROOT/pve-1 boot=zfs iommu=pt');
  });

  test('reboots when it is asked to, and only once', async () => {
    await world.host.run(`sed -i s/=false/=true/ ${HOST_STATE}/hardware`);
    const options = { ...world.options({}, true), extraVars: { pve_host_reboot: true } };
    await runPlaybook(world.net, PLAYBOOK, options);

    expect(await world.driverOf('0000:01:00.0')).toBe('vfio_pci');
    await expectNoChange(world.net, pve, PLAYBOOK, options);
  });

  test('a card that the site no longer maps goes back to the node', async () => {
    await predictAndRun(world.net, pve, PLAYBOOK, world.options({ pve_host_cards: [] }, true), world.files);
    await world.host.reboot();
    expect(await world.driverOf('0000:01:00.0')).toBe('nouveau');
  });
});

async function partsSeenByCloudInit(net: Network, text: string) {
  const script = `
import json, sys
from cloudinit import helpers, user_data, util
message = user_data.UserDataProcessor(helpers.Paths({})).process(sys.stdin.read())
print(json.dumps([[part.get_content_type(), util.fully_decoded_payload(part)] for part in message.get_payload()]))`;
  const { stdout } = await net.run('chroot', [join(TOOLS, 'debian/programs'), 'python3', '-c', script], {
    input: text,
  });
  return JSON.parse(stdout);
}
