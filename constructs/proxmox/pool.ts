import { Construct } from 'constructs';
import { VirtualEnvironmentPool } from '../../providers/generated/proxmox/virtual-environment-pool';
import { dependOn } from '../terraform';
import { type OnCluster, placed } from './cluster';

export interface PoolProps extends OnCluster {
  /** For a nested pool, whose name begins with the parent's and a `/`. @default - none, or one that exists */
  readonly parent?: Pool;
  readonly description?: string;
}

/** A resource pool. */
export class Pool extends Construct {
  readonly resource: VirtualEnvironmentPool;

  constructor(
    scope: Construct,
    readonly name: string,
    props: PoolProps = {},
  ) {
    super(scope, name);
    this.resource = placed(
      new VirtualEnvironmentPool(this, 'pool', { poolId: name, comment: props.description }),
      name,
      props,
    );
    dependOn(this.resource, props.parent?.resource);
  }
}
