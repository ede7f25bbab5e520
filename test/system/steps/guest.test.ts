import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inventoryOf, type PlaybookOptions, runPlaybook } from '../../support/ansible';
import type { Host } from '../../support/hosts';
import { describeAsRoot, Network } from '../../support/network';
import { ROOT } from '../../support/tools';

const key = (name: string) => `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5${name} ${name}@example.org`;
const KEYS = '/home/ops/.ssh/authorized_keys';

describeAsRoot('the guest role', () => {
  let net: Network;
  let vm: Host;
  let container: Host;
  const variables = {
    vm: {
      guest_user: 'ops',
      guest_ssh_keys: [key('ann'), key('bob')],
      guest_timezone: 'Europe/Berlin',
      guest_packages: ['tree'],
      guest_sysctl: { 'vm.swappiness': '7', 'net.ipv4.ip_local_port_range': '2000 60000' },
      guest_swap: false,
      guest_upgrades: false,
      guest_models_disk: { device: '/dev/sdb', path: '/srv/models' },
    },
    container: { guest_user: 'root', guest_ssh_keys: [key('ann')], guest_timezone: 'Asia/Tokyo', guest_upgrades: true },
  };

  const play = (hosts: Host[], options: Partial<PlaybookOptions> = {}) =>
    runPlaybook(net, 'guest.yml', { inventory: inventoryOf({ guests: hosts }, {}, variables), ...options });
  const fingerprint = async () =>
    (await vm.run('find /etc /home/ops/.ssh /proc/swaps /proc/sys/vm -type f | sort | xargs cat /dev/sdb | md5sum'))
      .stdout;

  beforeAll(async () => {
    net = await Network.create();
    const disks = { '/dev/sdb': 32, '/dev/sdc': 16 };
    vm = await net.addHost({ name: 'vm', address: '10.0.0.10', user: 'ops', disks });
    container = await net.addHost({ name: 'container', address: '10.0.0.11', debian: 12 });
    await vm.write(KEYS, `${key('ann')}\n# by hand\nrestrict ${key('backup')}\n`, 0o600);
    await vm.run(`
      chown -R ops: /home/ops
      echo '/swap.img none swap sw 0 0' >>/etc/fstab
      echo '/swap.img file 1024 0 -2' >>/proc/swaps`);
  });
  afterAll(() => net.close());

  test('a check changes nothing and predicts the run, which waits for a machine that is still starting', async () => {
    const before = await fingerprint();
    const check = await play([vm], { check: true });
    expect(await fingerprint()).toBe(before);

    await container.run(
      'systemctl stop ssh; systemd-run --on-active=5 --timer-property=AccuracySec=1 systemctl start ssh',
    );
    const run = await play([vm, container]);
    expect(run.changedTasks).toEqual(check.changedTasks);
    expect(run.changedTasks).toHaveLength(4);
  });

  test('the machines are as described', async () => {
    expect(await vm.read(KEYS)).toBe(`${key('ann')}\n# by hand\nrestrict ${key('backup')}\n${key('bob')}`);
    expect((await vm.run(`stat -c '%U %a' ${KEYS}`)).stdout).toBe('ops 600');
    expect((await vm.run('readlink /etc/localtime')).stdout).toBe('/usr/share/zoneinfo/Europe/Berlin');
    expect(await vm.exists('/usr/bin/tree')).toBe(true);
    expect(await vm.read('/proc/sys/vm/swappiness')).toBe('7');
    expect(await vm.read('/proc/swaps')).not.toContain('swap.img');
    expect((await vm.run('findmnt -no FSTYPE /srv/models')).stdout).toBe('ext4');
    expect((await vm.run('apt-config dump')).stdout).toContain('Periodic::Unattended-Upgrade "0"');

    expect(await container.read('/root/.ssh/authorized_keys')).toBe(key('ann'));
    expect((await container.run('date +%Z; cat /etc/timezone')).stdout).toBe('JST\nAsia/Tokyo');
    expect((await container.run('apt-config dump')).stdout).toContain('Periodic::Unattended-Upgrade "1"');
    expect(await container.exists('/usr/bin/unattended-upgrade')).toBe(true);
  });

  test('a second run changes nothing', async () => {
    expect((await play([vm, container])).changedTasks).toEqual([]);
  });

  test('kernel settings and the absence of swap outlast a reboot', async () => {
    await vm.run('echo weights >/srv/models/model.gguf');
    await vm.reboot();
    expect(await vm.read('/proc/sys/vm/swappiness')).toBe('7');
    expect(await vm.read('/proc/swaps')).not.toContain('swap.img');
    const { stdout: uuid } = await vm.run('blkid -p -s UUID -o value /dev/sdb');
    expect(await vm.read('/etc/fstab')).toContain(`UUID=${uuid} /srv/models ext4 defaults,discard,nofail 0 2`);
  });

  test('a key that leaves the list is revoked, and a disk that has a file system keeps it', async () => {
    await play([vm], { extraVars: { guest_ssh_keys: [key('bob')], guest_packages: [], guest_sysctl: {} } });
    expect(await vm.read(KEYS)).toBe(`# by hand\nrestrict ${key('backup')}\n${key('bob')}`);
    expect(await vm.exists('/etc/sysctl.d/90-siteform.conf')).toBe(false);
    expect(await vm.read('/srv/models/model.gguf')).toBe('weights');
  });

  test('a file system grows with its disk', async () => {
    // Growing it while it is mounted takes a capability that a container may lack.
    await vm.run('umount /srv/models');
    await net.run('sh', ['-ec', 'truncate -s 96M vm-0; losetup -c $(losetup -nO NAME -j vm-0)'], {
      cwd: `${net.dir}/disks`,
    });
    await play([vm], { extraVars: { guest_packages: [], guest_sysctl: {} } });
    expect(Number((await vm.run('df -m --output=size /srv/models | tail -1')).stdout)).toBeGreaterThan(64);
    expect(await vm.read('/srv/models/model.gguf')).toBe('weights');
  });

  test("a user's playbook finds the roles by name on its own roles_path, and their modules by any released name", async () => {
    const cfg = join(net.dir, 'own.cfg');
    writeFileSync(cfg, `[defaults]\nroles_path = ${ROOT}/ansible/roles\n[connection]\npipelining = true\n`);
    const tasks = [{ node_files: { files: [{ path: '/tmp/own', content: 'own' }] } }, { kube_apply: {} }];
    const plays = [
      { hosts: 'container', gather_facts: false, roles: ['kubernetes', 'node_files', 'plan', 'guest'], tasks },
    ];
    const inventory = inventoryOf({ guests: [container] }, { guest_user: 'root', guest_timezone: 'Etc/UTC' });
    await runPlaybook(net, plays, { inventory, env: { ANSIBLE_CONFIG: cfg } });
    expect((await container.run('date +%Z; cat /tmp/own')).stdout).toBe('UTC\nown');
  });

  test('what would do harm, or cannot be, is refused', async () => {
    const refused = (module: string, args: object) => ({ [module]: args, ignore_errors: true });
    const onDisk = (prepare: string) => [
      { raw: `${prepare} && md5sum /dev/sdc >/tmp/sum` },
      refused('guest_disk', { device: '/dev/sdc', path: '/mnt' }),
      { raw: 'md5sum -c /tmp/sum' },
    ];
    const tasks = [
      refused('guest_disk', { device: '/dev/sdc', path: '/srv/models' }),
      ...onDisk('echo secret | dd of=/dev/sdc bs=1k seek=900'),
      ...onDisk('mkswap /dev/sdc'),
      refused('guest_disk', { device: '/dev/sdd', path: '/mnt' }),
      refused('guest_settings', { timezone: 'Europe/Atlantis' }),
      refused('guest_settings', { sysctl: { 'vm.swappiness': 9, 'vm.swapiness': 9 } }),
    ];
    const { output } = await runPlaybook(net, [{ hosts: 'vm', become: true, gather_facts: false, tasks }], {
      inventory: inventoryOf({ guests: [vm] }),
      env: {
        ANSIBLE_LIBRARY: `${ROOT}/ansible/roles/guest/library`,
        ANSIBLE_MODULE_UTILS: `${ROOT}/ansible/roles/siteform/module_utils`,
      },
    });
    expect(output).toContain('is mounted at /srv/models, where /dev/sdc belongs');
    expect(output).toContain('/dev/sdc holds data of no known kind');
    expect(output).toContain('/dev/sdc holds swap');
    expect(output).toContain('There is no disk at /dev/sdd');
    expect(output).toContain('knows no time zone Europe/Atlantis');
    expect(output).toContain('The kernel has no setting vm.swapiness');
    expect(await vm.read('/proc/sys/vm/swappiness')).toBe('7');
  });
});
