import { parseProperties, parseSizeGb, splitList } from '../../../clients/proxmox/properties';
import type { GuestConfig, LiveGuest } from '../../../clients/proxmox/types';
import type { Finding } from '../../../config/diagnostics/rule';
import type { Vm } from '../../../config/proxmox/model';
import type { Place } from '../../../config/yaml/tree';
import { grantsFor } from '../../../steps/proxmox-privileges';
import { type ClusterRule, type ProxmoxSubject, suggestion } from '../rule';
import { guestsToCreate } from './needs';

interface Clone {
  readonly vm: Vm;
  readonly template: number | string;
  readonly at: Place;
  readonly found?: LiveGuest;
}

/** The VMs that are still to be cloned, each with the template that the deploy would pick. */
async function* clones(subject: ProxmoxSubject): AsyncIterable<Clone> {
  const templates = (await subject.live.guests()).filter(({ template, type }) => template && type === 'qemu');
  for (const vm of await guestsToCreate(subject)) {
    if (vm.kind !== 'vm' || vm.boot.kind !== 'template') continue;
    const { template } = vm.boot;
    const matching = templates.filter(({ vmid, name }) => vmid === template || name === template);
    const at = vm.at.has('template') ? vm.at.get('template') : subject.proxmox.cluster.at.get('templates', vm.node);
    yield { vm, template, at, found: matching.find(({ node }) => node === vm.node) ?? matching[0] };
  }
}

const noSuchTemplate: ClusterRule = {
  name: 'no-such-template',
  severity: 'error',
  why: 'A template that is not among `templates` must exist. A VM that was never converted to a template does not count.',
  async *check(subject) {
    const { live } = subject;
    for await (const { template, at, found } of clones(subject)) {
      if (found || !(await live.may(typeof template === 'number' ? `/vms/${template}` : '/vms', 'VM.Audit'))) continue;
      const vms = (await live.guests()).filter(({ type }) => type === 'qemu');
      const plain = vms.find(({ vmid, name }) => vmid === template || name === template);
      if (plain && !(await live.isOnline(plain.node))) {
        yield {
          at,
          message: `the template \`${template}\` is on \`${plain.node}\`, which is offline`,
          help: 'start that node, or name another template',
        };
        continue;
      }
      const known = vms
        .filter((vm) => vm.template)
        .map((vm) => String(typeof template === 'number' ? vm.vmid : vm.name));
      yield {
        at,
        message: `the cluster has no template \`${template}\``,
        help: plain
          ? `that is a VM: convert it with \`qm template ${plain.vmid}\``
          : suggestion(String(template), [...new Set(known)], 'have it built, under `templates`'),
      };
    }
  },
};

function* mismatches({ vm, template }: Clone, config: GuestConfig): Iterable<Finding> {
  const disks = Object.keys(config).filter(
    (key) => /^(scsi|virtio|sata|ide)\d+$/.test(key) && parseProperties(config[key]).media !== 'cdrom',
  );
  const order = splitList(parseProperties(config.boot).order);
  const bootDisk = order.find((slot) => disks.includes(slot)) ?? disks.sort()[0];
  if (!disks.includes(vm.bootDisk)) {
    yield {
      at: vm.at.get('boot_disk'),
      message: `\`${vm.name}\` boots from ${vm.bootDisk}, where the template \`${template}\` has no disk`,
      help: bootDisk ? `write \`boot_disk: ${bootDisk}\`` : 'give the template a disk',
    };
  }
  for (const slot of disks) {
    const leastGb = Math.ceil(parseSizeGb(parseProperties(config[slot]).size) ?? 0);
    const { sizeGb = leastGb } = vm.disks[slot] ?? {};
    if (sizeGb >= leastGb) continue;
    yield {
      at: vm.at.has('disks', slot, 'size_gb') ? vm.at.get('disks', slot, 'size_gb') : vm.at.get('disk_gb'),
      message: `${slot} of \`${vm.name}\` has ${sizeGb} GB, and that of the template \`${template}\` has ${leastGb}`,
      help: `a disk cannot shrink: give it ${leastGb} GB or more`,
    };
  }
}

const templateDiffers: ClusterRule = {
  name: 'template-differs',
  severity: 'error',
  why: "A clone has its template's disks, in the same slots and no smaller. Anything else fails only after the VM has been made.",
  async *check(subject) {
    const { live } = subject;
    for await (const clone of clones(subject)) {
      if (clone.found && (await live.isOnline(clone.found.node)))
        yield* mismatches(clone, await live.config(clone.found));
    }
  },
};

/** The provider clones straight to the VM's node if all the template's volumes are shared, and else clones and moves. */
async function obstacleTo(
  { vm, at }: Clone,
  source: LiveGuest,
  { live, proxmox }: ProxmoxSubject,
): Promise<Finding | undefined> {
  const volumes = Object.entries(await live.config(source)).flatMap(([key, value]) =>
    /^(scsi|virtio|sata|ide|efidisk|tpmstate)\d+$/.test(key) ? (/^([\w.-]+):/.exec(String(value))?.[1] ?? []) : [],
  );
  const storages = await Promise.all(volumes.map((name) => live.storage(source.node, name)));
  if (storages.includes(undefined)) return undefined;
  const isDirect = storages.every((storage) => storage?.shared);
  const help = `keep a template on \`${vm.node}\`, and name it under \`cluster.templates\``;
  // A site of several nodes needs it anyway, and `missing-privilege` says so.
  const isSingle = grantsFor(proxmox).some(({ name }) => name === 'clones');
  if (!isDirect && isSingle && !(await live.may(`/vms/${vm.vmid}`, 'VM.Migrate'))) {
    const message = `\`${live.user}\` lacks VM.Migrate, to move a clone from \`${source.node}\``;
    return { at, message, help: `add it to the role, or ${help}` };
  }

  const name = vm.boot.kind === 'template' && vm.boot.full ? vm.disks[vm.bootDisk]?.storage : undefined;
  // One that its own node lacks has a finding of its own, or is still to be made.
  const target = name && (await live.storage(vm.node, name));
  if (!target) return undefined;
  if (isDirect && !target.shared) {
    const message = `Proxmox clones a shared template of \`${source.node}\` to another node only to a shared storage`;
    return { at: vm.at.get('storage'), message, help };
  }
  if (await live.storage(source.node, name)) return undefined;
  const message = `the clone is made beside its template, and \`${source.node}\` has no storage \`${name}\``;
  return { at: vm.at.get('storage'), message, help };
}

const cannotClone: ClusterRule = {
  name: 'cannot-clone',
  severity: 'error',
  why: "A template on another node serves only if both it and the clone are on shared storage, or if it is local and its node has the clone's storage too.",
  async *check(subject) {
    const { live } = subject;
    for await (const clone of clones(subject)) {
      const { vm, found } = clone;
      if (!found || found.node === vm.node || !(await live.isOnline(found.node)) || !(await live.isOnline(vm.node)))
        continue;
      const obstacle = await obstacleTo(clone, found, subject);
      if (obstacle) yield obstacle;
    }
  },
};

export const templateRules = [noSuchTemplate, templateDiffers, cannotClone];
