import type { HetznerKind } from '../kind';
import { firewall } from './firewall';
import { floatingIp } from './floating-ip';
import { loadBalancer } from './load-balancer';
import { loadBalancerNetwork } from './load-balancer-network';
import { loadBalancerService } from './load-balancer-service';
import { loadBalancerTarget } from './load-balancer-target';
import { network } from './network';
import { route } from './network-route';
import { subnet } from './network-subnet';
import { placementGroup } from './placement-group';
import { server } from './server';
import { volume } from './volume';
import { volumeAttachment } from './volume-attachment';

export const kinds: readonly HetznerKind[] = [
  network,
  subnet,
  route,
  floatingIp,
  firewall,
  placementGroup,
  server,
  volume,
  volumeAttachment,
  loadBalancer,
  loadBalancerNetwork,
  loadBalancerService,
  loadBalancerTarget,
];
