import { contains, edges, overlaps, prefixLength, PRIVATE_RANGES } from '../../../lib/addresses';
import { duplicates, type Rule } from '../../diagnostics/rule';
import type { Declared } from '../../format/file';
import { DUPLICATE_ADDRESS } from '../../proxmox/rules/identity';
import { gatewayOf } from '../catalog';
import type { Hetzner } from '../model';

const PUBLIC_GATEWAY = '172.31.1.1';

function encloses(outer: string, inner: string): boolean {
  return contains(outer, inner) && prefixLength(outer) <= prefixLength(inner);
}

/** In the order of the file, so that the later of two is the one reported. */
function inFileOrder<T extends Declared>(things: T[]): T[] {
  return things.sort((a, b) => a.at.start - b.at.start);
}

function subnetsOf({ pools, loadBalancers }: Hetzner): (Declared & { subnet: string })[] {
  return inFileOrder(
    [...pools, ...loadBalancers].flatMap(({ name, at, subnet }) => (subnet ? { name, at, subnet } : [])),
  );
}

/** Everything that holds a private address, with the subnet that it should lie in. */
function holdersOf({ pools, servers, loadBalancers }: Hetzner): (Declared & { ip: string; subnet?: string })[] {
  const subnetOfPool = (name?: string): string | undefined => pools.find((pool) => pool.name === name)?.subnet;
  return inFileOrder([
    ...servers,
    ...loadBalancers.map((one) => ({ ...one, subnet: one.subnet ?? subnetOfPool(one.pool) })),
  ]);
}

const badNetworkRange: Rule<Hetzner> = {
  name: 'bad-network-range',
  severity: 'error',
  why: 'A Hetzner network takes its addresses from one of the private IPv4 ranges.',
  *check({ network: { at, cidr, existingId } }) {
    if (!cidr && !existingId) {
      const help = 'give it a `cidr` such as `10.0.0.0/16`, or the `existing_id` of a network';
      yield { at, message: 'the network has no range', help, missing: 'cidr' };
    } else if (cidr && !PRIVATE_RANGES.some((range) => encloses(range, cidr))) {
      const help = `choose a range within ${PRIVATE_RANGES.join(', ')}`;
      yield { at: at.get('cidr'), message: `${cidr} is not a private range`, help };
    }
  },
};

const subnetOutsideNetwork: Rule<Hetzner> = {
  name: 'subnet-outside-network',
  severity: 'error',
  why: "Hetzner refuses a subnet that does not lie wholly within its network's range.",
  *check(hetzner) {
    const { cidr, at: networkAt } = hetzner.network;
    for (const { at, subnet } of subnetsOf(hetzner)) {
      if ((cidr ? [cidr] : PRIVATE_RANGES).some((range) => encloses(range, subnet))) continue;
      yield {
        at: at.get('subnet'),
        first: networkAt.get('cidr'),
        message: `${subnet} is not within ${cidr ? `the network ${cidr}` : 'a private range'}`,
        help: "choose a subnet within the network's range",
      };
    }
  },
};

const overlappingSubnets: Rule<Hetzner> = {
  name: 'overlapping-subnets',
  severity: 'error',
  why: 'Hetzner refuses a subnet that shares an address with another in the same network.',
  *check(hetzner) {
    const subnets = subnetsOf(hetzner);
    for (const [index, { name, at, subnet }] of subnets.entries()) {
      const other = subnets.slice(0, index).find((earlier) => overlaps(earlier.subnet, subnet));
      if (!other) continue;
      yield {
        at: at.get('subnet'),
        first: other.at.get('subnet'),
        message: `the subnet ${subnet} of \`${name}\` overlaps ${other.subnet} of \`${other.name}\``,
        help: 'give each a range of its own',
      };
    }
  },
};

const addressOutsideSubnet: Rule<Hetzner> = {
  name: 'address-outside-subnet',
  severity: 'error',
  why: 'A server or load balancer joins the network through one subnet. With an address outside it, it is made and billed, and then cannot join.',
  *check(hetzner) {
    for (const { at, ip, subnet } of holdersOf(hetzner)) {
      if (!subnet) {
        const help = "choose an address in a pool's subnet, or give the load balancer a `subnet`";
        yield { at: at.get('ip'), message: `${ip} is in no subnet`, help, missing: 'subnet' };
      } else if (!contains(subnet, ip)) {
        yield {
          at: at.get('ip'),
          message: `${ip} is outside the subnet ${subnet}`,
          help: `choose an address in ${subnet}`,
        };
      }
    }
  },
};

const reservedAddress: Rule<Hetzner> = {
  name: 'reserved-address',
  severity: 'error',
  why: `Hetzner keeps the network's first host address as its gateway, the first and last address of each subnet, and ${PUBLIC_GATEWAY}.`,
  *check(hetzner) {
    const { cidr } = hetzner.network;
    const gateway = cidr && gatewayOf(cidr);
    for (const { at, ip, subnet } of holdersOf(hetzner)) {
      const { network, broadcast } = edges(subnet ?? '0.0.0.0/0');
      const purpose = new Map([
        [gateway, "the network's gateway"],
        [network, `the first address of ${subnet}`],
        [broadcast, `the last address of ${subnet}`],
        [PUBLIC_GATEWAY, 'the gateway of the public interfaces'],
      ]).get(ip);
      if (purpose) yield { at: at.get('ip'), message: `${ip} is ${purpose}`, help: 'choose another address' };
    }
  },
};

const duplicateAddress: Rule<Hetzner> = {
  ...DUPLICATE_ADDRESS,
  *check(hetzner) {
    for (const [{ name, at, ip }, first] of duplicates(holdersOf(hetzner), ({ ip }) => ip)) {
      yield {
        at: at.get('ip'),
        first: first.at.get('ip'),
        message: `${ip} is used by both \`${first.name}\` and \`${name}\``,
        help: `give \`${name}\` a free address`,
      };
    }
  },
};

export const addressRules = [
  badNetworkRange,
  subnetOutsideNetwork,
  overlappingSubnets,
  addressOutsideSubnet,
  reservedAddress,
  duplicateAddress,
];
