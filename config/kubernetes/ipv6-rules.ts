import { overlaps, prefixLength } from '../../lib/addresses';
import type { Rule } from '../diagnostics/rule';
import { staticIpv6Of } from '../machines/model';
import type { KubernetesCluster } from './clusters';

const badRanges: Rule<KubernetesCluster> = {
  name: 'bad-ipv6-range',
  severity: 'error',
  why: 'A cluster has IPv6 for both its pods and its services, or for neither. Each node takes a /64 of the pod range, and the API server refuses a service range of over 20 bits.',
  *check({ name, at, podCidr6: pods, serviceCidr6: services, members }) {
    if (!pods || !services) {
      const [given, missing] = pods ? ['pod_cidr6', 'service_cidr6'] : ['service_cidr6', 'pod_cidr6'];
      const message = `\`${name}\` has \`${given}\` but no \`${missing}\``;
      if (pods ?? services) yield { at: at.get(given), message, help: 'give it both', missing };
      return;
    }
    if (prefixLength(pods) < 48 || prefixLength(pods) > 60) {
      yield {
        at: at.get('pod_cidr6'),
        message: `${pods} cannot be shared out among the nodes`,
        help: 'use a /48 to /60',
      };
    }
    if (prefixLength(services) < 108) {
      yield {
        at: at.get('service_cidr6'),
        message: `${services} is too large for services`,
        help: 'use a /108 or a /112',
      };
    }
    const subnets = members.flatMap(({ machine }) => staticIpv6Of(machine) ?? []);
    for (const [key, range, others] of [
      ['pod_cidr6', pods, subnets],
      ['service_cidr6', services, [pods, ...subnets]],
    ] as const) {
      const other = others.find((each) => overlaps(range, each));
      if (other)
        yield { at: at.get(key), message: `${range} overlaps ${other}`, help: 'choose a range that nothing else uses' };
    }
  },
};

const nodeWithoutIpv6: Rule<KubernetesCluster> = {
  name: 'node-without-ipv6',
  severity: 'error',
  why: "In a cluster with IPv6 ranges, each node needs a fixed address of each family. Hetzner's private networks have no IPv6.",
  *check({ at, podCidr6, members, pools }) {
    if (!podCidr6) return;
    for (const machine of [...members.map((each) => each.machine), ...pools.map(({ template }) => template)]) {
      if (machine.address && staticIpv6Of(machine)) continue;
      yield {
        at: machine.at.get('ipv6'),
        first: at.get('pod_cidr6'),
        message: `\`${machine.name}\` lacks a fixed address of each family`,
        help:
          machine.kind === 'server' ? 'keep the cluster to IPv4' : 'give it an `ip` and an `ipv6`, each with a prefix',
      };
    }
  },
};

const flannelWithoutRoute: Rule<KubernetesCluster> = {
  name: 'no-ipv6-route',
  severity: 'warning',
  why: "Talos's Flannel finds its IPv6 link by the default route. Without one, from the site or from a router's advertisement, it does not start.",
  *check({ name, podCidr6, members }, { talos }) {
    if (!podCidr6 || !talos?.clusters.some((cluster) => cluster.name === name && !cluster.cilium)) return;
    for (const { machine } of members) {
      if (machine.kind === 'server' || !staticIpv6Of(machine) || machine.nics.net0?.gateway6) continue;
      yield {
        at: machine.at.get('ipv6'),
        message: `\`${machine.name}\` has no IPv6 gateway`,
        help: 'give it a `gateway6`',
      };
    }
  },
};

export const ipv6Rules = [badRanges, nodeWithoutIpv6, flannelWithoutRoute];
