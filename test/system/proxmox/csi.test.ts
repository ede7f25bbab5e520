// What Proxmox's CSI driver does with its token, and what becomes of its disk. Each test starts where the last ended.
import { clusters, Proxmox } from '../../stand-ins/proxmox';
import { TalosNodes } from '../../stand-ins/talos';
import { describeAsRoot, Network } from '../../support/network';
import { addProxmoxHost } from '../../support/proxmox-hosts';
import { Project } from '../../support/terraform';

const FILE = 'sites/lab/proxmox.yaml';
const API = 'https://192.168.1.2:8006';
const PROXMOX = `
cluster: { endpoint: "${API}", bridge: vmbr0, gateway: 192.168.1.1, storage_iso: local }
nodes: { attic: { address: 192.168.1.2 } }
defaults: { vms: { node: attic, storage: local-lvm } }
vms:
  cp: { vmid: 101, ip: 192.168.1.61/24, memory_mb: 4096 }
  worker: { vmid: 102, ip: 192.168.1.62/24, memory_mb: 2048, disk_gb: 20 }
`;
const TALOS = `
clusters:
  home:
    talos_version: v1.12.2
    config_version: v1.12
    kubernetes_version: v1.35.0
    control_planes: { machines: [cp] }
    workers: { all: { machines: [worker] } }
    proxmox_csi: { version: 0.5.9, token: { secret: csi }, storages: [local-lvm] }
`;

describeAsRoot('a cluster with proxmox_csi', () => {
  const pve = new Proxmox(clusters.homelab);
  let [net, project, nodes] = [] as unknown as [Network, Project, TalosNodes];
  const up = (...flags: string[]) => project.siteform(['up', 'lab', '--yes', ...flags]);
  const claims = () => pve.storages.volumes.filter(({ vmid }) => vmid === 9999);

  beforeAll(async () => {
    net = await Network.create();
    await pve.listen(net);
    Object.assign(net.env, pve.env());
    await addProxmoxHost(net, pve, 'attic');
    pve.storages.get('local').content.push('import');
    nodes = new TalosNodes(net);
    project = new Project(net);
    project.write('sites/lab/site.yaml', 'steps: false\nsecrets: { csi: {} }');
    project.write(FILE, PROXMOX);
    project.write('sites/lab/talos.yaml', TALOS);
    await up();
  });
  afterAll(async () => {
    pve.close();
    await net.close();
  });

  test('its token plugs a disk in, and can neither stop a VM nor change its memory', async () => {
    expect(nodes.config('192.168.1.62').machine.nodeLabels).toMatchObject({ 'topology.kubernetes.io/zone': 'attic' });
    const { all } = await project.siteform(['step', 'lab', 'pve-csi-token']);
    const [token] = /siteform-lab_csi@pve![^\s'"]+=[\w-]+/.exec(all!)!;
    const call = async (method: string, path: string, body = {}) => {
      const headers = { authorization: `PVEAPIToken=${token}` };
      return (
        await net.fetch(`${API}/api2/json/nodes/attic/qemu/102/${path}`, {
          method,
          headers,
          body: new URLSearchParams(body),
        })
      ).status;
    };
    const { volid } = pve.storages.allocate('attic', 'local-lvm', { content: 'images', vmid: 9999, size: 2 ** 30 });
    expect(await call('PUT', 'config', { scsi1: `${volid},backup=0` })).toBe(200);
    expect([await call('POST', 'status/stop'), await call('PUT', 'config', { memory: '1024' })]).toEqual([403, 403]);
  });

  test('the disk stays plugged in through edits, and outlives a rebuild and the site', async () => {
    const [claim] = claims();
    project.edit(
      FILE,
      'memory_mb: 2048, disk_gb: 20',
      'memory_mb: 4096, disk_gb: 30, disks: { scsi2: { size_gb: 5 } }',
    );
    await up();
    expect(pve.guest('worker').config.scsi1).toContain(claim!.volid);
    await up('--rebuild', 'worker', '--allow-destroy', 'worker');
    expect(claims()).toEqual([claim]);
    await project.siteform(['down', 'lab', '--confirm', 'lab']);
    expect(claims()).toEqual([claim]);
  });
});
