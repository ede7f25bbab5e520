import { contains } from '../../../lib/addresses';
import type { Rule } from '../../diagnostics/rule';
import { kubernetesClusters } from '../../kubernetes/clusters';
import type { Hetzner } from '../model';
import { NAT_POOL } from '../nat';

/** What the autoscaler cannot give to a server. */
const NOT_AUTOSCALED = ['count', 'servers', 'volumes', 'backups', 'protect', 'os', 'terraform'];

const badAutoscale: Rule<Hetzner> = {
  name: 'bad-autoscaled-pool',
  severity: 'error',
  why: "The autoscaler makes a pool's servers from a type, a location and an image, and lets Hetzner choose their addresses. They are in no state, and come and go at any time.",
  *check({ pools, autoscaled, loadBalancers }, site) {
    for (const { name, at, subnet } of pools.filter(({ at }) => at.has('autoscale', 'max'))) {
      for (const key of ['server_type', 'location'].filter((key) => !at.has(key))) {
        yield { at, message: `the pool \`${name}\` needs \`${key}\``, help: `give it a \`${key}\``, missing: key };
      }
      for (const key of NOT_AUTOSCALED.filter((key) => at.has(key) && (key !== 'servers' || !at.has('count')))) {
        const message = `an autoscaled pool takes no \`${key}\``;
        yield { at: at.get(key).key, message, help: 'remove it, or keep it for a pool of fixed servers' };
      }
      for (const { ip, at: place } of loadBalancers.filter(({ ip }) => contains(subnet, ip))) {
        const message = `a server of \`${name}\` may be given ${ip}`;
        yield { at: place.get('ip'), first: at.get('subnet'), message, help: 'choose an address in another subnet' };
      }
    }

    const clusters = kubernetesClusters(site);
    if (site.talos?.isComplete === false) return;
    for (const { name, at } of autoscaled) {
      const takers = clusters.flatMap(({ pools }) => pools.filter((pool) => pool.name === name));
      if (takers.length === 1) continue;
      yield {
        at: at.get('autoscale'),
        message: `${takers.length} groups of workers list \`${name}-*\`, and one must`,
        help: 'list it once, under `workers` in talos.yaml or `agents` in k3s.yaml',
        missing: 'machines',
      };
    }
  },
};

const needsRange: Rule<Hetzner> = {
  name: 'network-range-needed',
  severity: 'error',
  why: "`count` must pass over the network's gateway, and NAT goes through it. Its address follows from the network's range.",
  *check({ network, pools }) {
    const user = network.nat?.at ?? pools.find(({ at }) => at.has('count'))?.at.get('count');
    if (!user || network.cidr || !network.existingId) return;
    const help = 'give `network.cidr` beside `existing_id`';
    yield { at: user, message: 'this needs the range of the existing network', help, missing: 'cidr' };
  },
};

const badNat: Rule<Hetzner> = {
  name: 'nat-server-misused',
  severity: 'error',
  why: 'The NAT server is the machine `nat-1`, in a pool `nat` of its own. Its firewall rules would undo those of a Kubernetes node.',
  *check({ network: { nat }, at }, site) {
    if (!nat) return;
    if (at.has('pools', NAT_POOL)) {
      const message = `\`network.nat\` needs the name \`${NAT_POOL}\` for its own pool`;
      yield { at: at.get('pools', NAT_POOL), first: nat.at, message, help: 'rename this pool, with `renamed_from`' };
    }
    for (const member of kubernetesClusters(site).flatMap(({ members }) => members)) {
      if (member.machine === nat)
        yield { at: member.at, message: 'this selects the NAT server', help: 'narrow the pattern' };
    }
  },
};

export const poolRules = [badAutoscale, needsRange, badNat];
