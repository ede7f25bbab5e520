import { parseProperties, parseSizeGb, splitList } from '../../../clients/proxmox/properties';
import type { GuestConfig, LiveGuest } from '../../../clients/proxmox/types';
import type { Finding } from '../../../config/diagnostics/rule';
import type { Vm } from '../../../config/proxmox/model';
import type { Place } from '../../../config/yaml/tree';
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
  why: 'siteform clones templates, and makes none. A VM that was never converted to a template does not count.',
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
          : suggestion(String(template), [...new Set(known)], 'create it'),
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

export const templateRules = [noSuchTemplate, templateDiffers];
