import { type Rule, rulesFor } from '../../diagnostics/rule';
import { addressRules } from './addresses';
import { firewallRules } from './firewall';
import { limitRules } from './limits';
import { loadBalancerRules } from './load-balancers';
import { serverRules } from './servers';

export const hetznerRules: readonly Rule[] = rulesFor('hetzner', [
  ...addressRules,
  ...serverRules,
  ...firewallRules,
  ...loadBalancerRules,
  ...limitRules,
]);
