import type { TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import { NetworkLinuxBridge } from '../../providers/generated/proxmox/network-linux-bridge';
import { NetworkLinuxVlan } from '../../providers/generated/proxmox/network-linux-vlan';
import { dependOn, named } from '../terraform';
import type { OnCluster } from './cluster';

export interface BridgeProps extends OnCluster {
  readonly name: string;
  readonly node: string;
  /** One such as `eno2.30` is a VLAN interface, which is made too. @default - none */
  readonly ports?: readonly string[];
  /** @default false */
  readonly vlanAware?: boolean;
  /** @default 1500 */
  readonly mtu?: number;
  readonly description?: string;
  /** The node's last bridge. Its changes all go through one draft, so they must come one at a time. @default - none */
  readonly after?: Bridge;
}

/** A bridge on one node, with no address. Each change to it reloads the node's network, with any draft that is pending. */
export class Bridge extends Construct {
  readonly resource: NetworkLinuxBridge;

  constructor(scope: Construct, id: string, props: BridgeProps) {
    super(scope, id);
    const { name, node, mtu, vlanAware = false } = props;
    const ports = props.ports?.toSorted() ?? [];
    const common = { nodeName: node, mtu, comment: props.description, provider: props.cluster?.aliased };
    let last: TerraformResource | undefined = props.after?.resource;
    const inTurn = <T extends TerraformResource>(resource: T, iface: string): T => {
      dependOn(named(resource, `${iface}_${node}`), last);
      last = resource;
      return resource;
    };
    for (const port of ports.filter((each) => each.includes('.'))) {
      inTurn(new NetworkLinuxVlan(this, port, { ...common, name: port }), port);
    }
    const settings = { ...common, name, vlanAware, ports: ports.length > 0 ? ports : undefined };
    this.resource = inTurn(new NetworkLinuxBridge(this, 'bridge', settings), name);
  }
}
