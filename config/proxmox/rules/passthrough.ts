import { groupBy } from '../../../lib/records';
import { allOf } from '../../../lib/wording';
import { duplicates } from '../../diagnostics/rule';
import { type Card, type PciDevice, pciPlace, possibleNodes, type Proxmox, type Vm } from '../model';
import { bySlot, slotNumber } from '../spec/guest';
import { isQ35 } from '../spec/vm';
import { SLOT_TAKEN } from './disks';
import { isNode, type ProxmoxRule } from './rule';

const deviceNotOnNode: ProxmoxRule = {
  name: 'device-not-on-node',
  severity: 'error',
  why: 'A VM starts only on a node for which each of its mappings has a device. Proxmox does not check that when HA is set up.',
  *check(proxmox) {
    for (const vm of proxmox.vms) {
      const pci = bySlot(vm.pci).map(
        ([slot, { mapping }]) => [proxmox.pciMappings.get(mapping), pciPlace(vm, slot)] as const,
      );
      const usb = bySlot(vm.usb).map(
        ([slot, { mapping }]) => [proxmox.usbMappings.get(mapping), vm.at.get('usb', slot, 'mapping')] as const,
      );
      for (const [mapping, at] of [...pci, ...usb]) {
        const has = new Set(mapping?.devices.map(({ node }) => node));
        const without = possibleNodes(vm).filter((node) => !has.has(node) && isNode(node, proxmox));
        if (!mapping || without.length === 0 || ![...has].every((node) => isNode(node, proxmox))) continue;
        yield {
          at,
          first: mapping.at,
          message: `\`${vm.name}\` ${vm.ha ? 'may run' : 'runs'} on ${allOf(without)}, but \`${mapping.name}\` is on ${allOf(has)}`,
          help: "keep the VM to the device's node, or list a device for each node under the mapping's `devices`",
        };
      }
    }
  },
};

interface Claim {
  readonly vm: Vm;
  readonly card: Card;
  /** The device that Proxmox would pick: the first of the mapping's on this node that is free. Absent if none is. */
  readonly device?: PciDevice;
  /** What holds the device that it would otherwise get. */
  readonly holder?: Claim;
}

/** `0000:01:00` is the whole card, and so overlaps `0000:01:00.1`. */
function overlap(a: PciDevice, b: PciDevice): boolean {
  return a.path.startsWith(b.path) || b.path.startsWith(a.path);
}

/** Hands out a node's devices to VMs that run together. Mediated devices are made to be shared, and are left out. */
function claim(vms: readonly Vm[]): Claim[] {
  const claims: Claim[] = [];
  const holderOf = (device: PciDevice): Claim | undefined =>
    claims.find((other) => other.device && overlap(other.device, device));
  for (const vm of vms) {
    for (const card of vm.cards.filter(({ mapping }) => !mapping.mdev)) {
      const device = card.mapping.devices.find((candidate) => candidate.node === vm.node && !holderOf(candidate));
      claims.push({ vm, card, device, holder: device ? undefined : holderOf(card.device) });
    }
  }
  return claims;
}

/** A stopped VM holds nothing, so it can conflict only with itself. */
function claimsByNode({ guests }: Proxmox): Claim[][] {
  const vms = guests.filter((guest): guest is Vm => guest.kind === 'vm' && guest.cards.length > 0);
  return [...groupBy(vms, ({ started, node, name }) => (started ? node : `stopped ${name}`)).values()].map(claim);
}

const cardUsedTwice: ProxmoxRule = {
  name: 'card-used-twice',
  severity: 'error',
  why: 'A PCI device serves one running VM, and appears once in it. VMs may take turns if all but one have `started: false`.',
  *check(proxmox) {
    for (const { vm, card, holder } of claimsByNode(proxmox).flat()) {
      if (!holder) continue;
      const users = holder.vm === vm ? `twice by \`${vm.name}\`` : `by both \`${holder.vm.name}\` and \`${vm.name}\``;
      yield {
        at: card.at,
        first: holder.card.at,
        message: `the device ${card.device.path} on \`${vm.node}\` is used ${users}`,
        help: 'give each its own device, or set `started: false` on one VM',
      };
    }
  },
};

const sharedIommuGroup: ProxmoxRule = {
  name: 'shared-iommu-group',
  severity: 'error',
  why: 'The devices of one IOMMU group cannot be isolated from each other, so the whole group goes to one VM.',
  *check(proxmox) {
    for (const claims of claimsByNode(proxmox)) {
      for (const [{ vm, card, device }, first] of duplicates(claims, ({ device }) => device?.iommuGroup)) {
        if (vm === first.vm) continue;
        yield {
          at: card.at,
          first: first.card.at,
          message: `IOMMU group ${device?.iommuGroup} on \`${vm.node}\` is split between \`${first.vm.name}\` and \`${vm.name}\``,
          help: 'move one card to a slot with a group of its own, or give both to one VM',
        };
      }
    }
  },
};

const groupMismatch: ProxmoxRule = {
  name: 'iommu-group-mismatch',
  severity: 'warning',
  why: "A card's functions share one IOMMU group, unless an ACS override splits them. Proxmox starts no VM whose mapping has the wrong group.",
  *check(proxmox) {
    const devices = [...proxmox.pciMappings.values()]
      .flatMap((mapping) => mapping.devices)
      .sort((a, b) => a.at.start - b.at.start);
    const contested = claimsByNode(proxmox).flatMap((claims) =>
      claims.flatMap(({ card, holder }) => (holder ? card.device : [])),
    );
    for (const onNode of groupBy(devices, ({ node }) => node).values()) {
      for (const [index, device] of onNode.entries()) {
        const other = onNode
          .slice(0, index)
          .find((each) => overlap(each, device) && each.iommuGroup !== device.iommuGroup);
        if (!other || contested.includes(device) || contested.includes(other)) continue;
        yield {
          at: device.at.get('iommu_group'),
          first: other.at.get('iommu_group'),
          message: `${device.path} overlaps ${other.path}, which is said to be in group ${other.iommuGroup}`,
          help: 'correct one of the two: `siteform doctor` reads the groups from the node',
        };
      }
    }
  },
};

const pcieNeedsQ35: ProxmoxRule = {
  name: 'pcie-needs-q35',
  severity: 'error',
  why: 'Only the q35 machine type has PCI Express. Proxmox accepts the setting on others, and then fails to start the VM.',
  *check({ vms }) {
    for (const { name, pci, at } of vms.filter(({ machine }) => !isQ35(machine))) {
      for (const [slot] of bySlot(pci).filter(([, { pcie }]) => pcie)) {
        const message = `${slot} is PCI Express, but \`${name}\` is not a q35 machine`;
        yield {
          at: at.get('pci', slot, 'pcie'),
          message,
          help: 'set `machine: q35`, or remove `pcie`',
          missing: 'machine',
        };
      }
    }
  },
};

const mediatedDevice: ProxmoxRule = {
  name: 'bad-mediated-device',
  severity: 'error',
  why: "A mediated device is a slice of one PCI function. The mapping must be marked `mdev`, and the VM must name the slice's type.",
  *check({ vms, pciMappings }) {
    for (const { devices } of [...pciMappings.values()].filter(({ mdev }) => mdev)) {
      for (const { path, at } of devices.filter(({ path }) => !path.includes('.'))) {
        yield {
          at: at.get('path'),
          message: `${path} is a whole card, which cannot be mediated`,
          help: `write \`${path}.0\``,
        };
      }
    }
    for (const vm of vms) {
      for (const { mapping, at } of vm.cards.filter(
        ({ slot, mapping }) => mapping.mdev !== Boolean(vm.pci[slot]?.mdev),
      )) {
        const message = `only one of \`${mapping.name}\` and its use in \`${vm.name}\` has \`mdev\``;
        yield { at, first: mapping.at, message, help: 'set `mdev` on both, or on neither' };
      }
    }
  },
};

const pciSlotTaken: ProxmoxRule = {
  ...SLOT_TAKEN,
  *check({ vms }) {
    for (const { name, pci, at } of vms) {
      for (const [slot] of bySlot(pci).filter(([slot]) => at.has('pci', slot) && at.has('gpus', slotNumber(slot)))) {
        const help = '`gpus` fills the slots from hostpci0 on: choose a later one';
        yield { at: at.get('pci', slot), message: `${slot} of \`${name}\` is taken by \`gpus\``, help };
      }
    }
  },
};

export const passthroughRules = [
  deviceNotOnNode,
  cardUsedTwice,
  sharedIommuGroup,
  groupMismatch,
  pcieNeedsQ35,
  mediatedDevice,
  pciSlotTaken,
];
