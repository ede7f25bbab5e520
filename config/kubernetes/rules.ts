import { contains, isHostIn, overlaps, prefixLength, subnetOf } from '../../lib/addresses';
import { groupBy } from '../../lib/records';
import { allOf } from '../../lib/wording';
import { domainsOf } from '../availability/domains';
import { duplicates, type Rule, rulesForEach } from '../diagnostics/rule';
import { fluxRules } from '../flux/rules';
import type { Site } from '../model';
import { addonRules } from './addon-rules';
import { type KubernetesCluster, kubernetesClusters } from './clusters';
import { endpointRules } from './endpoint-rules';
import { ipv6Rules } from './ipv6-rules';
import { siteAddresses, siteSubnets, subnetsOf, vipsOf } from './site-network';

const evenVoters: Rule<KubernetesCluster> = {
  name: 'even-voters',
  severity: 'warning',
  why: 'etcd needs a majority. An even number of voters survives no more failures than one fewer would, and has one more machine to fail: with two, losing either stops the cluster.',
  *check({ name, voters, apiServers, isComplete }) {
    const last = apiServers.at(-1);
    if (!isComplete || !last || new Set(voters.map(({ machine }) => machine)).size % 2 === 1) return;
    yield {
      at: last.at,
      message: `the cluster \`${name}\` has ${voters.length} etcd voters`,
      help: 'add one or take one away. On k3s, a small machine under `witnesses` will do',
    };
  },
};

const votersOnOneHost: Rule<KubernetesCluster> = {
  name: 'voters-on-one-host',
  severity: 'warning',
  why: 'When one Proxmox node holds a majority of the etcd voters, the cluster stops with that node, however many voters it has.',
  *check({ name, voters, isComplete }, site) {
    // A site of one host has nowhere else to put them.
    if (!isComplete || voters.length < 3 || domainsOf(site).length < 2) return;
    for (const [node, together] of groupBy(voters, ({ machine }) => (machine.kind === 'server' ? '' : machine.node))) {
      const last = together.at(-1);
      if (!node || !last || 2 * together.length <= voters.length) continue;
      const names = allOf(together.map(({ machine }) => machine.name));
      yield {
        at: last.at,
        first: last.machine.at.get('node'),
        message: `${names} are on \`${node}\`, so the cluster \`${name}\` loses its quorum with that node`,
        help: 'put each voter on a node of its own',
      };
    }
  },
};

/** Whether a range is a part of a wider Proxmox subnet. Hetzner routes the whole of each of its own. */
function liesInLan(range: string, cidr: string, { proxmox }: Site): boolean {
  const isLan = proxmox?.guests.some((guest) => subnetsOf(guest).some((own) => subnetOf(own) === cidr));
  return Boolean(isLan) && prefixLength(cidr) < prefixLength(range) && overlaps(range, cidr);
}

const rangeInLan: Rule<KubernetesCluster> = {
  name: 'cluster-range-in-lan',
  severity: 'warning',
  why: 'A node routes the pod and service ranges into the cluster. It works in a wider network, until something there is given an address in them.',
  *check({ name, at, podCidr, serviceCidr }, site) {
    const ranges = [podCidr, serviceCidr];
    const lan = siteSubnets(site).find(({ cidr }) => ranges.some((range) => liesInLan(range, cidr, site)));
    const isTaken = siteAddresses(site).some(({ address }) => ranges.some((range) => contains(range, address)));
    if (!lan || isTaken) return;
    const inside = ranges.filter((range) => liesInLan(range, lan.cidr, site));
    yield {
      at: at.get(inside.includes(podCidr) ? 'pod_cidr' : 'service_cidr'),
      first: lan.at,
      message: `\`${name}\` takes ${inside.join(' and ')} out of ${lan.cidr}, ${lan.what}`,
      help: 'keep other machines out of there, or set `pod_cidr` and `service_cidr` before the first deploy',
    };
  },
};

const rangeOverlap: Rule<KubernetesCluster> = {
  name: 'cluster-range-overlap',
  severity: 'error',
  why: 'A node routes the pod and service ranges into the cluster, so nothing else in them can be reached from it. Neither range can change once the cluster exists.',
  *check({ at, podCidr, serviceCidr }, site) {
    const help = 'choose a range that nothing else uses';
    if (overlaps(podCidr, serviceCidr)) {
      const message = `the service range ${serviceCidr} overlaps the pod range ${podCidr}`;
      yield { at: at.get(at.has('service_cidr') ? 'service_cidr' : 'pod_cidr'), message, help };
    }
    const used = [...siteSubnets(site), ...siteAddresses(site).map((own) => ({ ...own, cidr: `${own.address}/32` }))];
    for (const [kind, range] of Object.entries({ pod: podCidr, service: serviceCidr })) {
      const clash = used.find(({ cidr }) => overlaps(range, cidr) && !liesInLan(range, cidr, site));
      if (!clash) continue;
      yield {
        at: at.get(`${kind}_cidr`),
        first: clash.at,
        message: `the ${kind} range ${range} overlaps ${clash.cidr.replace(/\/32$/, '')}, ${clash.what}`,
        help: `set \`${kind}_cidr\` to a range that nothing else uses`,
      };
    }
  },
};

const vipOutsideSubnet: Rule<KubernetesCluster> = {
  name: 'vip-outside-subnet',
  severity: 'error',
  why: 'A VIP is announced by ARP, which reaches only the subnet that the machines are on. Hetzner Cloud carries no ARP at all.',
  *check({ vip, apiServers, ...cluster }) {
    if (vip === undefined) return;
    const at = cluster.at.get('endpoint', 'vip');
    for (const { machine } of apiServers) {
      const subnets = subnetsOf(machine);
      if (machine.kind === 'server') {
        const message = `\`${machine.name}\` is a Hetzner server, and cannot announce a VIP`;
        return yield { at, message, help: 'use a load balancer or a host name as the endpoint' };
      }
      if (subnets[0] && !subnets.some((cidr) => isHostIn(cidr, vip))) {
        const message = `the VIP ${vip} is not a host address in ${subnetOf(subnets[0])}, the subnet of \`${machine.name}\``;
        return yield { at, message, help: 'choose a free address in that subnet' };
      }
    }
  },
};

const vipTaken: Rule<KubernetesCluster> = {
  name: 'vip-taken',
  severity: 'error',
  why: 'Two holders of one address answer ARP in turn, and both become unreliable.',
  *check({ vip, at }, site) {
    if (!vip) return;
    const clusters = kubernetesClusters(site);
    const earlier = clusters.slice(
      0,
      clusters.findIndex((other) => other.at === at),
    );
    const holder = [...siteAddresses(site), ...vipsOf(earlier)].find(({ address }) => address === vip);
    if (!holder) return;
    const message = `${vip} is already ${holder.what}`;
    yield { at: at.get('endpoint', 'vip'), first: holder.at, message, help: 'choose a free address for the VIP' };
  },
};

const listedTwice: Rule = {
  name: 'node-listed-twice',
  severity: 'error',
  why: 'A machine is one node of one cluster, in one role.',
  *check(site) {
    const members = kubernetesClusters(site).flatMap((cluster) => cluster.members);
    for (const [{ machine, at }, first] of duplicates(members, (member) => member.machine.name)) {
      const help = 'list it once, or narrow the pattern';
      yield { at, first: first.at, message: `\`${machine.name}\` is already a node of a cluster`, help };
    }
  },
};

const sameName: Rule = {
  name: 'duplicate-cluster',
  severity: 'error',
  why: "A cluster's name is also that of its kubeconfig, and of its Ansible groups, where a dot and a hyphen are the same.",
  *check(site) {
    for (const [{ name, at }, first] of duplicates(kubernetesClusters(site), ({ name }) => name.replaceAll('.', '-'))) {
      yield { at: at.key, first: first.at, message: `two clusters are called \`${name}\``, help: 'rename one' };
    }
  },
};

/** The rules that hold for every cluster, k3s or Talos. */
export const kubernetesRules: readonly Rule[] = [
  ...rulesForEach(kubernetesClusters, [
    evenVoters,
    votersOnOneHost,
    rangeOverlap,
    rangeInLan,
    vipOutsideSubnet,
    vipTaken,
    ...ipv6Rules,
    ...fluxRules,
    ...addonRules,
    ...endpointRules,
  ]),
  listedTwice,
  sameName,
];
