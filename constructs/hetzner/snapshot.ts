import { type ITerraformDependable, Token } from 'cdktf';
import { Construct } from 'constructs';
import type { Architecture } from '../../config/hetzner/catalog';
import { DataHcloudImage } from '../../providers/generated/hcloud/data-hcloud-image';
import { named } from '../terraform';

export interface HetznerSnapshotProps {
  /** A label selector, such as `os=talos,version=v1.12.2`. */
  readonly selector: string;
  readonly architecture: Architecture;
  /** What makes the snapshot. While that is pending, the lookup waits. @default - it is looked up at the plan */
  readonly dependsOn?: ITerraformDependable[];
}

/** The newest snapshot whose labels match. With no match, every plan fails. */
export class HetznerSnapshot extends Construct {
  readonly resource: DataHcloudImage;
  /** For a server's `image`. */
  readonly id: string;

  constructor(scope: Construct, id: string, { selector, architecture, dependsOn }: HetznerSnapshotProps) {
    super(scope, id);
    this.resource = new DataHcloudImage(this, 'image', {
      withSelector: selector,
      withArchitecture: architecture,
      withStatus: ['available'],
      mostRecent: true,
      dependsOn,
    });
    this.id = Token.asString(named(this.resource, id).interpolationForAttribute('id'));
  }
}
