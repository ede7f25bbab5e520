import * as ipaddr from 'ipaddr.js';
import { clustersOf } from '../../config/availability/clusters';
import type { Site } from '../../config/model';
import { bySlot, isStatic } from '../../config/proxmox/spec/guest';
import { contains, subnetOf, withoutPrefix } from '../../lib/addresses';
import { groupBy } from '../../lib/records';

export interface Address {
  /** `dhcp` stands for one that only the deploy will tell. */
  readonly address: string;
  readonly name: string;
  /** What it is to its holder, where that is not the main address of a machine: `node`, `net1`, `VIP`, ... */
  readonly use?: string;
}

export interface Subnet {
  /** The bridge and VLAN, or the Hetzner pool. */
  readonly link: string;
  readonly cidr?: string;
  readonly addresses: Address[];
}

type Entry = Address & Omit<Subnet, 'addresses'>;

function machineEntries({ proxmox, hetzner }: Site): Entry[] {
  const guests = (proxmox?.guests ?? []).flatMap((guest) =>
    bySlot(guest.nics).flatMap(([slot, nic]) => {
      const { name } = guest;
      // Without cloud-init, the guest's own system decides, and the site does not know how.
      const isConfigured = guest.kind === 'container' || guest.cloudInit !== false;
      const link = nic.vlan ? `${nic.bridge}, VLAN ${nic.vlan}` : nic.bridge;
      const use = slot === 'net0' ? undefined : slot;
      const entries = (ip?: string, gateway?: string): Entry[] => {
        if (!isStatic(ip)) return ip && isConfigured ? [{ link, address: ip, name, use }] : [];
        const own = { link, cidr: subnetOf(ip), address: withoutPrefix(ip), name, use };
        return gateway ? [own, { link, cidr: own.cidr, address: gateway, name: 'gateway' }] : [own];
      };
      return [...entries(nic.ip, nic.gateway), ...(isStatic(nic.ipv6) ? entries(nic.ipv6, nic.gateway6) : [])];
    }),
  );
  const servers = (hetzner?.servers ?? []).map(({ pool, subnet, ip, name }) => ({
    link: pool,
    cidr: subnet,
    address: ip,
    name,
  }));
  const autoscaled = (hetzner?.autoscaled ?? []).map(({ name, min, max, template }) => ({
    link: name,
    cidr: template.subnet,
    address: 'dhcp',
    name: template.name,
    use: `${min} to ${max} servers`,
  }));
  return [...guests, ...servers, ...autoscaled];
}

/** Addresses that come without a prefix, and so join whichever subnet they lie in. */
function looseAddresses(site: Site): Address[] {
  const { proxmox, linstor, hetzner, talos } = site;
  return [
    ...[...(proxmox?.nodes.values() ?? [])].map(({ name, address }) => ({ name, address, use: 'node' })),
    ...(linstor?.addresses ?? []).map(({ name, address }) => ({ name, address, use: 'DRBD' })),
    ...clustersOf(site).map(({ name, vip }) => ({ name, address: vip, use: 'VIP' })),
    ...(hetzner?.loadBalancers ?? []).map(({ name, ip }) => ({ name, address: ip, use: 'load balancer' })),
    ...(talos?.clusters ?? []).flatMap(({ name, cilium }) =>
      (cilium?.loadBalancer?.blocks ?? []).map(({ first, last }) => ({
        name,
        address: first,
        use: first === last ? 'services' : `services, up to ${last}`,
      })),
    ),
  ].flatMap(({ address, ...rest }) => (address && ipaddr.isValid(address) ? { address, ...rest } : []));
}

function sortKey({ address, name }: Address): string {
  return ipaddr.isValid(address) ? Buffer.from(ipaddr.parse(address).toByteArray()).toString('hex') : `~${name}`;
}

export function addressPlan(site: Site): Subnet[] {
  const entries = machineEntries(site);
  const fixed = entries.filter(({ cidr }) => cidr);
  const placed = [
    ...entries.map((entry) => ({ ...entry, cidr: entry.cidr ?? fixed.find(({ link }) => link === entry.link)?.cidr })),
    ...(site.hetzner?.floatingIps ?? []).map(({ name }) => ({
      link: 'floating IPs',
      cidr: undefined,
      address: 'public',
      name,
      use: undefined,
    })),
    ...looseAddresses(site).map((loose) => {
      const { link = 'other addresses', cidr } = fixed.find(({ cidr = '' }) => contains(cidr, loose.address)) ?? {};
      return { ...loose, link, cidr };
    }),
  ];
  const unique = new Map(placed.map((entry) => [[entry.link, entry.address, entry.name, entry.use].join(), entry]));
  const sorted = [...unique.values()].sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1));
  return [...groupBy(sorted, ({ link, cidr }) => `${link} ${cidr}`).values()].map((members) => ({
    link: members[0]?.link ?? '',
    cidr: members[0]?.cidr,
    addresses: members.map(({ address, name, use }) => ({ address, name, use })),
  }));
}
