// The addresses and subnets that a site uses, beside its clusters' pod and service ranges.
import { subnetOf, withoutPrefix } from '../../lib/addresses';
import type { Machine } from '../machines/model';
import type { Site } from '../model';
import { type Guest, type Nic, nicPlace } from '../proxmox/model';
import { isStatic } from '../proxmox/spec/guest';
import type { Place } from '../yaml/tree';
import type { KubernetesCluster } from './clusters';

interface Use {
  /** Such as "the address of `db`". */
  readonly what: string;
  readonly at: Place;
}

function staticNics(guest: Guest): (Nic & { ip: string; slot: string })[] {
  return Object.entries(guest.nics).flatMap(([slot, nic]) => (isStatic(nic.ip) ? [{ ...nic, ip: nic.ip, slot }] : []));
}

/** A guest's static addresses, with their prefixes. */
export function subnetsOf(machine: Machine): string[] {
  return machine.kind === 'server' ? [] : staticNics(machine).map(({ ip }) => ip);
}

export function siteSubnets({ proxmox, hetzner }: Site): (Use & { cidr: string })[] {
  const guests = (proxmox?.guests ?? []).flatMap((guest) =>
    staticNics(guest).map(({ ip, slot }) => ({
      cidr: subnetOf(ip),
      what: `the subnet of \`${guest.name}\``,
      at: nicPlace(guest, slot, 'ip'),
    })),
  );
  // Hetzner's network range is left out: with native routing, the pod range lies inside it.
  const pools = [...(hetzner?.pools ?? []), ...(hetzner?.loadBalancers ?? [])].flatMap(({ name, subnet, at }) =>
    subnet ? [{ cidr: subnet, what: `the subnet of \`${name}\``, at: at.get('subnet') }] : [],
  );
  return [...guests, ...pools];
}

/** Those of the Proxmox side. Hetzner's all lie in its subnets. */
export function siteAddresses({ proxmox }: Site): (Use & { address: string })[] {
  if (!proxmox) return [];
  const guests = proxmox.guests.flatMap((guest) =>
    staticNics(guest).flatMap(({ ip, gateway, slot }) => [
      { address: withoutPrefix(ip), what: `the address of \`${guest.name}\``, at: nicPlace(guest, slot, 'ip') },
      { address: gateway, what: `the gateway of \`${guest.name}\``, at: nicPlace(guest, slot, 'gateway') },
    ]),
  );
  const nodes = [...proxmox.nodes.values()].map(({ name, address, at }) => ({
    address,
    what: `the address of the node \`${name}\``,
    at: at.get('address'),
  }));
  const { gateway, dns = [], endpoint, at } = proxmox.cluster;
  const others = [
    { address: gateway, what: 'the gateway', at: at.get('gateway') },
    ...dns.map((address) => ({ address, what: 'a DNS server', at: at.get('dns') })),
    { address: endpoint?.split(/[/:]+/)[1], what: "the Proxmox API's address", at: at.get('endpoint') },
  ];
  return [...nodes, ...others, ...guests].flatMap(({ address, ...use }) =>
    address && /^\d+(\.\d+){3}$/.test(address) ? [{ address, ...use }] : [],
  );
}

export function vipsOf(clusters: readonly KubernetesCluster[]): (Use & { address: string })[] {
  return clusters.flatMap(({ name, vip, at }) =>
    vip ? { address: vip, what: `the VIP of \`${name}\``, at: at.get('endpoint', 'vip') } : [],
  );
}
