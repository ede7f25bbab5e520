import { Construct } from 'constructs';
import { FloatingIp } from '../../providers/generated/hcloud/floating-ip';
import { named } from '../terraform';
import type { HetznerResourceProps } from './resource';

export interface HetznerFloatingIpProps extends HetznerResourceProps {
  /** Its home. A server anywhere in the network zone can hold it. */
  readonly location: string;
  /** Have both Terraform and Hetzner refuse to destroy it. @default false */
  readonly protect?: boolean;
}

/** A floating IPv4 address. It is left unassigned, for whatever moves it between servers. */
export class HetznerFloatingIp extends Construct {
  readonly resource: FloatingIp;
  /** Known after the deploy. */
  readonly address: string;

  constructor(scope: Construct, id: string, { name = id, labels, location, protect = false }: HetznerFloatingIpProps) {
    super(scope, id);
    this.resource = new FloatingIp(this, 'address', {
      name,
      labels,
      type: 'ipv4',
      homeLocation: location,
      deleteProtection: protect,
      lifecycle: protect ? { preventDestroy: true } : undefined,
    });
    this.address = named(this.resource, id).ipAddress;
  }
}
