import { clusters } from '../../stand-ins/proxmox';
import { describeAsRoot } from '../../support/network';
import { Lab } from '../deploy/lab';

const SITE = `
images:
  setup: { url: "https://example.org/setup.iso" }
  virtio: { url: "https://example.org/virtio-win.iso" }
vms:
  windows: { vmid: 101, os_type: win11, tpm: true, iso: setup, drivers_iso: virtio }
  router: { vmid: 102, ip: 10.0.10.2/24, nics: { net0: { trunks: [20, 10] } }, cloud_init: { password: { secret: console } } }
containers:
  wiki: { vmid: 200, ip: 10.0.10.30/24, mounts: { mp0: { path: /data, size_gb: 4 } } }
`;
const PASSWORD = 'correct-horse-battery';

describeAsRoot('what fleets ask of a guest', () => {
  let lab: Lab;
  const data = () => Object.values(lab.pve.disks('wiki')).map(({ volid, data }) => `${volid.split(':')[0]} ${data}`);

  beforeAll(async () => {
    const storages = {
      ...clusters.gpuLab.storages,
      fast: { type: 'lvmthin' as const },
      near: { type: 'lvmthin' as const, nodes: ['pve42'] },
    };
    lab = await Lab.create(SITE, { ...clusters.gpuLab, storages });
    lab.project.write('sites/lab/site.yaml', 'secrets: { console: {} }\n');
    lab.network.env.TF_VAR_console = PASSWORD;
  });
  afterAll(() => lab.close());

  test('a VM first boots with both its discs, and another with its trunks and its password', async () => {
    const { all } = await lab.up();
    expect(lab.pve.guest('windows')).toMatchObject({
      status: 'running',
      boots: 1,
      config: {
        ide2: expect.stringContaining('siteform-lab-setup.iso'),
        sata5: expect.stringContaining('siteform-lab-virtio.iso'),
      },
    });
    expect(lab.pve.guest('router').config).toMatchObject({
      net0: expect.stringContaining('trunks=10;20'),
      cipassword: expect.any(String),
    });
    expect(all + lab.project.read('cdktf.out/stacks/lab/cdk.tf.json')).not.toContain(PASSWORD);
    expect(await lab.review()).toMatchObject({ changes: [], warnings: [] });
  });

  test('the discs are ejected, their files removed and the trunks lifted, with no restart', async () => {
    lab.edit('iso: setup, drivers_iso: virtio', 'iso: none');
    lab.edit('[20, 10]', '[]');
    lab.pve.shutdowns.length = 0;
    await lab.up();
    expect(lab.pve.guest('windows').config).toMatchObject({ ide2: 'none,media=cdrom', sata5: 'none,media=cdrom' });
    expect([
      lab.pve.shutdowns,
      lab.pve.storages.list('pve41', 'local').filter(({ content }) => content === 'iso'),
    ]).toEqual([[], []]);
    expect(lab.pve.guest('router').config.net0).not.toContain('trunks');
    await lab.expectSettled();
  });

  test('a container moves to another node and storage, with its data and one restart', async () => {
    for (const [slot, volume] of Object.entries(lab.pve.disks('wiki'))) volume.data = slot;
    const { serial } = lab.pve.guest('wiki');
    lab.edit('vmid: 200,', 'vmid: 200, node: pve42, storage: fast,');
    expect(await lab.review()).toMatchObject({
      warnings: [],
      changes: [{ name: 'wiki', interruption: 'restart', losses: [] }],
    });
    await lab.up();

    expect([lab.pve.guest('wiki'), lab.pve.shutdowns]).toMatchObject([
      { node: 'pve42', status: 'running', serial },
      [200],
    ]);
    expect(data().sort()).toEqual(['fast mp0', 'fast rootfs']);
    expect(await lab.review()).toMatchObject({ changes: [], warnings: [] });
  });

  test('a move that would fail is refused while the container still runs', async () => {
    const said = await lab.withEdits([['node: pve42, storage: fast', 'node: pve44, storage: near']], () =>
      lab.refusal('up'),
    );
    expect(said).toContain('`wiki` needs `near` on both `pve42` and `pve44`, so it cannot move');
  });

  test('one that fails leaves it running where it was, and the next `up` goes on', async () => {
    lab.edit('node: pve42', 'node: pve44');
    const fault = lab.pve.failTask('vzmigrate');
    expect((await lab.run('up', ['--yes'])).all).toContain('run `siteform up lab` again');
    expect(lab.pve.guest('wiki')).toMatchObject({ node: 'pve42', status: 'running' });
    fault.clear();
    await lab.up();
    expect([lab.pve.guest('wiki').node, data().sort()]).toEqual(['pve44', ['fast mp0', 'fast rootfs']]);
  });

  test('one that was elsewhere before siteform could move it stays there until it is named', async () => {
    lab.pve.migrate('wiki', 'pve41');
    lab.project.edit('sites/lab/terraform.tfstate', /\\"wasPlaced\\":true,/g, '');
    expect(await lab.review()).toMatchObject({
      changes: [],
      warnings: expect.arrayContaining([expect.stringContaining('--only wiki')]),
    });
    await lab.up('--only', 'wiki');
    expect(lab.pve.guest('wiki').node).toBe('pve44');
  });
});
