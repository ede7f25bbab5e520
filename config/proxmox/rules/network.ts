import { contains, edges, prefixLength, withoutPrefix } from '../../../lib/addresses';
import { type Guest, type Nic, nicPlace, type Proxmox } from '../model';
import { bySlot, gapIn, isStatic, type Slots } from '../spec/guest';
import type { ProxmoxRule } from './rule';

function* allNics({ guests }: Proxmox): Iterable<[Guest, string, Nic]> {
  for (const guest of guests) for (const [slot, nic] of bySlot(guest.nics)) yield [guest, slot, nic];
}

const gatewayOutsideSubnet: ProxmoxRule = {
  name: 'gateway-outside-subnet',
  severity: 'error',
  why: 'A guest cannot reach a gateway outside its own subnet, so it would boot with no route out.',
  *check(proxmox) {
    for (const [guest, slot, { ip, gateway, ipv6, gateway6 }] of allNics(proxmox)) {
      for (const [key, cidr, router] of [
        ['ip', ip, gateway],
        ['ipv6', ipv6, gateway6],
      ] as const) {
        if (!isStatic(cidr) || !router || contains(cidr, router)) continue;
        // A link-local router is always on the link, and a single address (/32) is routed by design.
        if (contains('fe80::/10', router) || (key === 'ip' && prefixLength(cidr) === 32)) continue;
        yield {
          at: nicPlace(guest, slot, key),
          message: `the gateway ${router} is outside ${cidr}, the subnet of \`${guest.name}\``,
          help: 'correct the address or its prefix, or give the guest its own `network` or `gateway`',
        };
      }
    }
  },
};

const unusableAddress: ProxmoxRule = {
  name: 'unusable-address',
  severity: 'error',
  why: "A subnet's first and last addresses, and its gateway's, cannot be given to a guest.",
  *check(proxmox) {
    for (const [guest, slot, { ip, gateway }] of allNics(proxmox)) {
      if (!isStatic(ip)) continue;
      const address = withoutPrefix(ip);
      const taken = { gateway, ...(prefixLength(ip) < 31 && edges(ip)) };
      const [role] = Object.entries(taken).find(([, other]) => other === address) ?? [];
      if (!role) continue;
      const message = `${address} is the ${role} address of ${ip}`;
      yield { at: nicPlace(guest, slot, 'ip'), message, help: 'choose a free address inside the subnet' };
    }
  },
};

const gatewayWithDhcp: ProxmoxRule = {
  name: 'gateway-with-dhcp',
  severity: 'error',
  why: 'Proxmox takes a gateway only beside a static address. An inherited one is left out, but one written on the NIC would be ignored.',
  *check(proxmox) {
    for (const [{ name, at }, slot, { ip }] of allNics(proxmox)) {
      const path = [['nics', slot, 'gateway'], ...(slot === 'net0' ? [['gateway']] : [])].find((keys) =>
        at.hasOwn(...keys),
      );
      if (!path || isStatic(ip)) continue;
      const message = `\`${name}\` has a gateway on ${slot}, but no static address there`;
      yield { at: at.get(...path), message, help: 'remove `gateway`, or give it an `ip` with a prefix' };
    }
  },
};

const slotGap: ProxmoxRule = {
  name: 'slot-gap',
  severity: 'error',
  why: 'The provider numbers NICs, mount points and devices by their position. After a gap it would edit the wrong one, or never settle.',
  *check({ guests }) {
    for (const guest of guests) {
      const sections: Record<string, Slots<unknown>> = guest.kind === 'vm'
        ? { nics: guest.nics, usb: guest.usb }
        : { nics: guest.nics, mounts: guest.mounts, devices: guest.devices };
      for (const [section, slots] of Object.entries(sections)) {
        const gap = gapIn(bySlot(slots));
        if (!gap) continue;
        const { slot, free } = gap;
        const message = `\`${guest.name}\` has ${slot} but no ${free}`;
        yield {
          at: guest.at.get(section, slot),
          message,
          help: `number them without a gap: call it ${free}`,
          missing: free,
        };
      }
    }
  },
};

const cloneKeepsNic: ProxmoxRule = {
  name: 'clone-keeps-nic',
  severity: 'warning',
  why: "The provider removes a template's NIC from a clone that is to have none only on the second deploy. Until then the VM is on the network.",
  *check({ vms }) {
    for (const { name, boot, nics, started, at } of vms) {
      if (!started || boot.kind !== 'template' || bySlot(nics).length > 0) continue;
      const message = `\`${name}\` would first boot with any NIC that its template has`;
      yield { at: at.get('network'), message, help: 'make it from an `image`, or deploy twice' };
    }
  },
};

export const networkRules = [cloneKeepsNic, gatewayOutsideSubnet, unusableAddress, gatewayWithDhcp, slotGap];
