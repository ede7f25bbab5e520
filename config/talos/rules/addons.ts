import { isHostIn, numberOf, subnetOf } from '../../../lib/addresses';
import type { Rule } from '../../diagnostics/rule';
import { kubernetesClusters } from '../../kubernetes/clusters';
import { siteAddresses, subnetsOf, vipsOf } from '../../kubernetes/site-network';
import type { AddressBlock } from '../cilium';
import type { TalosCluster, TalosNode } from '../model';

function meet(a: Pick<AddressBlock, 'first' | 'last'>, b: Pick<AddressBlock, 'first' | 'last'>): boolean {
  return numberOf(a.first) <= numberOf(b.last) && numberOf(b.first) <= numberOf(a.last);
}

function announcers({ nodes, cilium }: TalosCluster): TalosNode[] {
  return nodes.filter(({ role }) => role === 'worker' || cilium?.loadBalancer?.announceFrom === 'all');
}

const l2OnHetzner: Rule<TalosCluster> = {
  name: 'l2-on-hetzner',
  severity: 'error',
  why: "Cilium announces addresses by ARP, and Hetzner's private network is routed: it carries no ARP.",
  *check(cluster) {
    const pool = cluster.cilium?.loadBalancer;
    const server = pool && announcers(cluster).find(({ machine }) => machine.kind === 'server');
    if (!pool || !server) return;
    const help = "remove it: with `hcloud_controller`, a service gets one of Hetzner's load balancers";
    yield { at: pool.at, message: `\`${server.name}\` is a Hetzner server, and cannot announce addresses`, help };
  },
};

const noAnnouncer: Rule<TalosCluster> = {
  name: 'no-announcing-node',
  severity: 'error',
  why: 'A load balancer address works only while some node answers ARP for it.',
  *check({ cilium, at }) {
    if (cilium?.loadBalancer?.announceFrom !== 'workers' || at.has('workers')) return;
    yield {
      at: cilium.loadBalancer.at.get('announce_from'),
      message: 'the cluster has no workers',
      help: 'write `all`',
    };
  },
};

const addressTaken: Rule<TalosCluster> = {
  name: 'load-balancer-address-taken',
  severity: 'error',
  why: 'Cilium gives any address of its pool to a service and answers ARP for it, cutting off whatever had it.',
  *check({ cilium }, site) {
    const blocks = cilium?.loadBalancer?.blocks ?? [];
    if (blocks.length === 0) return;
    const held = [...siteAddresses(site), ...vipsOf(kubernetesClusters(site))];
    const pools = (site.talos?.clusters ?? []).flatMap((cluster) => cluster.cilium?.loadBalancer?.blocks ?? []);
    for (const block of blocks) {
      const { at, text } = block;
      const help = 'choose addresses that nothing else has, outside the range of your DHCP server';
      const holder = held.find(({ address }) => meet(block, { first: address, last: address }));
      const other = pools.slice(0, pools.indexOf(block)).find((earlier) => meet(block, earlier));
      if (holder) yield { at, first: holder.at, message: `${text} includes ${holder.address}, ${holder.what}`, help };
      else if (other) yield { at, first: other.at, message: `${text} overlaps the pool ${other.text}`, help };
    }
  },
};

const backwardRange: Rule<TalosCluster> = {
  name: 'backward-address-range',
  severity: 'error',
  why: 'Cilium takes such a pool, and gives out nothing from it.',
  *check({ cilium }) {
    for (const { at, first, last } of cilium?.loadBalancer?.blocks ?? []) {
      if (numberOf(first) > numberOf(last)) yield { at, message: `${first} comes after ${last}`, help: 'swap the two' };
    }
  },
};

const outsideSubnet: Rule<TalosCluster> = {
  name: 'load-balancer-outside-subnet',
  severity: 'warning',
  why: 'Neighbours ask by ARP only for the addresses of their own subnet.',
  *check(cluster) {
    const nodes = announcers(cluster);
    const subnets = nodes.flatMap(({ machine }) => (machine.kind === 'vm' ? subnetsOf(machine) : []));
    const [shown] = subnets;
    // With DHCP, the subnet is not known.
    if (!shown || nodes.some(({ subnet }) => !subnet)) return;
    const isHost = (address: string): boolean => subnets.some((cidr) => isHostIn(cidr, address));
    for (const { at, text, first, last } of cluster.cilium?.loadBalancer?.blocks ?? []) {
      if (isHost(first) && isHost(last)) continue;
      const message = `${text} is not among the host addresses of ${subnetOf(shown)}, where it is announced`;
      yield { at, message, help: 'choose addresses in that subnet, unless your router sends these there' };
    }
  },
};

export const addonRules = [l2OnHetzner, noAnnouncer, addressTaken, backwardRange, outsideSubnet];
