import { clusters } from '../../stand-ins/proxmox';
import { describeAsRoot } from '../../support/network';
import { Lab } from '../deploy/lab';
import { backupKey } from './support';

const SITE = `
storages:
  local: { type: dir }
  local-zfs: { type: zfspool }
  bulk: { type: dir, nodes: [pve41, pve42], create: { path: /srv/bulk } }
  smb: { type: cifs, create: { server: nas, share: pve, options: soft, username: pve, password: { secret: password } } }
  tank: { type: zfspool, nodes: [pve41], create: { pool: tank/guests } }
  thin: { type: lvmthin, nodes: [pve41], create: { volume_group: vg, pool: data } }
  vault:
    type: pbs
    create: { server: pbs, datastore: main, username: a@pbs, password: { secret: password }, encryption_key: { secret: key } }
networks:
  lab: { bridge: vmbr1, create: { ports: { pve41: [eno2.30, eno2.40] } } }
vms:
  web: { vmid: 101, storage: bulk, network: lab, ip: 10.1.0.5/24 }
`;

describeAsRoot('the storages and bridges that a site makes', () => {
  let lab: Lab;
  const entry = (id: string) => lab.pve.call('GET', '/storage').find(({ storage }: any) => storage === id);
  const refusals = (...edits: [string | RegExp, string][]) =>
    lab.withEdits(edits, async () =>
      (await lab.review('--allow-destroy', 'web')).refusals.map(({ reason, message }: any) => `${reason}: ${message}`),
    );

  beforeAll(async () => {
    const { nodes } = clusters.gpuLab;
    const pve41 = {
      ...nodes.pve41!,
      zfsPools: ['tank', 'tank/guests'],
      thinPools: ['vg/data'],
      interfaces: { 'eno2.40': { type: 'vlan' } },
    };
    lab = await Lab.create(SITE, { ...clusters.gpuLab, nodes: { ...nodes, pve41 } });
    lab.project.write('sites/lab/site.yaml', 'secrets: { password: {}, key: {} }\n');
    Object.assign(lab.network.env, { TF_VAR_password: 'the-first-password', TF_VAR_key: backupKey('aa') });
  });
  afterAll(() => lab.close());

  test("it takes no port that carries a node's address, no storage of someone else's, and applies nobody's draft", async () => {
    lab.pve.leaveDraft('pve41');
    lab.pve.call('POST', '/storage', { storage: 'bulk', type: 'dir', path: '/srv/bulk' });
    const said = await lab.withEdits([['eno2.30', 'eno1']], () => lab.refusal('up'));
    expect(said).toContain('`eno1` carries an address of `pve41`');
    expect(said).toContain("someone's changes to the network of `pve41` are pending");
    expect(said).toMatch(/has a storage `bulk` already.*[^]*--claim bulk/);
    expect((await lab.run('doctor')).all).toContain(
      'error[bridge-conflict]: changes to the network of `pve41` are pending',
    );
    lab.pve.call('DELETE', '/nodes/pve41/network');

    lab.pve.makeGuest(301, { name: 'tagged', node: 'pve41', config: { net1: 'virtio,bridge=vmbr0,tag=30' } });
    expect(await refusals(['eno2.30', 'eno1.30'])).toContain(
      'in-use: `eno1.30` would take VLAN 30 from `tagged`, on `vmbr0`',
    );
  });

  test('it makes all six types, and a bridge over its own VLAN interface and one that was there', async () => {
    await lab.up('--claim', 'bulk');
    expect(['bulk', 'smb', 'tank', 'thin', 'vault'].map((id) => entry(id).type)).toEqual([
      'dir',
      'cifs',
      'zfspool',
      'lvmthin',
      'pbs',
    ]);
    expect([Boolean(entry('bulk').shared), lab.pve.nodes.get('pve41')!.bridges, lab.pve.lockouts]).toEqual([
      false,
      ['vmbr0', 'vmbr1'],
      [],
    ]);
    await lab.expectSettled();
  });

  test('a new password and other nodes are set in place, and the key stays', async () => {
    lab.network.env.TF_VAR_password = 'the-second-password';
    lab.edit('    type: pbs\n', '    type: pbs\n    nodes: [pve41]\n');
    lab.edit('nodes: [pve41, pve42], ', '');
    lab.edit('options: soft, ', '');
    lab.pve.requests.length = 0;
    const { all } = await lab.up();

    expect(all).not.toContain('second-password');
    expect(lab.pve.writes().filter(({ method }) => method !== 'PUT')).toEqual([]);
    expect([entry('vault').nodes, entry('bulk').nodes, entry('smb').options]).toEqual(['pve41', undefined, undefined]);
    expect(lab.pve.storages.get('vault').secrets).toMatchObject({
      password: 'the-second-password',
      'encryption-key': backupKey('aa'),
    });
    await lab.expectSettled();
  });

  test('no edit loses the key', async () => {
    const other = { env: { TF_VAR_key: backupKey('bb') } };
    expect(await lab.refusal('up', ['--allow-destroy', 'vault'], other)).toContain('refused[encryption-key]');
    expect(await lab.refusal('down', [], other)).toContain('no secret of the site has the key of `vault`');
    expect(await refusals([', encryption_key: { secret: key }', ''], ['server: pbs', 'server: other'])).toEqual([
      expect.stringMatching(/^encryption-key/),
    ]);
    expect(await refusals(['server: pbs', 'server: other'])).toEqual([]);
    const said = await lab.withEdits([[/ {2}vault:\n( {4}.*\n)+/, '']], () => lab.refusal('up', [], other));
    expect(said).toMatch(/refused\[data-loss\].*encryption key/);
  });

  test("what any guest uses is not removed, be that the site's or not", async () => {
    lab.pve.makeGuest(300, { name: 'theirs', node: 'pve41', config: { scsi1: 'tank:1', net1: 'virtio,bridge=vmbr1' } });
    expect(await refusals([/ {2}tank:.*\n/, ''], [/ {2}(lab|web):.*\n/g, ''], ['/srv/bulk', '/srv/other'])).toEqual([
      'in-use: the storage `tank` would be taken from `theirs`',
      'in-use: the bridge `vmbr1_pve41` would be taken from `theirs`',
    ]);
    lab.pve.call('POST', '/cluster/backup', { id: 'theirs', storage: 'smb', schedule: 'daily', vmid: '300' });
    expect(await refusals(['/srv/bulk', '/srv/other'], [/ {2}smb:.*\n/, ''])).toEqual([
      'in-use: the backup job `theirs` writes to `smb`, which would be removed',
      'in-use: the storage `bulk` would be taken from `web`',
    ]);
    lab.pve.call('DELETE', '/cluster/backup/theirs');
  });

  test('without `create` they stay, also when the site goes', async () => {
    lab.edit(', create: { pool: tank/guests }', '');
    lab.edit(/, create: \{ ports.*\} \} \}/, ' }');
    await lab.up();
    await lab.project.siteform(['down', 'lab', '--confirm', 'lab']);
    expect(
      lab.pve
        .call('GET', '/storage')
        .map(({ storage }: any) => storage)
        .sort(),
    ).toEqual(['local', 'local-zfs', 'tank']);
    expect(lab.pve.call('GET', '/nodes/pve41/network').map(({ iface }: any) => iface)).toEqual(
      expect.arrayContaining(['vmbr1', 'eno2.30', 'eno2.40']),
    );
  });
});
