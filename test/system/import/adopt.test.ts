import type { Proxmox } from '../../stand-ins/proxmox';
import { describeAsRoot, Network } from '../../support/network';
import { Project } from '../../support/terraform';
import { grownCluster } from './cluster';

const FILE = 'sites/lab/proxmox.yaml';

describeAsRoot('adopting a cluster with the real provider', () => {
  let net: Network;
  let pve: Proxmox;
  let project: Project;
  beforeAll(async () => {
    net = await Network.create();
    pve = await grownCluster().listen(net);
    Object.assign(net.env, pve.env());
    project = new Project(net);
  });
  afterAll(async () => {
    pve?.close();
    await net.close();
  });
  beforeEach(() => void (pve.requests.length = 0));

  const up = (options = {}) => project.siteform(['up', 'lab', '--yes'], options);
  const snapshot = () => new Map(pve.vmids().map((vmid) => [vmid, JSON.parse(JSON.stringify(pve.guest(vmid)))]));
  /** Edits the first match after a guest's name. */
  const edit = (guest: string, from: string, to: string) => {
    const text = project.read(FILE);
    const start = text.indexOf(`\n  ${guest}:\n`);
    expect(text.slice(start)).toContain(from);
    project.write(FILE, text.slice(0, start) + text.slice(start).replace(from, to));
  };
  const add = (guest: string, line: string) => edit(guest, '    vmid:', `    ${line}\n    vmid:`);

  test('import only reads, and doctor finds nothing wrong with what it writes', async () => {
    const { stdout } = await project.siteform(['import', 'lab']);
    expect(stdout).toContain('Wrote sites/lab, with 22 guests.');
    expect((await project.siteform(['doctor', 'lab'])).stdout).toBe('Examined `lab`: no problems.');
    expect([...new Set(pve.requests.map(({ method }) => method))]).toEqual(['GET']);
  });

  test('up adopts every guest and writes nothing, and the next plan is empty', async () => {
    const before = snapshot();
    const { all } = await up();
    expect(all).not.toMatch(/restart/i);
    expect(pve.requests.filter(({ method }) => method !== 'GET')).toEqual([]);
    expect(snapshot()).toEqual(before);

    const { changes, json } = await project.plan('lab');
    expect(changes).toEqual({});
    const guests = json.resource_changes.filter(({ type }) => /environment_(vm|container)$/.test(type));
    expect(guests.map(({ change }) => change.after.vm_id).sort()).toEqual(pve.vmids());
  });

  test('edits take effect, and leave the rest of each guest as it was', async () => {
    const before = snapshot();
    const tpm = pve.disks('windows').tpmstate0;
    edit('windows', 'memory_mb: 16384', 'memory_mb: 20480');
    edit('router', 'queues: 2', 'queues: 4');
    edit('db', 'disk_gb: 64', 'disk_gb: 80');
    add('db', 'cores: 4');
    add('llm', 'pool: prod');
    // So that the provider updates every guest.
    for (const kind of ['vms', 'containers']) project.edit(FILE, `  ${kind}: { `, `  ${kind}: { description: Ours, `);
    add('pxe', 'node: birch');
    edit('nas', '  nas:', '  files:\n    renamed_from: nas');
    add('lone-nic', 'cores: 8');
    add('lone-mount', 'cores: 8');
    add('vault', 'disk_gb: 12');
    edit('media', 'size_gb: 32', 'size_gb: 40');
    edit('dns', 'memory_mb: 512', 'memory_mb: 768');
    edit('proxy', 'mtu: 1400', 'mtu: 1300');
    pve.failover('vault', 'birch');
    await up();

    const changed = (vmid: number) => {
      const [was, is] = [before.get(vmid).config, pve.guest(vmid).config];
      const keys = Object.keys({ ...was, ...is }).filter((key) => key !== 'description' && was[key] !== is[key]);
      return Object.fromEntries(keys.map((key) => [key, is[key]]));
    };
    const containing = (...parts: string[]) => expect.stringMatching(parts.map((part) => `(?=.*${part})`).join(''));
    expect(
      Object.fromEntries(
        pve
          .vmids()
          .map((vmid) => [vmid, changed(vmid)])
          .filter(([, keys]) => Object.keys(keys).length),
      ),
    ).toEqual({
      100: { net0: containing('queues=4', 'trunks=10;20') },
      101: { memory: '20480' },
      107: { cores: '4', scsi0: containing('size=80G', 'aio=native', 'mbps_rd=100') },
      108: { name: 'files' },
      200: { memory: '768' },
      201: { mp0: containing('size=40G') },
      203: { rootfs: before.get(203).config.rootfs.replace('8G', '12G') },
      205: { net1: containing('mtu=1300') },
    });
    const unedited = pve.vmids().filter((vmid) => pve.guest(vmid).config.description?.trim() !== 'Ours');
    // Three are read-only, and two have notes of their own.
    expect(unedited).toEqual([102, 105, 200, 202, 207]);
    expect(pve.disks('windows').tpmstate0).toEqual(tpm);
    expect([pve.guest('llm').pool, pve.guest('pxe').node, pve.guest('vault').node]).toEqual(['prod', 'birch', 'birch']);
    expect(pve.vmids().map((vmid) => pve.guest(vmid).serial)).toEqual([...before.values()].map(({ serial }) => serial));

    // What is left is the provider's own `migrate` option, going back to false.
    expect((await project.plan('lab')).changes).toEqual({ 'proxmox_virtual_environment_vm.pxe': 'update' });
  });

  test('a stranger under an adopted VMID, or a guest that is gone, stops the deploy', async () => {
    pve.call('PUT', '/nodes/ash/qemu/106/config', { name: 'payroll' });
    pve.call('DELETE', '/nodes/ash/lxc/204');
    const { exitCode, all } = await up({ reject: false });
    const text = all!.replace(/[\s│]+/g, ' ');
    expect(exitCode).toBe(1);
    expect(text).toContain('web-106 is adopted as VMID 106, which is held by "payroll"');
    expect(text).toContain('legacy is adopted as VMID 204, which is held by nothing');
    expect(pve.writes()).toEqual([]);
  });

  test('Terraform adopts too, and what is adopted can be taken down', async () => {
    const other = new Project(net);
    const options = { engine: 'terraform' } as const;
    await other.siteform(['import', 'part', '--vmid', '105,200']);
    await other.siteform(['up', 'part', '--yes'], options);
    expect(pve.writes()).toEqual([]);
    const rest = pve.vmids().filter((vmid) => vmid !== 105 && vmid !== 200);
    await other.engine('part', ['destroy', '-auto-approve'], options);
    expect([pve.vmids(), [...pve.pools.keys()]]).toEqual([rest, ['prod']]);
  });
});
