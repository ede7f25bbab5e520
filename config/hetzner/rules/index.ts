import { type Rule, rulesFor } from '../../diagnostics/rule';
import { type Hetzner, serversAndTemplates } from '../model';
import { addressRules } from './addresses';
import { firewallRules } from './firewall';
import { limitRules } from './limits';
import { loadBalancerRules } from './load-balancers';
import { poolRules } from './pools';
import { serverRules } from './servers';

export const hetznerRules: readonly Rule[] = rulesFor('hetzner', [
  ...addressRules,
  ...serverRules.map((rule): Rule<Hetzner> => ({
    ...rule,
    check: (hetzner, site) => rule.check({ ...hetzner, servers: serversAndTemplates(hetzner) }, site),
  })),
  ...poolRules,
  ...firewallRules,
  ...loadBalancerRules,
  ...limitRules,
]);
