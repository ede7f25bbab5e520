import type { Host } from './hosts';

// The test's own link, keys and package sources stay. With one local source, it calls no metadata service.
const SETTINGS = {
  datasource_list: ['NoCloud'],
  network: { config: 'disabled' },
  apt: { preserve_sources_list: true },
  ssh_deletekeys: false,
  manage_etc_hosts: false,
  growpart: { mode: 'off' },
  resize_rootfs: false,
};

/** Boots a host as a new server with this user data, by the real cloud-init. */
export async function bootWith(host: Host, userData: string, hostname = host.name): Promise<void> {
  await host.aptInstall('cloud-init');
  await host.write('/etc/cloud/cloud.cfg.d/99-test.cfg', JSON.stringify(SETTINGS));
  await host.write('/var/lib/cloud/seed/nocloud/meta-data', `instance-id: first\nlocal-hostname: ${hostname}\n`);
  await host.write('/var/lib/cloud/seed/nocloud/user-data', userData);
  // Nothing reads a host's console, and cloud-init would fill it and wait.
  const silence = '[Service]\nExecStartPre=/bin/mount --bind /dev/null /dev/console\n';
  await host.write('/etc/systemd/system/cloud-init-main.service.d/test.conf', silence);
  await host.reboot();
  const { stdout } = await host.run('cloud-init status --wait --format=json', { reject: false });
  const log = await host.read('/var/log/cloud-init-output.log');
  expect({ ...JSON.parse(stdout.slice(stdout.indexOf('{'))), log }).toMatchObject({ status: 'done', errors: [] });
}
