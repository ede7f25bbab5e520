import type { TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import { HardwareMappingPci } from '../../providers/generated/proxmox/hardware-mapping-pci';
import { HardwareMappingUsb } from '../../providers/generated/proxmox/hardware-mapping-usb';
import { importAs } from './adoption';
import { type OnCluster, placed } from './cluster';

interface MappingProps extends OnCluster {
  readonly description?: string;
  /** Take over the mapping of this name. A read-only one is never changed or deleted. @default - it is created */
  readonly adopt?: { readonly readOnly?: boolean };
}

function finish(resource: TerraformResource, name: string, { adopt, cluster }: MappingProps): void {
  placed(resource, name, { cluster });
  if (adopt) importAs(resource, name);
  if (adopt?.readOnly) resource.lifecycle = { ignoreChanges: 'all', preventDestroy: true };
}

export interface PciDeviceProps {
  readonly node: string;
  /** `0000:01:00` for the whole card, or `0000:01:00.0` for one function. In lower case, like the ids. */
  readonly path: string;
  /** `vendor:device` */
  readonly id: string;
  /** The provider calls these two optional, but Proxmox starts no VM whose mapping lacks them. */
  readonly subsystemId: string;
  readonly iommuGroup: number;
}

export interface PciMappingProps extends MappingProps {
  readonly devices: readonly PciDeviceProps[];
  /** Whether VMs share it as mediated devices. @default false */
  readonly mdev?: boolean;
}

/** A name for a PCI device on one or more nodes, by which a VM can be given it without a root login. */
export class PciMapping extends Construct {
  readonly resource: HardwareMappingPci;

  constructor(
    scope: Construct,
    readonly name: string,
    props: PciMappingProps,
  ) {
    super(scope, name);
    this.resource = new HardwareMappingPci(this, 'mapping', {
      name,
      comment: props.description || undefined,
      mediatedDevices: props.mdev || undefined,
      map: props.devices.map(({ node, path, id, subsystemId, iommuGroup }) => ({
        nodeAttribute: node,
        path,
        id,
        subsystemId,
        iommuGroup,
      })),
    });
    finish(this.resource, name, props);
  }
}

export interface UsbMappingProps extends MappingProps {
  /** `id` is `vendor:product`. A `path` such as `1-2` ties the device to one port. */
  readonly devices: readonly { readonly node: string; readonly id: string; readonly path?: string }[];
}

/** A name for a USB device on one or more nodes. */
export class UsbMapping extends Construct {
  readonly resource: HardwareMappingUsb;

  constructor(
    scope: Construct,
    readonly name: string,
    props: UsbMappingProps,
  ) {
    super(scope, name);
    this.resource = new HardwareMappingUsb(this, 'mapping', {
      name,
      comment: props.description || undefined,
      map: props.devices.map(({ node, id, path }) => ({ nodeAttribute: node, id, path })),
    });
    finish(this.resource, name, props);
  }
}
