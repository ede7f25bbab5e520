import execa from 'execa';
import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { fresh, Proxmox } from '../../stand-ins/proxmox';
import type { Host } from '../../support/hosts';
import { Internet } from '../../support/internet';
import { CONTROLLER, describeAsRoot, Network } from '../../support/network';
import { addProxmoxHosts } from '../../support/proxmox-hosts';
import { Project } from '../../support/terraform';
import { backupKey, reviewOf, SETTLED } from './support';

const FILE = 'sites/office/proxmox.yaml';
const ADMIN = '10.20.0.99';
const DISK = 'the disk of the phone system';

describeAsRoot('office, on three freshly installed nodes', () => {
  const pve = new Proxmox(fresh.office);
  let net: Network;
  let project: Project;
  let elm: Host;
  /** siteform runs on a computer in the office. */
  const run = (args: string[], reject = true) => project.siteform(args, { at: ADMIN, reject });
  const up = () => run(['up', 'office', '--yes']);
  const loseState = () => {
    for (const ending of ['', '.backup'])
      rmSync(project.path(`sites/office/terraform.tfstate${ending}`), { force: true });
  };
  const imported = () => elm.run('cat /var/lib/vz/import/*phones*');

  beforeAll(async () => {
    net = await Network.create();
    await pve.listen(net);
    [, elm] = (await addProxmoxHosts(net, pve)) as [Host, Host];
    // Proxmox comes with it, and the throwaway hosts do not.
    await elm.install('/usr/bin/xz', 'xz');
    await net.addAddress(ADMIN);
    await net.listen(
      createServer((_, response) => response.end()),
      CONTROLLER,
      8080,
    );
    const packed = execa.sync('xz', [], { input: DISK, encoding: null }).stdout;
    (await Internet.start(net)).serve('images.example.org', ({ url }, response) =>
      response.end(url!.endsWith('.xz') ? packed : gzipSync(`${DISK}, newer`)),
    );
    Object.assign(net.env, pve.env(), {
      TF_VAR_pbs_token: 'the-first-password',
      TF_VAR_pbs_key: backupKey('aa'),
      TF_VAR_chat_webhook: `http://${CONTROLLER}:8080/hook`,
    });
    project = new Project(net, ['office']);
    const { stdout } = await run(['step', 'office', 'pve-token']);
    net.env.PROXMOX_VE_API_TOKEN = /PROXMOX_VE_API_TOKEN=([^\s"']+)/.exec(stdout)![1];
  });
  afterAll(async () => {
    pve.close();
    await net.close();
  });

  test('doctor finds nothing in the way but the example key', async () => {
    const { diagnostics } = JSON.parse((await run(['doctor', 'office', '--format', 'json'], false)).stdout);
    expect(diagnostics.map(({ rule }: any) => rule)).toEqual(['example-key']);
  });

  test('one `up` with the least privileges makes all of it, and the next plan is empty', async () => {
    await up();

    const running = pve.vmids().map((vmid) => `${vmid} ${pve.guest(vmid).node} ${pve.guest(vmid).status}`);
    expect(running).toEqual(
      ['111 ash', '112 elm', '113 oak', '120 ash', '130 elm', '200 oak'].map((each) => `${each} running`),
    );
    expect([9011, 9012, 9013].map((vmid) => pve.guest(vmid).config.template)).toEqual(['1', '1', '1']);
    expect(pve.guest('web-2').config).toMatchObject({
      agent: expect.stringContaining('1'),
      net0: expect.stringContaining('vmbr30'),
    });
    expect(pve.storages.find('elm', pve.guest('web-2').config.cicustom!.replace('vendor=', ''))!.text).toContain(
      'qemu-guest-agent',
    );
    expect(pve.disks('wiki').rootfs!.volid).toMatch(/^files:/);
    expect(await imported()).toMatchObject({ stdout: DISK });
    expect([...pve.backupJobs.keys()].sort()).toEqual(['siteform-office-hourly', 'siteform-office-nightly']);
    expect(pve.lockouts).toEqual([]);

    const admits = (from: string, vmid: number, port: number) => pve.admits({ from, to: { vmid }, port });
    expect([admits('203.0.113.9', 111, 443), admits('10.20.30.12', 120, 5432), admits(ADMIN, 120, 22)]).toEqual([
      true,
      true,
      true,
    ]);
    expect([admits('203.0.113.9', 111, 22), admits(ADMIN, 120, 5432), admits('10.20.30.12', 120, 22)]).toEqual([
      false,
      false,
      false,
    ]);
    expect(await reviewOf(project, 'office')).toMatchObject(SETTLED);
  });

  test('newer images give new templates and files, and change no guest', async () => {
    const checksum = createHash('sha256')
      .update(gzipSync(`${DISK}, newer`))
      .digest('hex');
    const template = pve.guest(9011).serial;
    project.edit(FILE, 'trixie/latest', 'trixie/20261201');
    project.edit(FILE, 'standard_13.1-2', 'standard_13.2-1');
    project.edit(
      FILE,
      '16.2.qcow2.xz"',
      `16.3.qcow2.gz", checksum: "sha256:${checksum.replace(/./, (digit) => (digit === '0' ? '1' : '0'))}"`,
    );
    expect(await run(['up', 'office', '--yes'], false)).toMatchObject({
      exitCode: 1,
      all: expect.stringContaining(checksum),
    });

    project.edit(FILE, /sha256:\w+/, `sha256:${checksum}`);
    pve.requests.length = 0;
    await up();
    expect(pve.writes().filter(({ path }) => /\/(qemu|lxc)\/\d{3}\b/.test(path))).toEqual([]);
    expect(pve.guest(9011).serial).not.toBe(template);
    expect(await imported()).toMatchObject({ stdout: `${DISK}, newer` });
  });

  test('with the state lost, `up` takes everything back and makes nothing', async () => {
    loseState();
    pve.requests.length = 0;
    await up();
    expect(
      pve
        .writes()
        .map(({ line }) => line)
        .filter((line) => !/^PUT .*\/config$/.test(line)),
    ).toEqual([]);
    expect(await reviewOf(project, 'office')).toMatchObject(SETTLED);
  });

  test('it comes down, and leaves nothing but backups', async () => {
    await run(['backup', 'office']);
    project.edit(FILE, '    protect: true\n', '');
    await up();
    await run(['down', 'office', '--confirm', 'office']);

    expect([...pve.guests.keys(), ...pve.backupJobs.keys(), ...pve.guestFirewalls.keys()]).toEqual([]);
    expect(
      pve
        .call('GET', '/storage')
        .map(({ storage }: any) => storage)
        .sort(),
    ).toEqual(['local', 'local-zfs']);
    expect(pve.call('GET', '/cluster/firewall/rules')).toEqual([]);
    expect(pve.admits({ from: '203.0.113.9', to: { node: 'ash' }, port: 8006 })).toBe(true);
    for (const [name, node] of pve.nodes) {
      expect(
        pve
          .call('GET', `/nodes/${name}/network`)
          .map(({ iface }: any) => iface)
          .sort(),
      ).toEqual(['eno1', 'eno2', 'vmbr0']);
      expect([node.draft, pve.storages.list(name, 'local'), pve.storages.list(name, 'local-zfs')]).toEqual([
        undefined,
        [],
        [],
      ]);
    }
    expect(pve.storages.volumes.filter(({ content }) => content !== 'backup')).toEqual([]);
    expect(pve.archives.map(({ backup }) => backup.vmid).sort()).toEqual([111, 112, 113, 120, 130, 200]);
  });

  test('with the cluster and the state both lost, `up` adds the backup server, and makes no blank guest', async () => {
    loseState();
    const { exitCode, all } = await run(['up', 'office', '--yes'], false);
    expect([exitCode, all, pve.vmids()]).toEqual([
      1,
      expect.stringContaining('`siteform restore office db` brings it back'),
      [],
    ]);
    expect((await reviewOf(project, 'office')).refusals.map(({ reason }: any) => reason)).toEqual(
      Array(6).fill('vanished'),
    );
  });
});
