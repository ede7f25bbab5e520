import { clusters, Proxmox, type Question } from '../../stand-ins/proxmox';
import { CONTROLLER, describeAsRoot, Network } from '../../support/network';
import { Project } from '../../support/terraform';
import { Lab } from '../deploy/lab';
import { reviewOf } from './support';

const FIREWALL = `firewall: { admin_from: [${CONTROLLER}], guests: ["*"] }\n`;
const STRANGER = '203.0.113.9';
/** Every port that anything in the two sites listens on, and some that nothing does. */
const PORTS = [
  ...[22, 80, 111, 443, 2379, 2380, 3128, 3366, 3370, 5900, 6443, 7000, 7999, 8006, 8081, 8082, 9090, 10250, 50000].map(
    (port) => `${port}/tcp`,
  ),
  ...[53, 8472].map((port) => `${port}/udp`),
];
const tcp = (...ports: number[]) => ports.map((port) => `${port}/tcp`);

function openPorts(pve: Proxmox, from: string, to: Question['to']) {
  return PORTS.filter((each) => {
    const [port, protocol] = each.split('/');
    return pve.admits({ from, to, protocol, port: Number(port) } as Question);
  });
}

/** Without its steps, which the firewall does not depend on. */
async function deployed(example: string, pve: Proxmox, edit: (project: Project, file: string) => void = () => {}) {
  const net = await Network.create();
  try {
    Object.assign(net.env, (await pve.listen(net)).env());
    const project = new Project(net, [example]);
    project.append(`sites/${example}/site.yaml`, 'steps: false\n');
    project.append(`sites/${example}/proxmox.yaml`, FIREWALL);
    edit(project, `sites/${example}/proxmox.yaml`);
    await project.siteform(['up', example, '--yes']);
    expect((await reviewOf(project, example)).changes).toEqual([]);
  } finally {
    pve.close();
    await net.close();
  }
  return (from: string, to: Question['to']) => openPorts(pve, from, to);
}

describeAsRoot('the ports that the example sites need', () => {
  test.concurrent('gpu-lab', async () => {
    const open = await deployed('gpu-lab', new Proxmox(clusters.gpuLab), (project, file) => {
      for (const vmid of [141, 142, 144])
        project.edit(file, `vmid: ${vmid},`, `vmid: ${vmid}, ip: 10.0.10.${vmid}/24,`);
    });
    const [server, monitor, ops] = ['10.0.10.50', '10.0.10.52', '10.0.10.101'];

    expect(open(CONTROLLER, { vmid: 150 })).toEqual(tcp(22, 6443));
    expect(open(CONTROLLER, { vmid: 141 })).toEqual(tcp(22));
    expect(open(CONTROLLER, { vmid: 142 })).toEqual(tcp(22, 8081));
    expect(open(CONTROLLER, { vmid: 144 })).toEqual(tcp(22, 8081, 8082));
    expect(open(CONTROLLER, { vmid: 202 })).toEqual(tcp(22));
    expect(open(CONTROLLER, { node: 'pve42' })).toEqual(tcp(22, 3128, 5900, 8006));
    expect(open(monitor, { vmid: 144 })).toEqual(tcp(8081, 8082, 10250));
    expect(open(monitor, { vmid: 150 })).toEqual(tcp(10250));
    expect(open(monitor, { node: 'pve41' })).toContain('8006/tcp');
    for (const from of ['10.0.10.141', '10.42.3.7']) expect(open(from, { vmid: 150 })).toEqual(PORTS);
    expect(open(server, { vmid: 142 })).toEqual(PORTS);
    expect([...open(server, { vmid: 202 }), ...open(ops, { vmid: 150 }), ...open(ops, { vmid: 144 })]).toEqual([]);
    for (const to of [{ node: 'pve41' }, ...[141, 142, 144, 150, 201, 202].map((vmid) => ({ vmid }))]) {
      expect(open(STRANGER, to)).toEqual([]);
    }
  });

  test.concurrent('k3s-ha', async () => {
    const open = await deployed('k3s-ha', new Proxmox(clusters.k3sHa));
    const [pve1, pve3] = ['192.168.100.10', '192.168.100.30'];
    const ofProxmox = [22, 3128, 5900, 8006];
    const sorted = (...ports: number[]) => tcp(...ports.sort((a, b) => a - b));

    for (const vmid of [1000, 1001]) expect(open(CONTROLLER, { vmid, address: '10.100.20.5' })).toEqual(tcp(22, 6443));
    expect(open(CONTROLLER, { vmid: 1002 })).toEqual(tcp(22));
    // The steps jump through pve3.
    expect(open(pve3, { vmid: 1000 })).toEqual(tcp(22));
    expect(open(pve1, { vmid: 1000 })).toEqual([]);
    expect(open('10.100.20.30', { vmid: 1001 })).toEqual(PORTS);
    expect(open(pve1, { node: 'pve2' })).toEqual(sorted(...ofProxmox, 3370, 7000, 7999));
    expect(open(pve3, { node: 'pve2' })).toEqual(sorted(...ofProxmox, 3366, 3370, 7000, 7999));
    expect(open(pve1, { node: 'pve3' })).toContain('3370/tcp');
    expect(open(CONTROLLER, { node: 'pve3' })).toEqual(tcp(...ofProxmox));
    expect([...open('10.100.20.10', { node: 'pve1' }), ...open('192.168.100.77', { vmid: 1000 })]).toEqual([]);
    for (const to of [{ node: 'pve3' }, { vmid: 1000 }, { vmid: 1002 }]) expect(open(STRANGER, to)).toEqual([]);
  });
});

describeAsRoot('a firewall beside what people have made', () => {
  const GUESTS = `
vms:
  web: { vmid: 101, ip: 10.0.10.11/24 }
  db: { vmid: 102, ip: 10.0.10.12/24 }
`;
  const RULES = `firewall:\n  admin_from: [${CONTROLLER}]\n  rules:\n    pg: { port: 5432, from: [web, "fd00::/64"], guests: [db] }\n`;
  const BY_HAND = { type: 'in', action: 'ACCEPT', enable: 1, proto: 'tcp', dport: '9100', comment: 'exporter' };
  const DB = '/nodes/pve41/qemu/102/firewall';
  let lab: Lab;
  const admits = (from: string, to: Question['to'], port: number) => lab.pve.admits({ from, to, port });
  const comments = (path: string) => lab.pve.call('GET', `${path}/rules`).map(({ comment }: any) => comment);

  beforeAll(async () => {
    lab = await Lab.create(GUESTS);
    await lab.up();
    for (const path of [DB, '/cluster/firewall']) lab.pve.call('POST', `${path}/rules`, BY_HAND);
    lab.project.append('sites/lab/proxmox.yaml', RULES);
  });
  afterAll(() => lab.close());

  test('is not turned on from an address that it would shut out, nor over Ceph', async () => {
    lab.pve.storages.add('ceph', { type: 'rbd' });
    const said = await lab.withEdits([[CONTROLLER, '10.9.9.0/24']], () => lab.refusal('up'));
    lab.pve.call('DELETE', '/storage/ceph');
    expect(said).toMatch(
      /refused\[lockout\]: this computer .* from 198\.18\.0\.1,[^]*refused\[lockout\]: the nodes run Ceph/,
    );
  });

  test('is tried first, restarts nothing, and keeps their rules', async () => {
    lab.pve.requests.length = lab.pve.shutdowns.length = 0;
    await lab.up();
    const switches = lab.pve.writes().filter(({ path }) => path === '/cluster/firewall/options');
    expect([switches.map(({ params }) => params.enable), lab.pve.shutdowns]).toEqual([['2', '1'], []]);
    expect([admits('10.0.10.11', { vmid: 102 }, 5432), admits('fd00::7', { vmid: 102 }, 5432)]).toEqual([true, true]);
    expect([admits(STRANGER, { vmid: 102 }, 9100), admits(STRANGER, { node: 'pve41' }, 9100)]).toEqual([true, true]);
    expect([admits(STRANGER, { vmid: 102 }, 5432), admits(STRANGER, { vmid: 101 }, 5432)]).toEqual([false, true]);
  });

  test("puts right a rule of the site's that was changed by hand, and follows a rebuild", async () => {
    const { pos } = lab.pve.call('GET', `${DB}/rules`).find(({ source }: any) => source === '10.0.10.11/32');
    lab.pve.call('PUT', `${DB}/rules/${pos}`, { source: '0.0.0.0/0' });
    expect((await lab.review()).changes).toMatchObject([
      {
        name: 'db',
        details: [{ setting: 'pg', before: 'tcp 5432 from 0.0.0.0/0', cause: { line: lab.lineOf('pg:') } }],
      },
    ]);
    await lab.up();
    expect([admits(STRANGER, { vmid: 102 }, 5432), comments(DB)]).toEqual([
      false,
      expect.arrayContaining(['exporter']),
    ]);

    await lab.up('--rebuild', 'db', '--allow-destroy', 'db');
    expect([admits('10.0.10.11', { vmid: 102 }, 5432), admits(STRANGER, { vmid: 102 }, 5432)]).toEqual([true, false]);
    lab.pve.call('POST', `${DB}/rules`, BY_HAND);
  });

  test('is tried again when `admin_from` changes, and goes off by itself if that shuts this computer out', async () => {
    const fault = lab.pve.hang(/^PUT \/cluster\/firewall\/options/, { skip: 1 });
    const { all } = await lab.withEdits([[CONTROLLER, '198.18.0.0/24']], () => lab.run('up', ['--yes']));
    expect([all, Number(lab.pve.call('GET', '/cluster/firewall/options').enable) > 1]).toEqual([
      expect.stringContaining('goes off again within a minute'),
      true,
    ]);
    fault.clear();
    await lab.up();
  });

  test('doctor tells when it has been turned off', async () => {
    lab.pve.call('PUT', `${DB}/options`, { enable: 0 });
    expect((await lab.run('doctor')).all).toContain('warning[firewall-open]: the firewall of `db` is off');
    lab.pve.call('PUT', `${DB}/options`, { enable: 1 });
  });

  test('taken out of the site, it closes no door at any moment, and leaves only their rules', async () => {
    const shutOut: string[] = [];
    const watch = ({ line }: { line: string }) => {
      if (!admits(CONTROLLER, { node: 'pve41' }, 8006) || !admits(CONTROLLER, { vmid: 102 }, 22)) shutOut.push(line);
    };
    lab.pve.on('answer', watch);
    lab.edit(RULES, '');
    await lab.up();
    lab.pve.off('answer', watch);

    expect([shutOut, comments(DB), comments('/cluster/firewall')]).toEqual([[], ['exporter'], ['exporter']]);
    expect([admits(STRANGER, { vmid: 102 }, 80), admits(STRANGER, { node: 'pve41' }, 8006)]).toEqual([true, true]);
    lab.pve.requests.length = 0;
    await lab.expectSettled();
    expect(lab.pve.requests.filter(({ path }) => path.includes('firewall'))).toEqual([]);
  });
});
