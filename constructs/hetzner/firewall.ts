import { Construct } from 'constructs';
import type { FirewallRule } from '../../config/hetzner/firewalls';
import { Firewall } from '../../providers/generated/hcloud/firewall';
import { named, renamedFrom } from '../terraform';
import type { HetznerResourceProps } from './resource';

export interface HetznerFirewallProps extends HetznerResourceProps {
  /** A rule with an empty `from` admits nobody. */
  readonly rules: readonly FirewallRule[];
  /** The construct's former id. */
  readonly renamedFrom?: string;
}

/**
 * An address that no packet on a public interface comes from. A closed port keeps its rule, with this as the source,
 * because the provider never removes a firewall's last rule: it reports success and leaves the port open.
 */
const NOBODY = ['10.0.0.0/32'];

/** A firewall for the public interfaces of the servers that are given it. */
export class HetznerFirewall extends Construct {
  readonly resource: Firewall;

  constructor(scope: Construct, id: string, props: HetznerFirewallProps) {
    super(scope, id);
    this.resource = new Firewall(this, 'firewall', {
      name: props.name ?? id,
      labels: props.labels,
      rule: props.rules.map(({ description, protocol = 'tcp', port, from = [], to }) => ({
        description,
        protocol,
        port,
        ...(to
          ? { direction: 'out', destinationIps: [...to] }
          : { direction: 'in', sourceIps: from.length > 0 ? [...from] : NOBODY }),
      })),
    });
    renamedFrom(named(this.resource, id), props.renamedFrom);
  }
}
