// Where a site asks for availability that it would not get.
import { groupBy } from '../../lib/records';
import { allOf } from '../../lib/wording';
import type { Rule } from '../diagnostics/rule';
import { outagesOf } from './analysis';
import { clustersOf } from './clusters';
import { domainOf, isIn, isStarted } from './domains';
import { memoryInUse, PATIENT_RESTARTS } from './failover';
import type { Cause } from './outage';

const failoverMemory: Rule = {
  name: 'failover-overfills-node',
  severity: 'warning',
  why: 'HA chooses a node without looking at its memory. If the guests do not fit, the kernel there kills some, and one failure becomes two.',
  *check(site) {
    const { proxmox } = site;
    if (!proxmox?.guests.some(({ ha }) => ha)) return;
    for (const { name: lost, restarts } of outagesOf(site)) {
      for (const [name, arrivals] of groupBy(restarts, ({ node }) => node)) {
        const [node, first] = [proxmox.nodes.get(name), arrivals[0]];
        // Whoever overcommits a node already has decided that its guests do not use all their memory.
        if (!node?.memoryMb || !first?.shortMb || memoryInUse(proxmox, name) > node.memoryMb) continue;
        const guests = arrivals.length > 3 ? `${arrivals.length} guests` : allOf(arrivals.map((r) => r.machine));
        yield {
          at: site.machines.get(first.machine)?.at.get('ha') ?? node.at,
          first: node.at.get('memory_mb'),
          message: `without \`${lost}\`, HA moves ${guests} to \`${name}\`, which is then ${first.shortMb} MB short of memory`,
          help: 'prefer a node with room in `ha.nodes`, or free that much',
        };
      }
    }
  },
};

const STUCK: Partial<Record<Cause, readonly [problem: string, help: string]>> = {
  'no-node': ['has no other node to go to', 'allow one more node in `ha.nodes`, beyond those of guests that it avoids'],
  'only-replica': ['may lose the only replica of a disk', 'put its disks on a storage with two or more `replicas`'],
  'no-controller': [
    'may need the LINSTOR controller, which is lost too, to attach its disks',
    `move the controller to another node, or keep a replica on every node of the pool. To wait for one that HA restarts, set \`ha.max_restart\` to ${PATIENT_RESTARTS}`,
  ],
};

const cannotRestart: Rule = {
  name: 'ha-cannot-restart',
  severity: 'warning',
  why: 'Proxmox accepts any guest under HA. That it has nowhere to start shows only when a node fails.',
  *check(site) {
    const { proxmox } = site;
    if (!proxmox?.guests.some(({ ha }) => ha)) return;
    const stuck = outagesOf(site).flatMap(({ name, down }) => down.map((each) => ({ ...each, lost: name })));
    for (const [name, [first]] of groupBy(
      stuck.filter(({ cause }) => STUCK[cause]),
      ({ machine }) => machine,
    )) {
      const [guest, reason] = [site.machines.get(name), first && STUCK[first.cause]];
      if (!first || !reason || guest?.kind === 'server' || !guest?.ha) continue;
      const message = `\`${name}\` has HA, but without \`${first.lost}\` it ${reason[0]}`;
      yield { at: guest.at.get('ha'), message, help: reason[1], missing: 'nodes' };
    }
  },
};

const hiddenMajority: Rule = {
  name: 'etcd-single-point',
  severity: 'warning',
  why: 'Spreading etcd voters buys nothing if a majority of them is in one Hetzner location, or has its only replicas on one Proxmox node.',
  *check(site) {
    for (const { name, at, voters } of clustersOf(site)) {
      // Voters that are all in one place are a choice, and an even number of them is another rule's to report.
      const places = new Set(voters.map((voter) => domainOf(voter).name));
      if (places.size < 2 || voters.length % 2 === 0 || !voters.every(isStarted)) continue;
      for (const outage of outagesOf(site)) {
        const lost = outage.quorums.filter(({ state }) => state === 'lost');
        // `voters-on-one-host` and `ha-without-quorum` report these two.
        const hostsMajority =
          outage.kind === 'node' && 2 * voters.filter((v) => isIn(v, outage)).length > voters.length;
        if (hostsMajority || lost.some(({ system }) => system === 'proxmox')) continue;
        if (!lost.some((quorum) => quorum.name === name)) continue;
        const gone = voters.filter((voter) => outage.down.some(({ machine }) => machine === voter.name));
        yield {
          at: at.key,
          first: gone.at(-1)?.at,
          message: `the cluster \`${name}\` loses its quorum with \`${outage.name}\`, which takes ${allOf(gone.map((v) => v.name))}`,
          help: outage.kind === 'node' ? "keep each voter's disks on its own node" : 'give each voter its own location',
        };
      }
    }
  },
};

export const availabilityRules: readonly Rule[] = [failoverMemory, cannotRestart, hiddenMajority];
