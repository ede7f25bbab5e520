import { stringify } from 'yaml';
import type { Settings } from '../settings/model';

/** The user data of a server that does not run Talos. A list in `own` goes after ours; any other value replaces ours. */
export function cloudConfig({ adminUser, sshKeys }: Settings, own: Readonly<Record<string, unknown>> = {}): string {
  const isRoot = adminUser === 'root';
  const keys = sshKeys.length > 0 ? { ssh_authorized_keys: sshKeys } : {};
  const config: Record<string, unknown> = {
    users: [{ name: adminUser, ...keys, ...(!isRoot && { shell: '/bin/bash', sudo: 'ALL=(ALL) NOPASSWD:ALL' }) }],
    disable_root: !isRoot,
    ssh_pwauth: false,
    // Given no key of the project's, Hetzner sets an expired root password, on which sudo and cron stumble.
    chpasswd: { expire: false },
    runcmd: [['usermod', '--password', '*', 'root']],
  };
  for (const [key, value] of Object.entries(own)) {
    const ours = config[key];
    config[key] = Array.isArray(ours) && Array.isArray(value) ? [...ours, ...value] : (value ?? undefined);
  }
  // cloud-init reads YAML 1.1, in which a bare `no` or `02:00` is not text.
  return `#cloud-config\n${stringify(config, { schema: 'yaml-1.1', sortMapEntries: true, lineWidth: 0 })}`;
}
