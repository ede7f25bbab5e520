import type { Path } from '../../yaml/tree';
import { connectionOf, type Container, type Vm } from '../model';
import { bySlot } from '../spec/guest';
import type { ProxmoxRule } from './rule';

type RootOnly = readonly [what: string, path: Path];

/** The provider's arguments that only root may set, which a site can reach through `terraform`. */
const ROOT_ARGUMENTS: readonly Path[] = [
  ['hook_script_file_id'],
  ['kvm_arguments'],
  ['amd_sev'],
  ['cpu', 'affinity'],
  ['cpu', 'architecture'],
  ['memory', 'hugepages'],
];

function* ofVm({ disks, at }: Vm): Iterable<RootOnly> {
  for (const [slot, { device }] of bySlot(disks)) if (device) yield ['a disk of the node', ['disks', slot, 'device']];
  const hostpci = at.get('terraform', 'hostpci').node;
  const raw = (hostpci.kind === 'list' ? hostpci.items : []).flatMap((_, index) => [
    ['hostpci', index, 'id'],
    ['hostpci', index, 'rom_file'],
  ]);
  for (const path of [...ROOT_ARGUMENTS, ...raw]) {
    if (at.has('terraform', ...path)) yield [`\`${path.join('.')}\``, ['terraform', ...path]];
  }
}

function* ofContainer({ features, privileged, mounts, devices, at }: Container): Iterable<RootOnly> {
  for (const [name, value] of Object.entries(features)) {
    const isOn = Array.isArray(value) ? value.length > 0 : value;
    if (isOn && (privileged || name !== 'nesting')) yield [`the feature \`${name}\``, ['features', name]];
  }
  for (const [slot, { hostPath }] of bySlot(mounts))
    if (hostPath) yield ['a bind mount', ['mounts', slot, 'host_path']];
  for (const [slot] of bySlot(devices)) yield ['a device of the node', ['devices', slot]];
  if (at.has('terraform', 'hook_script_file_id')) yield ['a hook script', ['terraform', 'hook_script_file_id']];
}

export const needsRoot: ProxmoxRule = {
  name: 'needs-root',
  severity: 'error',
  why: "Proxmox lets only a `root@pam` password login give a guest access to its node. No token will do, not even root's own.",
  *check(proxmox) {
    for (const guest of proxmox.guests) {
      const { auth, token } = connectionOf(guest.node, proxmox).cluster;
      if (auth === 'root') continue;
      for (const [what, path] of guest.kind === 'vm' ? ofVm(guest) : ofContainer(guest)) {
        yield {
          at: guest.at.get(...path),
          message: `only root@pam may give \`${guest.name}\` ${what}`,
          help: `${token ? "remove its node's `token`, " : ''}set \`cluster.auth: root\`, and log in with PROXMOX_VE_USERNAME and PROXMOX_VE_PASSWORD`,
          missing: 'auth',
        };
      }
    }
  },
};
