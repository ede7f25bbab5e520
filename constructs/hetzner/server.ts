import { Construct } from 'constructs';
import { architectureOf } from '../../config/hetzner/catalog';
import { Server } from '../../providers/generated/hcloud/server';
import type { VolumeAttachment } from '../../providers/generated/hcloud/volume-attachment';
import { named, override, renamedFrom } from '../terraform';
import type { HetznerFirewall } from './firewall';
import type { HetznerSubnet } from './network';
import type { HetznerPlacementGroup } from './placement-group';
import { type HetznerResourceProps, numericId } from './resource';

/** What a server starts from. A later change reaches only new servers. */
export interface HetznerBoot {
  /** An image's name or id. */
  readonly image: string;
  /** At most 32 KiB. Everything that runs on the server can read it. */
  readonly userData?: string;
}

/** Give it an `image`, or call `boot` once that is known. */
export interface HetznerServerProps extends HetznerResourceProps, Partial<HetznerBoot> {
  readonly serverType: string;
  readonly location: string;
  readonly subnet: HetznerSubnet;
  /** Its private address. Left to Hetzner, it could be one that a later server asks for. */
  readonly ip: string;
  /** @default true */
  readonly publicIpv4?: boolean;
  /** @default true */
  readonly publicIpv6?: boolean;
  /** @default - none, so every public port is open */
  readonly firewalls?: readonly HetznerFirewall[];
  readonly placementGroup?: HetznerPlacementGroup;
  /** Names of keys in the project, for root. @default - none, so Hetzner mails a root password */
  readonly sshKeys?: readonly string[];
  /** @default false */
  readonly backups?: boolean;
  /** `false` grows the disk with a larger type, after which no smaller type fits. @default true */
  readonly keepDisk?: boolean;
  /** Have both Terraform and Hetzner refuse to destroy it. @default false */
  readonly protect?: boolean;
  /** The construct's former id. */
  readonly renamedFrom?: string;
  /** Merged last into its Terraform block. */
  readonly terraform?: Readonly<Record<string, unknown>>;
}

/** A change to any of these would replace the server. The label keeps the architecture that the server was made with. */
const CREATION_ONLY = ['image', 'user_data', 'ssh_keys', 'labels["architecture"]'];

/** A cloud server. The construct's id is the name in its Terraform address. */
export class HetznerServer extends Construct {
  readonly resource: Server;
  /** IPv4 if it has that, or else IPv6. Known after the deploy. */
  readonly publicAddress?: string;
  readonly privateAddress: string;
  /** Of its volumes, which arrive only after it has booted. */
  readonly attachments: VolumeAttachment[] = [];

  constructor(
    scope: Construct,
    id: string,
    readonly props: HetznerServerProps,
  ) {
    super(scope, id);
    const { publicIpv4 = true, publicIpv6 = true, protect = false, placementGroup } = props;
    const architecture = architectureOf(props.serverType);

    this.resource = new Server(this, 'server', {
      name: props.name ?? id,
      serverType: props.serverType,
      location: props.location,
      image: props.image,
      userData: props.userData,
      sshKeys: props.sshKeys?.length ? [...props.sshKeys] : undefined,
      labels: { ...props.labels, architecture },
      publicNet: [{ ipv4Enabled: publicIpv4, ipv6Enabled: publicIpv6 }],
      // Without `alias_ips`, every plan shows a change to this block.
      network: [{ subnetId: props.subnet.resource.id, ip: props.ip, aliasIps: [] }],
      firewallIds: (props.firewalls ?? []).map(({ resource }) => numericId(resource)),
      placementGroupId: placementGroup && numericId(placementGroup.resource),
      backups: props.backups,
      keepDisk: props.keepDisk ?? true,
      // `prevent_destroy` goes when the block goes. Hetzner's own protection also holds for a server that was removed.
      deleteProtection: protect,
      rebuildProtection: protect,
      lifecycle: {
        preventDestroy: protect || undefined,
        ignoreChanges: CREATION_ONLY,
        // The provider would cut the power, fail to change the type, and leave the server off.
        postcondition: [
          {
            condition: `\${lookup(self.labels, "architecture", "${architecture}") == "${architecture}"}`,
            errorMessage: `${id} cannot change between x86 and Arm. Keep its architecture, or make a server with a new name.`,
          },
        ],
      },
    });
    renamedFrom(named(this.resource, id), props.renamedFrom);
    override(this.resource, props.terraform);

    this.privateAddress = props.ip;
    if (publicIpv4 || publicIpv6)
      this.publicAddress = publicIpv4 ? this.resource.ipv4Address : this.resource.ipv6Address;
  }

  boot({ image, userData }: HetznerBoot): void {
    this.resource.image = image;
    if (userData !== undefined) this.resource.userData = userData;
  }
}
