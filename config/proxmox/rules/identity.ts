import { normalized, withoutPrefix } from '../../../lib/addresses';
import { addressName } from '../../../lib/terraform-name';
import { duplicates } from '../../diagnostics/rule';
import { isIgnored, type Place } from '../../yaml/tree';
import { connectionsOf, nicPlace, type Proxmox } from '../model';
import { bySlot, isStatic } from '../spec/guest';
import type { ProxmoxRule } from './rule';

/** Something that holds a value which nothing else may have. */
interface Holder {
  readonly label: string;
  readonly value: string;
  readonly at: Place;
}

function templateIds({ cluster, vms, templates }: Proxmox): Holder[] {
  const built = [...templates.values()].flatMap(({ name, copies }) =>
    copies.map(({ name: node, vmid, at }) => ({ label: `\`${name}\` on \`${node}\``, value: String(vmid), at })),
  );
  const shared = Object.entries(cluster.templates).map(([node, template]) => ({
    template,
    at: cluster.at.get('templates', node),
  }));
  const own = vms.flatMap(({ boot, at }) =>
    boot.kind === 'template' && at.has('template') ? { template: boot.template, at: at.get('template') } : [],
  );
  // Several nodes and VMs may name one template.
  const distinct = new Map([...own, ...shared].reverse().map(({ template, at }) => [template, at]));
  const named = [...distinct].flatMap(([id, at]) =>
    typeof id === 'number' ? { label: 'a template', value: String(id), at } : [],
  );
  return [...named, ...built];
}

const duplicateVmid: ProxmoxRule = {
  name: 'duplicate-vmid',
  severity: 'error',
  why: "VMs, containers and templates share one space of VMIDs across the cluster. The provider would take over the first guest and give it the second one's settings.",
  *check(proxmox) {
    const clashes = connectionsOf(proxmox).flatMap((connection) => {
      const guests = [...connection.disabled, ...connection.guests].map(({ name, vmid, at }) => ({
        label: `\`${name}\``,
        value: String(vmid),
        at: at.get('vmid'),
      }));
      return [...duplicates([...templateIds(connection), ...guests], ({ value }) => value)];
    });
    for (const [second, first] of clashes) {
      yield {
        at: second.at,
        first: first.at,
        message: `VMID ${second.value} is used by both ${first.label} and ${second.label}`,
        help: `give ${second.label} an unused VMID`,
      };
    }
  },
};

/** The fixed addresses of nodes and guests. */
function fixedAddresses({ nodes, guests }: Proxmox): Holder[] {
  const ofNodes = [...nodes.values()].flatMap(({ name, address, at }) =>
    address && /^[\d.]+$|:/.test(address)
      ? { label: `the node \`${name}\``, value: address, at: at.get('address') }
      : [],
  );
  const ofGuests = guests.flatMap((guest) =>
    bySlot(guest.nics).flatMap(([slot, nic]) =>
      (['ip', 'ipv6'] as const).flatMap((key) => {
        const cidr = nic[key];
        if (!isStatic(cidr)) return [];
        const value = key === 'ip' ? withoutPrefix(cidr) : normalized(cidr);
        return { label: `\`${guest.name}\``, value, at: nicPlace(guest, slot, key) };
      }),
    ),
  );
  return [...ofNodes, ...ofGuests];
}

export const DUPLICATE_ADDRESS = {
  name: 'duplicate-address',
  severity: 'error',
  why: 'Two machines with one address take turns to answer, and Ansible may configure the wrong one.',
} as const;

const duplicateAddress: ProxmoxRule = {
  ...DUPLICATE_ADDRESS,
  *check(proxmox) {
    for (const [second, first] of duplicates(fixedAddresses(proxmox), ({ value }) => value)) {
      yield {
        at: second.at,
        first: first.at,
        message: `${second.value} is the address of both ${first.label} and ${second.label}`,
        help: `give ${second.label} a free address`,
      };
    }
  },
};

const duplicateMac: ProxmoxRule = {
  name: 'duplicate-mac',
  severity: 'error',
  why: 'Two NICs with one MAC address get the same DHCP lease, and the switch sends their frames to either.',
  *check({ guests }) {
    const nics = guests.flatMap((guest) => bySlot(guest.nics).map(([slot, { mac }]) => ({ guest, slot, mac })));
    for (const [{ guest, slot, mac }, first] of duplicates(nics, ({ mac }) => mac)) {
      yield {
        at: nicPlace(guest, slot, 'mac'),
        first: nicPlace(first.guest, first.slot, 'mac'),
        message: `${mac} is the MAC address of both \`${first.guest.name}\` and \`${guest.name}\``,
        help: 'change one, or leave it out for Proxmox to pick',
      };
    }
  },
};

const addressCollision: ProxmoxRule = {
  name: 'terraform-name-collision',
  severity: 'error',
  why: 'In a Terraform address a dot or a slash becomes `_`, so two names that differ only there cannot both be kept.',
  *check({ pools, images, guests, at }) {
    const placeOf = (pool: string): Place => guests.find((guest) => guest.pool?.startsWith(pool))?.at.get('pool') ?? at;
    const namedPools = pools.map((name) => ({ name, at: placeOf(name) }));
    for (const things of [namedPools, [...images.values()]]) {
      for (const [second, first] of duplicates(things, ({ name }) => addressName(name))) {
        const message = `\`${first.name}\` and \`${second.name}\` are both \`${addressName(first.name)}\` to Terraform`;
        yield { at: second.at, first: first.at, message, help: 'rename one' };
      }
    }
  },
};

const ignoredGuest: ProxmoxRule = {
  name: 'ignored-guest',
  severity: 'warning',
  why: 'A key that begins with `x-` is a home for anchors, and is passed over. One with a VMID was most likely meant as a guest.',
  *check({ at }) {
    for (const section of [at.get('vms'), at.get('containers')]) {
      const names = section !== at && section.node.kind === 'map' ? [...section.node.entries.keys()] : [];
      for (const name of names.filter((name) => isIgnored(name) && section.has(name, 'vmid'))) {
        const message = `\`${name}\` is not made, because its name begins with \`x-\``;
        yield { at: section.get(name), message, help: 'give it another name, or remove its `vmid`' };
      }
    }
  },
};

export const identityRules = [ignoredGuest, duplicateVmid, duplicateAddress, duplicateMac, addressCollision];
