import { didYouMean } from '../../../lib/wording';
import { duplicates, type Rule } from '../../diagnostics/rule';
import { matches, namesPool } from '../../machines/selection';
import type { Hetzner } from '../model';

const unknownTarget: Rule<Hetzner> = {
  name: 'unknown-target',
  severity: 'error',
  why: "A load balancer forwards to the site's Hetzner servers. A name or pattern that selects none leaves it short of a target.",
  *check({ loadBalancers, servers, pools }) {
    const names = servers.map(({ name }) => name);
    for (const { at, targetPatterns } of loadBalancers) {
      for (const [index, pattern] of targetPatterns.entries()) {
        if (names.some((name) => matches(pattern, name))) continue;
        if (pools.some(({ name }) => namesPool(pattern, name))) continue;
        yield {
          at: at.get('targets', index),
          message: `no Hetzner server matches \`${pattern}\``,
          help: didYouMean(pattern, names) ?? 'name a server as `<pool>-<server>`, or a pool as `<pool>-*`',
          missing: pattern,
        };
      }
    }
  },
};

const badService: Rule<Hetzner> = {
  name: 'bad-load-balancer-service',
  severity: 'error',
  why: 'A load balancer has one service on each port, and ends TLS exactly when it has a certificate.',
  *check({ loadBalancers }) {
    for (const { services } of loadBalancers) {
      for (const [{ name, at, listenPort }, first] of duplicates(services, ({ listenPort }) => listenPort)) {
        yield {
          at: at.get('listen_port'),
          first: first.at.get('listen_port'),
          message: `both \`${first.name}\` and \`${name}\` listen on port ${listenPort}`,
          help: 'give one of them another port',
        };
      }
      for (const { name, at, protocol, certificates } of services) {
        if (protocol === 'https' && certificates.length === 0) {
          const help = 'list their ids in `certificates`, or use `tcp` and end TLS on the servers';
          yield { at: at.get('protocol'), message: `\`${name}\` has no certificates`, help, missing: 'certificates' };
        } else if (protocol !== 'https' && certificates.length > 0) {
          const message = `a service with the protocol ${protocol} uses no certificates`;
          yield { at: at.get('certificates'), message, help: 'set `protocol: https`', missing: 'protocol' };
        }
      }
    }
  },
};

export const loadBalancerRules = [unknownTarget, badService];
