export { BackupJob, type BackupJobProps } from './constructs/proxmox/backup-job';
export { Bridge, type BridgeProps } from './constructs/proxmox/bridge';
export { ProxmoxCluster, type ProxmoxClusterProps } from './constructs/proxmox/cluster';
export { Container, type ContainerProps } from './constructs/proxmox/container';
export { Image, type ImageProps } from './constructs/proxmox/image';
export { PciMapping, type PciMappingProps, UsbMapping, type UsbMappingProps } from './constructs/proxmox/mapping';
export { Pool, type PoolProps } from './constructs/proxmox/pool';
export { Storage, type StorageProps } from './constructs/proxmox/storage';
export { VmTemplate, type VmTemplateProps } from './constructs/proxmox/template';
export { Vm, type VmProps } from './constructs/proxmox/vm';
export type { Diagnostic } from './config/diagnostics/diagnostic';
export { renderDiagnostics } from './config/diagnostics/render';
export { type LoadedSite, loadSite } from './config/load';
export type { Site } from './config/model';
export { SiteStack } from './stacks/site-stack';
export { HetznerFirewall, type HetznerFirewallProps } from './constructs/hetzner/firewall';
export { HetznerFloatingIp, type HetznerFloatingIpProps } from './constructs/hetzner/floating-ip';
export {
  HetznerLoadBalancer,
  type HetznerLoadBalancerProps,
  type HetznerService,
} from './constructs/hetzner/load-balancer';
export {
  HetznerNetwork,
  type HetznerNetworkProps,
  HetznerRoute,
  type HetznerRouteProps,
  HetznerSubnet,
  type HetznerSubnetProps,
} from './constructs/hetzner/network';
export { HetznerPlacementGroup } from './constructs/hetzner/placement-group';
export { HetznerServer, type HetznerServerProps } from './constructs/hetzner/server';
export { HetznerSnapshot, type HetznerSnapshotProps } from './constructs/hetzner/snapshot';
export { HetznerVolume, type HetznerVolumeProps } from './constructs/hetzner/volume';
export { HcloudProvider } from './providers/generated/hcloud/provider';
export { TalosCluster } from './constructs/talos/cluster';
export { TalosNode } from './constructs/talos/node';
export type { TalosClusterProps, TalosNodeProps, TalosTemplateProps } from './constructs/talos/props';
export { TalosSchematic, type TalosSchematicProps } from './constructs/talos/schematic';
export { TalosProvider } from './providers/generated/talos/provider';
export type { Adoption } from './config/proxmox/spec/adoption';
export { diskImageUrl, IMAGE_FACTORY, schematicOf, type TalosImage } from './config/talos/image';
