import execa from 'execa';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { packageRoot } from '../../../lib/package-root';
import { reportOf } from '../../../operations/report/report';
import { reportAsText } from '../../../operations/report/terminal';
import { exampleText, siteOf, writeSite } from '../../support/sites';

const report = (example: string, files = {}) => reportOf(siteOf(files, { example }));
const capacity = (example: string, node: string) => report(example).hosts.find(({ name }) => name === node)!.capacity;

describe('capacity', () => {
  test('counts replicas from other nodes, and what model servers need of a card', () => {
    expect(capacity('gpu-lab', 'pve44')).toEqual([
      { kind: 'memory', unit: 'mb', used: 32768, total: 65536 },
      { kind: 'threads', unit: 'threads', used: 8, total: 16 },
      // Its own VM with its models disk, and the copies of `ops` and `monitoring`.
      { kind: 'storage', name: 'local-zfs', unit: 'gb', used: 64 + 200 + 16 + 64, total: 900 },
      { kind: 'gpu', name: 'pve44-m4000', unit: 'mb', used: 0, total: 8192, heldBy: 'Kubernetes' },
      { kind: 'gpu', name: 'pve44-p2000', unit: 'mb', used: 2010 + 576 + 1024 + 140 + 1024, total: 5120 },
    ]);
  });

  test('counts every replica in a LINSTOR pool, and none on a diskless node', () => {
    expect(capacity('k3s-ha', 'pve2').at(-1)).toMatchObject({ name: 'pve-storage', used: 250, total: 400 });
    expect(capacity('k3s-ha', 'pve3').at(-1)).toMatchObject({ name: 'local-lvm', used: 20 });
  });

  test("counts a stopped guest's disks but not its memory, and invents no total", () => {
    const [memory, , storage] = capacity('homelab', 'cellar');
    expect(memory!.used).toBe(24576 + 8192 + 4096);
    expect(storage).toEqual({ kind: 'storage', name: 'local-lvm', unit: 'gb', used: 132 + 256 + 64 + 40 });
  });
});

test('the address plan is by subnet, in the order of the numbers', () => {
  const lines = report('k3s-ha').subnets.map(({ link, cidr, addresses }) => [
    link,
    cidr,
    addresses.map(({ address, name }) => `${address} ${name}`),
  ]);
  expect(lines).toEqual([
    [
      'k3s',
      '10.100.20.0/24',
      [
        '10.100.20.1 gateway',
        '10.100.20.5 home',
        '10.100.20.10 k3s-server-1',
        '10.100.20.20 k3s-server-2',
        '10.100.20.30 etcd-witness',
      ],
    ],
    ['other addresses', undefined, ['192.168.100.10 pve1', '192.168.100.20 pve2', '192.168.100.30 pve3']],
  ]);
});

test("the address plan has Cilium's addresses, and no guess for a VM that is installed from an ISO", () => {
  const addresses = (example: string) => report(example).subnets.flatMap((subnet) => subnet.addresses);
  expect(addresses('proxmox-talos')).toContainEqual({ address: '192.168.8.11', name: 'home', use: 'services' });
  expect(addresses('homelab').filter(({ address }) => address === 'dhcp')).toMatchObject([{ name: 'media' }]);
});

test('the manual shows what the terminal does', () => {
  const manual = readFileSync(join(packageRoot, 'docs/report.md'), 'utf8');
  const blocks = /```text\n([^`]+)\n```/.exec(manual)![1]!.split('\n\n');
  expect(blocks.length).toBeGreaterThan(1);
  for (const block of blocks) expect(reportAsText(report('gpu-lab'), false)).toContain(block);
});

test('a description cannot steer the terminal', () => {
  const text = reportAsText(report('minimal', { 'site.yaml': 'description: "a\\e[2Jb"' }), false);
  expect(text).toContain('a [2Jb');
});

describe('siteform report', () => {
  const run = (dir: string, ...args: string[]) =>
    execa('node', [join(packageRoot, 'dist/siteform.js'), '--sites', dirname(dir), 'report', 'gpu-lab', ...args], {
      reject: false,
    });

  test('prints JSON alone on standard output, also beside --html', async () => {
    const dir = writeSite({}, { example: 'gpu-lab' });
    const { stdout, exitCode } = await run(dir, '--format', 'json', '--html', join(dir, 'page.html'));
    expect(exitCode).toBe(0);
    expect(JSON.parse(stdout).outages[2]).toMatchObject({
      name: 'pve44',
      model_servers: [{ answering: ['gpu-pve42'] }, { answering: [] }],
    });
    expect(readFileSync(join(dir, 'page.html'), 'utf8')).toContain('<h1>gpu-lab</h1>');
  });

  test('says so when it cannot write the page', async () => {
    const dir = writeSite({}, { example: 'gpu-lab' });
    const { stderr, exitCode } = await run(dir, '--html', join(dir, 'nowhere/page.html'));
    expect(exitCode).toBe(1);
    expect(stderr).toMatch(/^[^\n]*cannot write the page: [^\n]*nowhere[^\n]*$/);
  });

  test('writes nothing for a site with errors', async () => {
    const broken = exampleText('gpu-lab', 'proxmox.yaml').replace('vmid: 142', 'vmid: 141');
    const dir = writeSite({ 'proxmox.yaml': broken }, { example: 'gpu-lab' });
    expect(await run(dir, '--html', join(dir, 'page.html'))).toMatchObject({ exitCode: 1, stdout: '' });
    expect(existsSync(join(dir, 'page.html'))).toBe(false);
  });
});
