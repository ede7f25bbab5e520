import { stringify } from 'yaml';
import { mapRecord } from '../../lib/records';
import type { Settings } from '../settings/model';

export type CloudSettings = Readonly<Record<string, unknown>>;

/** The cloud-init settings of a server that does not run Talos. In each of `more`, a list goes after those before, and any other value replaces them. */
export function cloudSettings({ adminUser, sshKeys }: Settings, ...more: readonly CloudSettings[]): CloudSettings {
  const isRoot = adminUser === 'root';
  const keys = sshKeys.length > 0 ? { ssh_authorized_keys: sshKeys } : {};
  const base = {
    users: [{ name: adminUser, ...keys, ...(!isRoot && { shell: '/bin/bash', sudo: 'ALL=(ALL) NOPASSWD:ALL' }) }],
    disable_root: !isRoot,
    ssh_pwauth: false,
    // Given no key of the project's, Hetzner sets an expired root password, on which sudo and cron stumble.
    chpasswd: { expire: false },
    runcmd: [['usermod', '--password', '*', 'root']],
  };
  return more.reduce(withSettings, base);
}

export function withSettings(base: CloudSettings, own: CloudSettings): CloudSettings {
  const added = mapRecord(own, (value, key) => {
    const ours = base[key];
    return Array.isArray(ours) && Array.isArray(value) ? [...ours, ...value] : (value ?? undefined);
  });
  return { ...base, ...added };
}

export function userDataOf(config: CloudSettings): string {
  // cloud-init reads YAML 1.1, in which a bare `no` or `02:00` is not text.
  return `#cloud-config\n${stringify(config, { schema: 'yaml-1.1', sortMapEntries: true, lineWidth: 0 })}`;
}
