import { groupBy, sum } from '../../../lib/records';
import type { Finding, Rule } from '../../diagnostics/rule';
import { kubernetesClusters } from '../../kubernetes/clusters';
import type { Span } from '../../yaml/source';
import { LOAD_BALANCER_TYPES, MOST_SERVERS } from '../catalog';
import { firewallsOf } from '../firewalls';
import type { Hetzner, Server } from '../model';

function* atMost(limit: number, count: number, what: string, at: Span, help: string): Iterable<Finding> {
  if (count > limit) yield { at, message: `${count} ${what}, where Hetzner allows ${limit}`, help };
}

const hetznerLimit: Rule<Hetzner> = {
  name: 'hetzner-limit',
  severity: 'error',
  why: 'Hetzner has fixed limits on counts and lengths. The provider does not know them, so a deploy would stop halfway.',
  *check(hetzner, site) {
    const { at, prefix, pools, servers, autoscaled, loadBalancers } = hetzner;
    const atFullSize = [...servers, ...autoscaled.flatMap(({ max, template }) => Array<Server>(max).fill(template))];
    const subnets = pools.length + loadBalancers.filter(({ subnet }) => subnet).length;
    yield* atMost(MOST_SERVERS, atFullSize.length, 'servers in one network', at.get('pools'), 'split the site');
    yield* atMost(50, subnets, 'subnets in one network', at.get('pools'), 'join some pools');

    const groups = groupBy(
      atFullSize.filter(({ placementGroup }) => placementGroup),
      ({ placementGroup = '' }) => placementGroup,
    );
    yield* atMost(50, groups.size, 'placement groups', at.get('pools'), 'join some groups');
    for (const [name, members] of groups) {
      const last = members.at(-1)?.at.get('placement_group') ?? at;
      yield* atMost(10, members.length, `servers in the placement group \`${name}\``, last, 'give some another group');
    }

    for (const { at, hostname, volumes, userData = '' } of servers) {
      yield* atMost(63, hostname.length, `characters in the name \`${hostname}\``, at, 'shorten it, or `name_prefix`');
      yield* atMost(16, volumes.length, 'volumes on one server', at.get('volumes'), 'use fewer and larger ones');
      yield* atMost(32_768, Buffer.byteLength(userData), 'bytes of user data', at.get('cloud_config'), 'shorten it');
      for (const { id, at } of volumes) {
        yield* atMost(64, (prefix + id).length, `characters in the name \`${prefix}${id}\``, at, 'shorten it');
      }
    }

    for (const { at, group } of kubernetesClusters(site).flatMap((cluster) => cluster.pools)) {
      // The autoscaler adds a hyphen and 16 digits.
      yield* atMost(63, group.length + 17, "characters in its servers' names", at, 'shorten it, or `name_prefix`');
    }

    for (const { at, rules } of firewallsOf(hetzner, site)) {
      const effective = sum(rules.map(({ from, to }) => (from ?? to ?? []).length));
      yield* atMost(50, rules.length, 'firewall rules for one pool', at, 'join ports into ranges');
      yield* atMost(500, effective, "address ranges in one pool's firewall rules", at, 'use fewer and wider ranges');
    }

    for (const { at, type, services, targets } of loadBalancers) {
      const limits = LOAD_BALANCER_TYPES[type];
      yield* atMost(
        limits.services,
        services.length,
        `services on an ${type}`,
        at.get('services'),
        'use a larger `type`',
      );
      yield* atMost(limits.targets, targets.length, `targets on an ${type}`, at.get('targets'), 'use a larger `type`');
    }
  },
};

export const limitRules = [hetznerLimit];
