import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { type ClusterDescription, gpu, type Proxmox } from '../../stand-ins/proxmox';
import { giveKey, makeToken, newHost, runOnHost } from '../../support/getting-started';
import { describeAsRoot, Network } from '../../support/network';
import { OWN_KEY, PUBLIC_KEY } from '../../support/sites';
import { Project } from '../../support/terraform';

const card = (group: number) => gpu('0000:01:00', '10de:2504', '1458:4074', group, 'GA106 [GeForce RTX 3060]');
const withNode = (node: object) => ({ nodes: { pve: { address: '192.168.1.2', ...node } } });

describeAsRoot('init --discover', () => {
  let net: Network;
  let pve: Proxmox;
  let project: Project;
  beforeEach(async () => {
    net = await Network.create();
    project = new Project(net);
    net.env.HOME = mkdtempSync(join(net.dir, 'home-'));
    giveKey(net.env.HOME);
  });
  afterEach(async () => {
    pve.close();
    await net.close();
  });

  async function start(changes?: Partial<ClusterDescription>, editToken?: (script: string) => string) {
    pve = await newHost(changes).listen(net);
    Object.assign(net.env, pve.env(makeToken(pve, editToken).token));
  }
  const discover = (args: string[] = [], env = {}) =>
    project.siteform(['init', '--discover', ...args], { env, reject: false });
  const written = (site = 'home') => parse(project.read(`sites/${site}/proxmox.yaml`));

  async function expectRefusal(message: RegExp, args: string[] = [], env = {}) {
    const before = readdirSync(project.dir, { recursive: false });
    const { exitCode, stderr } = await discover(args, env);
    expect({ exitCode, stderr }).toEqual({ exitCode: 1, stderr: expect.stringMatching(message) });
    expect(readdirSync(project.dir)).toEqual(before);
    expect(pve.requests.filter(({ method }) => method !== 'GET')).toEqual([]);
  }

  test('reads a new host with GET alone, and its site deploys as it stands, leaving the card to the host', async () => {
    await start(withNode({ pci: card(14) }));
    const { stdout, exitCode } = await discover();
    expect(exitCode).toBe(0);
    expect([...new Set(pve.requests.map(({ method }) => method))]).toEqual(['GET']);
    expect(stdout).toMatch(/Wrote .gitignore[^]*up home\n +ssh ops@192.168.1.240$/);
    expect((await project.siteform(['doctor', 'home'])).all).toBe('Examined `home`: no problems.');

    expect((await project.siteform(['up', 'home', '--yes'])).stdout).toMatch(/first +192.168.1.240$/);
    expect(pve.guest(100)).toMatchObject({ status: 'running', cards: [], config: { ciuser: 'ops' } });
    expect(pve.guest(100).config.ipconfig0!.split(',').sort()).toEqual(['gw=192.168.1.1', 'ip=192.168.1.240/24']);
    expect(decodeURIComponent(pve.guest(100).config.sshkeys!).trim()).toBe(OWN_KEY);
    expect([...pve.mappings.pci.keys()]).toEqual(['gpu-pve-01-00']);

    project.edit('sites/home/proxmox.yaml', '# gpus:', 'gpus:');
    expect((await project.siteform(['doctor', 'home'])).all).toBe('Examined `home`: no problems.');
  });

  test('on 8.4 with the IOMMU off, it deploys after the one command that it prints', async () => {
    await start({ version: 8, ...withNode({ pci: card(-1), threads: 1 }) });
    const { stdout } = await discover();
    expect(stdout).toContain('`gpu-pve-01-00` is commented out: the IOMMU is off');
    expect(project.read('sites/home/proxmox.yaml')).toMatch(/^# +id: "?10de:2504/m);
    const [command] = /pvesm set .*/.exec(stdout)!;
    expect((await project.siteform(['up', 'home', '--yes'], { reject: false })).all).toContain(command);
    expect(pve.writes()).toEqual([]);

    runOnHost(pve, command);
    await project.siteform(['up', 'home', '--yes']);
    expect(pve.guest(100)).toMatchObject({ status: 'running', config: { cores: '1' } });
    expect(pve.storages.get('local').content.toSorted()).toEqual(['backup', 'import', 'iso', 'vztmpl']);
  });

  test('keeps clear of the guests and the sites that exist, and overwrites nothing', async () => {
    await start({
      nodes: { oak: { address: '10.1.0.2', bridges: ['lan', 'dmz'] }, ash: { address: '10.1.0.239' } },
      storages: { 'local-lvm': { type: 'lvmthin', sizeGb: 2 }, tank: { type: 'zfspool' } },
    });
    pve.makeGuest(100, { name: 'a', storage: 'tank', config: { ipconfig0: 'ip=10.1.0.240/24' } });
    pve.makeGuest(103, { name: 'b', storage: 'tank' });
    project.write('sites/other/proxmox.yaml', 'vms:\n  web: { vmid: 101, count: 2, ip: 10.1.0.237/24 }\n');
    project.write('cdktf.json', 'mine');
    await discover();
    expect(written()).toMatchObject({
      cluster: { bridge: 'lan', gateway: '10.1.0.1', storage_iso: 'local', version: 9 },
      vms: { first: { node: 'oak', vmid: 104, storage: 'tank', ip: '10.1.0.236/24' } },
    });
    expect(project.read('cdktf.json')).toBe('mine');

    await expectRefusal(/sites\/home\/proxmox.yaml exists: give the new site another --name/);
    await expectRefusal(/10.1.0.240 is taken/, ['--name', 'two', '--ip', '10.1.0.240']);
    await discover(['--name', 'two', '--ip', '10.1.0.50']);
    expect(written('two').vms.first).toMatchObject({ vmid: 105, ip: '10.1.0.50/24' });
  });

  test('takes the credentials from the .env of the folder that it starts', async () => {
    await start();
    project.write('infra/.env', `PROXMOX_VE_API_TOKEN=${net.env.PROXMOX_VE_API_TOKEN}\n`);
    project.write('.env', 'PROXMOX_VE_API_TOKEN=other@pve!x=y\n');
    expect((await discover(['infra'], { PROXMOX_VE_API_TOKEN: undefined })).stdout).toContain('cd infra');
    expect(existsSync(project.path('infra/sites/home/site.yaml'))).toBe(true);
  });

  test('an untrusted certificate needs --insecure, which the site then keeps', async () => {
    await start();
    const env = { SSL_CERT_FILE: undefined, NODE_EXTRA_CA_CERTS: undefined };
    await expectRefusal(/SSL_CERT_FILE, or pass --insecure/, [], env);
    await discover(['--insecure'], env);
    expect(written().cluster).toMatchObject({ endpoint: 'https://192.168.1.2:8006', insecure: true });
  });

  test('a password will not do', async () => {
    await start();
    await expectRefusal(/needs an API token.*a login by password is a POST/, [], {
      ...pve.env('root'),
      PROXMOX_VE_API_TOKEN: undefined,
    });
  });

  test('it needs a public key, and never takes a private one', async () => {
    await start();
    const home = net.env.HOME!;
    rmSync(join(home, '.ssh/id_ed25519.pub'));
    await expectRefusal(/no public key in .*\n.*ssh-keygen/);
    const identity = join(home, '.ssh/work');
    writeFileSync(identity, readFileSync(join(net.dir, 'id_ed25519')));
    await expectRefusal(/work is not a public key/, ['--ssh-key', identity]);

    giveKey(home, 'colleague', PUBLIC_KEY);
    giveKey(home, 'work');
    expect((await discover()).stdout).toContain(`ssh -i ${identity} ops@`);
    expect(parse(project.read('sites/home/site.yaml')).ssh_keys).toEqual([OWN_KEY]);
  });

  const without = (text: string | RegExp) => (script: string) => script.replace(text, '');
  test.each<[string, Partial<ClusterDescription>, ((script: string) => string) | undefined, RegExp]>([
    ['privilege separation', {}, without('--privsep 0'), /pveum user token modify siteform@pve first --privsep 0/],
    [
      'no storage for disks',
      { storages: { 'local-lvm': { type: 'lvmthin', content: ['rootdir'] } } },
      undefined,
      /no storage for a VM's disk.*\n.*`images`/,
    ],
    ['no storage for files', { storages: { local: { type: 'zfspool' } } }, undefined, /no storage for a cloud image/],
    ['hidden storages', {}, without(/Datastore\.\S+/), /lacks Datastore.AllocateSpace on \/storage/],
    ['no bridge', withNode({ bridges: [] }), undefined, /has no bridge.*\nCreate one/],
    ['hidden bridges', {}, without('SDN.Use'), /has no bridge.*\n.*lacks SDN.Use/],
    ['a public network', withNode({ address: '203.0.113.9' }), undefined, /no private IPv4 network.*\n.*--ip/],
  ])('%s: says so, and writes nothing', async (_, changes, editToken, message) => {
    await start(changes, editToken);
    await expectRefusal(message);
  });
});
