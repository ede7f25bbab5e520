// From a provider's attribute back to the key of the site that sets it.
import type { Declared } from '../../config/format/file';
import type { Machine } from '../../config/machines/model';
import type { Place } from '../../config/yaml/tree';

/** Each pattern with the keys that may stand behind it, the likeliest first. `$1` is the pattern's group. */
const KEYS: readonly (readonly [RegExp, ...string[]])[] = [
  [/^memory\.0\.dedicated$/, 'memory_mb'],
  [/^memory\.0\.floating$/, 'balloon_mb'],
  [/^memory\.0\.swap$/, 'swap_mb'],
  [/^cpu\.0\.(cores|sockets|numa)$/, '$1'],
  [/^cpu\.0\.(type|flags)$/, 'cpu_$1'],
  [/^disk\.0\.size$/, 'disk_gb'],
  [/^disk\.0\.datastore_id$/, 'storage'],
  [/^disk\.(\w+)\.size$/, 'disks.$1.size_gb'],
  [/^disk\.(\w+)\.datastore_id$/, 'disks.$1.storage', 'storage'],
  [/^disk\.(\w+)\.(\w+)$/, 'disks.$1.$2'],
  [/^hostpci\.(\w+)\.(\w+)$/, 'pci.$1.$2', 'gpus'],
  [/^network_\w+\.0\.(mac|vlan)_\w+$/, '$1', 'network'],
  [/^network_\w+\.0\.(\w+)$/, '$1', 'nics.net0.$1', 'network'],
  [/^network_\w+\.(\d+)\.(\w+)$/, 'nics.net$1.$2'],
  [/^initialization\.0\.ip_config\.0\.ipv4\.0\.address$/, 'ip'],
  [/^initialization\.0\.ip_config\.0\.ipv4\.0\.gateway$/, 'gateway', 'network'],
  [/^initialization\.0\.ip_config\.0\.ipv6\.0\.address$/, 'ipv6'],
  [/^initialization\.0\.ip_config\.(\d+)\.ipv4\.0\.address$/, 'nics.net$1.ip'],
  [/^initialization\.0\.dns\.0\.servers$/, 'dns', 'network'],
  [/^initialization\.0\.dns\.0\.domain$/, 'search_domain', 'network'],
  [/^initialization\.0\.hostname$/, 'name'],
  [/^(agent)\.0\.enabled$/, '$1'],
  [/^(features|startup)\.0\.(\w+)$/, '$1.$2'],
  [/^(vga)\.0\.type$/, '$1'],
  [/^cdrom\.0\.file_id$/, 'iso'],
  [/^network\.0\.ip$/, 'ip'],
  [/^operating_system\.0\.type$/, 'os_type'],
  [/^(vm_id)$/, 'vmid'],
  [/^node_name$/, 'node'],
  [/^pool_id$/, 'pool'],
  [/^(delete_)?protection$/, 'protect'],
  [/^start_on_boot$/, 'on_boot'],
  [/^scsi_hardware$/, 'scsi_controller'],
  [/^size$/, 'size_gb'],
];

/** The site's key for an attribute, and where it is written. An attribute that no key stands for keeps its own name. */
export function settingOf(path: string, thing: Declared | undefined): { key: string; at?: Place } {
  const plain = path.replace(/\.0(?=\.|$)/g, '');
  const [pattern, ...keys] = KEYS.find(([pattern]) => pattern.test(path)) ?? [/.*/, plain];
  const candidates = [
    ...sizeShorthand(path, thing),
    ...keys.map((key) => path.replace(pattern, key)),
    `terraform.${plain}`,
  ];
  const written = candidates.find((key) => thing?.at.has(...key.split('.')));
  const key = written ?? candidates[0] ?? plain;
  return { key, at: thing?.at.get(...key.split('.')) };
}

function sizeShorthand(path: string, thing: Declared | Machine | undefined): string[] {
  if (!thing || !('kind' in thing) || thing.kind !== 'vm') return [];
  if (path === `disk.${thing.bootDisk}.size`) return ['disk_gb'];
  return path === 'disk.scsi1.size' && thing.modelsDiskGb ? ['models_disk_gb'] : [];
}
