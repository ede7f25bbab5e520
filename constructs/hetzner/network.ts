import { Construct } from 'constructs';
import type { Zone } from '../../config/hetzner/catalog';
import { DataHcloudNetwork } from '../../providers/generated/hcloud/data-hcloud-network';
import { Network } from '../../providers/generated/hcloud/network';
import { NetworkRoute } from '../../providers/generated/hcloud/network-route';
import { NetworkSubnet } from '../../providers/generated/hcloud/network-subnet';
import { named, RawBlock, renamedFrom } from '../terraform';
import { type HetznerResourceProps, numericId } from './resource';

export interface HetznerNetworkProps extends HetznerResourceProps {
  /** @default 'eu-central' */
  readonly zone?: Zone;
  /** The range of a new network. Give this or `existingId`. */
  readonly cidr?: string;
  /** A network that is used, but never changed or deleted. */
  readonly existingId?: number;
}

/** A private network. */
export class HetznerNetwork extends Construct {
  readonly id: number;
  readonly zone: Zone;
  /** Absent for an existing network. */
  readonly resource?: Network;

  constructor(scope: Construct, id: string, props: HetznerNetworkProps) {
    super(scope, id);
    const { name = id, labels, zone = 'eu-central', cidr, existingId } = props;
    this.zone = zone;
    if (existingId !== undefined) {
      // The lookup stops a wrong id at the plan.
      const found = named(new DataHcloudNetwork(this, 'existing', { id: existingId }), id);
      this.id = found.id;
      // The id may be that of the network that this construct once made, which is then let go and not deleted.
      const from = `${Network.tfResourceType}.${found.friendlyUniqueId}`;
      new RawBlock(this, 'removed', { removed: [{ from, lifecycle: { destroy: false } }] });
    } else if (cidr) {
      // The provider would replace the network, and cut every server off, where Hetzner itself can widen it.
      const sameRange = {
        condition: `\${self.ip_range == "${cidr}"}`,
        errorMessage: `The network's range is not ${cidr}. Extend it in the Hetzner Console first; it cannot shrink or move.`,
      };
      const lifecycle = { ignoreChanges: ['ip_range'], postcondition: [sameRange] };
      this.resource = named(new Network(this, 'network', { name, ipRange: cidr, labels, lifecycle }), id);
      this.id = numericId(this.resource);
    } else {
      throw new Error(`The network ${id} needs a cidr or an existingId`);
    }
  }
}

export interface HetznerSubnetProps {
  readonly network: HetznerNetwork;
  readonly cidr: string;
  /** The construct's former id. */
  readonly renamedFrom?: string;
}

/** A range within a network, for servers and load balancers. */
export class HetznerSubnet extends Construct {
  readonly resource: NetworkSubnet;

  constructor(scope: Construct, id: string, props: HetznerSubnetProps) {
    super(scope, id);
    this.resource = new NetworkSubnet(this, 'subnet', {
      networkId: props.network.id,
      networkZone: props.network.zone,
      type: 'cloud',
      ipRange: props.cidr,
      // Servers must move to a new range before the old one goes. Otherwise the provider retries for most of an hour.
      lifecycle: { createBeforeDestroy: true },
    });
    renamedFrom(named(this.resource, id), props.renamedFrom);
  }
}

export interface HetznerRouteProps {
  readonly network: HetznerNetwork;
  /** @default 0.0.0.0/0 */
  readonly destination?: string;
  /** The private address of the server that passes those packets on. */
  readonly gateway: string;
}

/** Where a network sends what is for none of its subnets. */
export class HetznerRoute extends Construct {
  readonly resource: NetworkRoute;

  constructor(scope: Construct, id: string, { network, destination = '0.0.0.0/0', gateway }: HetznerRouteProps) {
    super(scope, id);
    this.resource = named(new NetworkRoute(this, 'route', { networkId: network.id, destination, gateway }), id);
  }
}
