import { groupBy, sum } from '../../../lib/records';
import { allOf } from '../../../lib/wording';
import { coresOf, possibleNodes } from '../model';
import type { ProxmoxRule } from './rule';

const tooManyCores: ProxmoxRule = {
  name: 'too-many-cores',
  severity: 'error',
  why: 'Proxmox does not start a VM that has more cores than its node has threads. Cores may be shared among VMs freely.',
  *check({ vms, nodes }) {
    for (const vm of vms) {
      const cores = coresOf(vm);
      const node = possibleNodes(vm)
        .map((name) => nodes.get(name))
        .find((node) => cores > (node?.threads ?? Infinity));
      if (!node) continue;
      yield {
        at: vm.at.get('cores'),
        message: `\`${vm.name}\` has ${cores} cores, and \`${node.name}\` has ${node.threads} threads`,
        help: `give it at most ${node.threads}, over all its sockets`,
      };
    }
  },
};

const balloonAboveMemory: ProxmoxRule = {
  name: 'balloon-above-memory',
  severity: 'error',
  why: '`balloon_mb` is the least memory that a VM keeps, and `memory_mb` the most. Proxmox refuses them the other way round.',
  *check({ vms }) {
    for (const { name, balloonMb, memoryMb, at } of vms.filter((vm) => vm.balloonMb > vm.memoryMb)) {
      yield {
        at: at.get('balloon_mb'),
        message: `\`${name}\` balloons down to ${balloonMb} MB, above its ${memoryMb} MB of memory`,
        help: 'lower `balloon_mb`, or raise `memory_mb`',
        missing: 'memory_mb',
      };
    }
  },
};

const pinnedMemory: ProxmoxRule = {
  name: 'pinned-memory',
  severity: 'error',
  why: 'A VM with a PCI device locks all its memory when it starts. That memory cannot be ballooned, shared or swapped, so it must all exist.',
  *check({ vms, nodes }) {
    const pinning = vms.filter(({ started, cards }) => started && cards.length > 0);
    for (const [name, onNode] of groupBy(pinning, ({ node }) => node)) {
      const { memoryMb = Infinity, at: first } = nodes.get(name) ?? {};
      const pinned = sum(onNode.map((vm) => vm.memoryMb));
      const [largest] = onNode.toSorted((a, b) => b.memoryMb - a.memoryMb);
      if (pinned <= memoryMb || !largest) continue;
      yield {
        at: largest.at.get('memory_mb'),
        first,
        message: `\`${name}\` has ${memoryMb} MB of memory, and ${pinned} MB are pinned by ${allOf(onNode.map((vm) => vm.name))}`,
        help: `free ${pinned - memoryMb} MB, and leave some more for the node itself`,
      };
    }
  },
};

const balloonWithDevice: ProxmoxRule = {
  name: 'balloon-with-passthrough',
  severity: 'warning',
  why: 'A VM with a PCI device locks all its memory. The balloon then takes memory from the guest, and gives the node none of it.',
  *check({ vms }) {
    for (const { cards, balloonMb, memoryMb, at } of vms) {
      if (!cards[0] || balloonMb === 0 || balloonMb >= memoryMb) continue;
      const message = 'a VM with a PCI device cannot give memory back';
      yield { at: at.get('balloon_mb'), first: cards[0].at, message, help: 'set `balloon_mb: 0`' };
    }
  },
};

export const capacityRules = [tooManyCores, balloonAboveMemory, pinnedMemory, balloonWithDevice];
