/* eslint-disable */
// Written by test/release/pin.mjs from the release's types. It is compiled, and never run.
import * as cdktf from 'cdktf';
import * as constructs from 'constructs';
import * as siteform from 'siteform';

declare function given<T>(): T;
declare function someHave<T>(value: T, key: T extends unknown ? keyof T : never): void;

new siteform.ProxmoxCluster(given<constructs.Construct>(), given<string>(), given<siteform.ProxmoxClusterProps>());
new siteform.ProxmoxCluster(given<constructs.Construct>(), given<string>());
declare const proxmoxCluster: siteform.ProxmoxCluster;
proxmoxCluster.provider satisfies cdktf.ITerraformAddressable;
proxmoxCluster.ownerTag satisfies string;
proxmoxCluster.membersOf(given<string>()) satisfies string;
proxmoxCluster.takeTurn(given<cdktf.TerraformResource>(), [given<string>()] as const) satisfies void;
proxmoxCluster satisfies constructs.Construct;

({
  endpoint: given<string>(),
  insecure: given<boolean>(),
  ownerTag: given<string>(),
}) satisfies siteform.ProxmoxClusterProps;
({}) satisfies siteform.ProxmoxClusterProps;

new siteform.Container(given<constructs.Construct>(), given<string>(), given<siteform.ContainerProps>());
declare const container: siteform.Container;
container.resource satisfies cdktf.ITerraformAddressable;
container.address satisfies undefined | string;
container satisfies constructs.Construct;

({
  template: given<string>(),
  osType: given<
    | 'debian'
    | 'ubuntu'
    | 'devuan'
    | 'alpine'
    | 'archlinux'
    | 'centos'
    | 'fedora'
    | 'gentoo'
    | 'nixos'
    | 'opensuse'
    | 'unmanaged'
  >(),
  privileged: given<boolean>(),
  features: {
    nesting: given<boolean>(),
    keyctl: given<boolean>(),
    fuse: given<boolean>(),
    mknod: given<boolean>(),
    mount: [given<'nfs' | 'cifs'>()] as const,
  },
  cores: given<number>(),
  memoryMb: given<number>(),
  swapMb: given<number>(),
  diskGb: given<number>(),
  nics: {
    key: {
      bridge: given<string>(),
      vlan: given<number>(),
      mtu: given<number>(),
      mac: given<string>(),
      ip: given<string>(),
      gateway: given<string>(),
      ipv6: given<string>(),
      gateway6: given<string>(),
      firewall: given<boolean>(),
    },
  },
  mounts: {
    key: {
      path: given<string>(),
      sizeGb: given<number>(),
      storage: given<string>(),
      hostPath: given<string>(),
      readOnly: given<boolean>(),
      backup: given<boolean>(),
      replicate: given<boolean>(),
      shared: given<boolean>(),
    },
  },
  devices: {
    key: {
      path: given<string>(),
      uid: given<number>(),
      gid: given<number>(),
      mode: given<string>(),
      readOnly: given<boolean>(),
    },
  },
  node: given<string>(),
  vmid: given<number>(),
  adopt: given<siteform.Adoption>(),
  storage: given<string>(),
  description: given<string>(),
  tags: [given<string>()] as const,
  protect: given<boolean>(),
  started: given<boolean>(),
  onBoot: given<boolean>(),
  startup: { order: given<number>(), upDelayS: given<number>(), downDelayS: given<number>() },
  dns: [given<string>()] as const,
  searchDomain: given<string>(),
  sshKeys: [given<string>()] as const,
  cluster: given<siteform.ProxmoxCluster>(),
  pool: given<string | siteform.Pool>(),
  movedByHa: given<boolean>(),
  renamedFrom: given<string>(),
  terraform: { key: given<unknown>() },
}) satisfies siteform.ContainerProps;
({
  template: given<string>(),
  features: {},
  nics: { key: { bridge: given<string>() } },
  mounts: { key: { path: given<string>() } },
  devices: { key: { path: given<string>() } },
  node: given<string>(),
  vmid: given<number>(),
  storage: given<string>(),
  startup: {},
  cluster: given<siteform.ProxmoxCluster>(),
}) satisfies siteform.ContainerProps;
({
  template: given<string>(),
  node: given<string>(),
  vmid: given<number>(),
  storage: given<string>(),
  cluster: given<siteform.ProxmoxCluster>(),
}) satisfies siteform.ContainerProps;

new siteform.Image(given<constructs.Construct>(), given<string>(), given<siteform.ImageProps>());
declare const image: siteform.Image;
image.resource satisfies cdktf.ITerraformAddressable;
image.volumeId satisfies string;
image satisfies constructs.Construct;

({
  node: given<string>(),
  storage: given<string>(),
  url: given<string>(),
  fileName: given<string>(),
  checksum: given<string>(),
}) satisfies siteform.ImageProps;
({
  node: given<string>(),
  storage: given<string>(),
  url: given<string>(),
  fileName: given<string>(),
}) satisfies siteform.ImageProps;

new siteform.PciMapping(given<constructs.Construct>(), given<string>(), given<siteform.PciMappingProps>());
declare const pciMapping: siteform.PciMapping;
pciMapping.resource satisfies cdktf.ITerraformAddressable;
pciMapping.name satisfies string;
pciMapping satisfies constructs.Construct;

({
  devices: [
    {
      node: given<string>(),
      path: given<string>(),
      id: given<string>(),
      subsystemId: given<string>(),
      iommuGroup: given<number>(),
    },
  ] as const,
  mdev: given<boolean>(),
  description: given<string>(),
  adopt: { readOnly: given<boolean>() },
}) satisfies siteform.PciMappingProps;
({
  devices: [
    {
      node: given<string>(),
      path: given<string>(),
      id: given<string>(),
      subsystemId: given<string>(),
      iommuGroup: given<number>(),
    },
  ] as const,
  adopt: {},
}) satisfies siteform.PciMappingProps;
({
  devices: [
    {
      node: given<string>(),
      path: given<string>(),
      id: given<string>(),
      subsystemId: given<string>(),
      iommuGroup: given<number>(),
    },
  ] as const,
}) satisfies siteform.PciMappingProps;

new siteform.UsbMapping(given<constructs.Construct>(), given<string>(), given<siteform.UsbMappingProps>());
declare const usbMapping: siteform.UsbMapping;
usbMapping.resource satisfies cdktf.ITerraformAddressable;
usbMapping.name satisfies string;
usbMapping satisfies constructs.Construct;

({
  devices: [{ node: given<string>(), id: given<string>(), path: given<string>() }] as const,
  description: given<string>(),
  adopt: { readOnly: given<boolean>() },
}) satisfies siteform.UsbMappingProps;
({ devices: [{ node: given<string>(), id: given<string>() }] as const, adopt: {} }) satisfies siteform.UsbMappingProps;
({
  devices: [{ node: given<string>(), id: given<string>(), path: given<string>() }] as const,
}) satisfies siteform.UsbMappingProps;

new siteform.Pool(given<constructs.Construct>(), given<string>(), given<siteform.PoolProps>());
new siteform.Pool(given<constructs.Construct>(), given<string>());
declare const pool: siteform.Pool;
pool.resource satisfies cdktf.ITerraformAddressable;
pool.name satisfies string;
pool satisfies constructs.Construct;

({ parent: given<siteform.Pool>(), description: given<string>() }) satisfies siteform.PoolProps;
({}) satisfies siteform.PoolProps;

new siteform.Vm(given<constructs.Construct>(), given<string>(), given<siteform.VmProps>());
declare const vm: siteform.Vm;
vm.resource satisfies cdktf.ITerraformAddressable;
vm.address satisfies undefined | string;
vm satisfies constructs.Construct;

({
  template: given<string | number>(),
  fullClone: given<boolean>(),
  image: given<siteform.Image>(),
  agent: given<boolean>(),
  usb: { key: { mapping: given<siteform.UsbMapping>(), usb3: given<boolean>() } },
  osType: given<
    | 'l26'
    | 'l24'
    | 'other'
    | 'solaris'
    | 'win11'
    | 'win10'
    | 'win8'
    | 'win7'
    | 'wvista'
    | 'wxp'
    | 'w2k'
    | 'w2k3'
    | 'w2k8'
  >(),
  cores: given<number>(),
  sockets: given<number>(),
  cpuType: given<string>(),
  cpuFlags: [given<string>()] as const,
  numa: given<boolean>(),
  memoryMb: given<number>(),
  balloonMb: given<number>(),
  bios: given<'seabios' | 'ovmf'>(),
  machine: given<string>(),
  secureBoot: given<boolean>(),
  tpm: given<boolean>(),
  vga: given<
    'std' | 'cirrus' | 'vmware' | 'qxl' | 'qxl2' | 'qxl3' | 'qxl4' | 'virtio' | 'virtio-gl' | 'serial0' | 'none'
  >(),
  serial: given<boolean>(),
  scsiController: given<'virtio-scsi-single' | 'virtio-scsi-pci' | 'lsi' | 'lsi53c810' | 'megasas' | 'pvscsi'>(),
  diskGb: given<number>(),
  bootDisk: given<string>(),
  bootOrder: [given<string>()] as const,
  modelsDiskGb: given<number>(),
  disks: {
    key: {
      sizeGb: given<number>(),
      storage: given<string>(),
      device: given<string>(),
      format: given<'raw' | 'qcow2' | 'vmdk'>(),
      cache: given<'none' | 'directsync' | 'writethrough' | 'writeback' | 'unsafe'>(),
      discard: given<boolean>(),
      ssd: given<boolean>(),
      iothread: given<boolean>(),
      backup: given<boolean>(),
      replicate: given<boolean>(),
      serial: given<string>(),
    },
  },
  nics: {
    key: {
      model: given<'virtio' | 'e1000' | 'e1000e' | 'rtl8139' | 'vmxnet3'>(),
      queues: given<number>(),
      bridge: given<string>(),
      vlan: given<number>(),
      mtu: given<number>(),
      mac: given<string>(),
      ip: given<string>(),
      gateway: given<string>(),
      ipv6: given<string>(),
      gateway6: given<string>(),
      firewall: given<boolean>(),
    },
  },
  gpus: [given<siteform.PciMapping>()] as const,
  driverGeneration: given<string>(),
  pci: {
    key: {
      mapping: given<siteform.PciMapping>(),
      gpu: given<boolean>(),
      primary: given<boolean>(),
      pcie: given<boolean>(),
      rombar: given<boolean>(),
      mdev: given<string>(),
    },
  },
  iso: given<string>(),
  cloudInit: given<false>(),
  node: given<string>(),
  vmid: given<number>(),
  adopt: given<siteform.Adoption>(),
  storage: given<string>(),
  description: given<string>(),
  tags: [given<string>()] as const,
  protect: given<boolean>(),
  started: given<boolean>(),
  onBoot: given<boolean>(),
  startup: { order: given<number>(), upDelayS: given<number>(), downDelayS: given<number>() },
  dns: [given<string>()] as const,
  searchDomain: given<string>(),
  sshKeys: [given<string>()] as const,
  cluster: given<siteform.ProxmoxCluster>(),
  pool: given<string | siteform.Pool>(),
  movedByHa: given<boolean>(),
  renamedFrom: given<string>(),
  terraform: { key: given<unknown>() },
}) satisfies siteform.VmProps;
({
  usb: { key: { mapping: given<siteform.UsbMapping>() } },
  disks: { key: {} },
  nics: { key: { bridge: given<string>() } },
  pci: { key: { mapping: given<siteform.PciMapping>() } },
  cloudInit: {
    user: given<string>(),
    storage: given<string>(),
    vendorData: given<string>(),
    userData: given<string>(),
    networkData: given<string>(),
    metaData: given<string>(),
  },
  node: given<string>(),
  vmid: given<number>(),
  storage: given<string>(),
  startup: {},
  cluster: given<siteform.ProxmoxCluster>(),
}) satisfies siteform.VmProps;
({
  cloudInit: {},
  node: given<string>(),
  vmid: given<number>(),
  storage: given<string>(),
  cluster: given<siteform.ProxmoxCluster>(),
}) satisfies siteform.VmProps;
({
  node: given<string>(),
  vmid: given<number>(),
  storage: given<string>(),
  cluster: given<siteform.ProxmoxCluster>(),
}) satisfies siteform.VmProps;

({
  site: given<string>(),
  severity: given<'error' | 'warning'>(),
  rule: given<string>(),
  message: given<string>(),
  help: given<string>(),
  file: given<string>(),
  line: given<number>(),
  column: given<number>(),
  frame: { text: given<string>(), width: given<number>(), note: given<string>() },
}) satisfies siteform.Diagnostic;
({
  site: given<string>(),
  severity: given<'error' | 'warning'>(),
  rule: given<string>(),
  message: given<string>(),
  help: given<string>(),
  file: given<string>(),
  line: given<number>(),
  column: given<number>(),
  frame: { text: given<string>(), width: given<number>() },
}) satisfies siteform.Diagnostic;
declare const diagnostic: siteform.Diagnostic;
diagnostic.site satisfies string;
diagnostic.severity satisfies string;
diagnostic.rule satisfies string;
diagnostic.message satisfies string;
diagnostic.help satisfies string;
diagnostic.file satisfies string;
diagnostic.line satisfies number;
diagnostic.column satisfies number;
diagnostic.frame.text satisfies string;
diagnostic.frame.width satisfies number;
diagnostic.frame.note satisfies undefined | string;

siteform.renderDiagnostics(
  [given<siteform.Diagnostic>()] as const,
  given<'text' | 'json' | 'github'>(),
  given<boolean>(),
) satisfies string;
siteform.renderDiagnostics([given<siteform.Diagnostic>()] as const, given<'text' | 'json' | 'github'>());

({
  name: given<string>(),
  site: given<siteform.Site>(),
  diagnostics: [given<siteform.Diagnostic>()] as const,
}) satisfies siteform.LoadedSite;
({ name: given<string>(), diagnostics: [given<siteform.Diagnostic>()] as const }) satisfies siteform.LoadedSite;
declare const loadedSite: siteform.LoadedSite;
loadedSite.name satisfies string;
loadedSite.site satisfies undefined | siteform.Site;
loadedSite.diagnostics[0] satisfies siteform.Diagnostic;

siteform.loadSite(given<string>()) satisfies siteform.LoadedSite;

declare const site: siteform.Site;
site.name satisfies string;
site.dir satisfies string;
site.settings.at;
site.settings.description satisfies undefined | string;
site.settings.adminUser satisfies string;
site.settings.sshKeys[0] satisfies string;
site.settings.ssh.user satisfies undefined | string;
site.settings.ssh.port satisfies undefined | number;
site.settings.ssh.jump satisfies undefined | string;
site.settings.ssh.host satisfies undefined | string;
site.settings.tags[0] satisfies string;
site.settings.timezone satisfies undefined | string;
site.settings.secrets.get(given<string>())!.description satisfies undefined | string;
site.settings.secrets.get(given<string>())!.revision satisfies number;
site.settings.secrets.get(given<string>())!.name satisfies string;
site.settings.secrets.get(given<string>())!.at;
site.settings.state!.backend satisfies string;
site.settings.state!.bucket satisfies undefined | string;
site.settings.state!.key satisfies undefined | string;
site.settings.state!.region satisfies undefined | string;
site.settings.state!.endpoint satisfies undefined | string;
site.settings.state!.encrypt satisfies undefined | boolean;
site.settings.state!.address satisfies undefined | string;
site.settings.state!.lock satisfies undefined | boolean;
site.settings.state!.encryption!.accept_unencrypted satisfies boolean;
site.settings.state!.encryption!.passphrase!.secret satisfies string;
site.settings.state!.encryption!.previous_passphrase!;
site.settings.state!.terraform!['key'] satisfies unknown;
site.settings.steps satisfies boolean;
site.settings.monitoring!.machine satisfies string;
site.settings.monitoring!.targetsDir satisfies string;
site.settings.monitoring!.at;
site.proxmox!.vms[0].node satisfies string;
site.proxmox!.vms[0].vmid satisfies number;
site.proxmox!.vms[0].adopt satisfies undefined | siteform.Adoption;
site.proxmox!.vms[0].storage satisfies string;
site.proxmox!.vms[0].description satisfies undefined | string;
site.proxmox!.vms[0].tags[0] satisfies string;
site.proxmox!.vms[0].protect satisfies boolean;
site.proxmox!.vms[0].started satisfies boolean;
site.proxmox!.vms[0].onBoot satisfies boolean;
site.proxmox!.vms[0].startup!.order satisfies undefined | number;
site.proxmox!.vms[0].startup!.upDelayS satisfies undefined | number;
site.proxmox!.vms[0].startup!.downDelayS satisfies undefined | number;
site.proxmox!.vms[0].dns[0] satisfies string;
site.proxmox!.vms[0].searchDomain satisfies undefined | string;
site.proxmox!.vms[0].sshKeys[0] satisfies string;
site.proxmox!.vms[0].osType satisfies string;
site.proxmox!.vms[0].cores satisfies number;
site.proxmox!.vms[0].sockets satisfies number;
site.proxmox!.vms[0].cpuType satisfies string;
site.proxmox!.vms[0].cpuFlags![0] satisfies string;
site.proxmox!.vms[0].numa satisfies boolean;
site.proxmox!.vms[0].memoryMb satisfies number;
site.proxmox!.vms[0].balloonMb satisfies number;
site.proxmox!.vms[0].bios satisfies string;
site.proxmox!.vms[0].machine satisfies undefined | string;
site.proxmox!.vms[0].secureBoot satisfies boolean;
site.proxmox!.vms[0].tpm satisfies boolean;
site.proxmox!.vms[0].vga satisfies undefined | string;
site.proxmox!.vms[0].serial satisfies boolean;
site.proxmox!.vms[0].scsiController satisfies string;
site.proxmox!.vms[0].diskGb satisfies undefined | number;
site.proxmox!.vms[0].bootDisk satisfies string;
site.proxmox!.vms[0].bootOrder[0] satisfies string;
site.proxmox!.vms[0].modelsDiskGb satisfies undefined | number;
site.proxmox!.vms[0].nics['key'].model satisfies undefined | string;
site.proxmox!.vms[0].nics['key'].queues satisfies undefined | number;
site.proxmox!.vms[0].nics['key'].bridge satisfies string;
site.proxmox!.vms[0].nics['key'].vlan satisfies undefined | number;
site.proxmox!.vms[0].nics['key'].mtu satisfies undefined | number;
site.proxmox!.vms[0].nics['key'].mac satisfies undefined | string;
site.proxmox!.vms[0].nics['key'].ip satisfies undefined | string;
site.proxmox!.vms[0].nics['key'].gateway satisfies undefined | string;
site.proxmox!.vms[0].nics['key'].ipv6 satisfies undefined | string;
site.proxmox!.vms[0].nics['key'].gateway6 satisfies undefined | string;
site.proxmox!.vms[0].nics['key'].firewall satisfies undefined | boolean;
site.proxmox!.vms[0].nics['key'].network satisfies undefined | string;
site.proxmox!.vms[0].driverGeneration satisfies undefined | string;
site.proxmox!.vms[0].iso satisfies undefined | string;
site.proxmox!.vms[0].disks['key'].sizeGb satisfies undefined | number;
site.proxmox!.vms[0].disks['key'].storage satisfies undefined | string;
site.proxmox!.vms[0].disks['key'].device satisfies undefined | string;
site.proxmox!.vms[0].disks['key'].format satisfies undefined | string;
site.proxmox!.vms[0].disks['key'].cache satisfies string;
site.proxmox!.vms[0].disks['key'].discard satisfies boolean;
site.proxmox!.vms[0].disks['key'].ssd satisfies boolean;
site.proxmox!.vms[0].disks['key'].iothread satisfies boolean;
site.proxmox!.vms[0].disks['key'].backup satisfies boolean;
site.proxmox!.vms[0].disks['key'].replicate satisfies boolean;
site.proxmox!.vms[0].disks['key'].serial satisfies undefined | string;
site.proxmox!.vms[0].pci['key'].mapping satisfies string;
site.proxmox!.vms[0].pci['key'].gpu satisfies boolean;
site.proxmox!.vms[0].pci['key'].primary satisfies boolean;
site.proxmox!.vms[0].pci['key'].pcie satisfies boolean;
site.proxmox!.vms[0].pci['key'].rombar satisfies boolean;
site.proxmox!.vms[0].pci['key'].mdev satisfies undefined | string;
someHave(site.proxmox!.vms[0].cloudInit, 'user');
someHave(site.proxmox!.vms[0].cloudInit, 'storage');
someHave(site.proxmox!.vms[0].cloudInit, 'vendorData');
someHave(site.proxmox!.vms[0].cloudInit, 'userData');
someHave(site.proxmox!.vms[0].cloudInit, 'networkData');
someHave(site.proxmox!.vms[0].cloudInit, 'metaData');
site.proxmox!.vms[0].pool satisfies undefined | string;
site.proxmox!.vms[0].ha!.nodes[0].name satisfies string;
site.proxmox!.vms[0].ha!.nodes[0].priority satisfies number;
site.proxmox!.vms[0].ha!.nodes[0].at;
site.proxmox!.vms[0].ha!.apartFrom[0] satisfies string;
site.proxmox!.vms[0].ha!.failback satisfies boolean;
site.proxmox!.vms[0].ha!.maxRestart satisfies number;
site.proxmox!.vms[0].ha!.maxRelocate satisfies number;
site.proxmox!.vms[0].replication!.to[0] satisfies string;
site.proxmox!.vms[0].replication!.schedule satisfies string;
site.proxmox!.vms[0].replication!.rateMbS satisfies undefined | number;
site.proxmox!.vms[0].address satisfies undefined | string;
site.proxmox!.vms[0].ssh.user satisfies string;
site.proxmox!.vms[0].ssh.port satisfies undefined | number;
site.proxmox!.vms[0].ssh.jump satisfies undefined | string;
site.proxmox!.vms[0].ssh.host satisfies undefined | string;
site.proxmox!.vms[0].takesSshKeys satisfies boolean;
site.proxmox!.vms[0].os!.packages![0] satisfies string;
site.proxmox!.vms[0].os!.sysctl!['key'] satisfies string;
site.proxmox!.vms[0].os!.swap satisfies undefined | boolean;
site.proxmox!.vms[0].os!.upgrades satisfies undefined | boolean;
site.proxmox!.vms[0].managed satisfies undefined | boolean;
site.proxmox!.vms[0].renamedFrom satisfies undefined | string;
site.proxmox!.vms[0].terraform!['key'] satisfies unknown;
site.proxmox!.vms[0].name satisfies string;
site.proxmox!.vms[0].at;
site.proxmox!.vms[0].kind satisfies string;
site.proxmox!.vms[0].boot.kind satisfies string;
someHave(site.proxmox!.vms[0].boot, 'template');
someHave(site.proxmox!.vms[0].boot, 'full');
someHave(site.proxmox!.vms[0].boot, 'image');
site.proxmox!.vms[0].agent satisfies undefined | boolean;
site.proxmox!.vms[0].usb['key'].mapping satisfies string;
site.proxmox!.vms[0].usb['key'].usb3 satisfies undefined | boolean;
site.proxmox!.vms[0].cards[0].slot satisfies string;
site.proxmox!.vms[0].cards[0].at;
site.proxmox!.vms[0].cards[0].mapping.adopt!.readOnly satisfies undefined | boolean;
site.proxmox!.vms[0].cards[0].mapping.description satisfies undefined | string;
site.proxmox!.vms[0].cards[0].mapping.mdev satisfies boolean;
site.proxmox!.vms[0].cards[0].mapping.generation satisfies undefined | string;
site.proxmox!.vms[0].cards[0].mapping.vramMb satisfies undefined | number;
site.proxmox!.vms[0].cards[0].mapping.devices[0].at;
site.proxmox!.vms[0].cards[0].mapping.devices[0].node satisfies string;
site.proxmox!.vms[0].cards[0].mapping.devices[0].path satisfies string;
site.proxmox!.vms[0].cards[0].mapping.devices[0].id satisfies string;
site.proxmox!.vms[0].cards[0].mapping.devices[0].subsystemId satisfies string;
site.proxmox!.vms[0].cards[0].mapping.devices[0].iommuGroup satisfies number;
site.proxmox!.vms[0].cards[0].mapping.name satisfies string;
site.proxmox!.vms[0].cards[0].mapping.at;
site.proxmox!.vms[0].cards[0].device;
site.proxmox!.vms[0].cards[0].gpu satisfies boolean;
site.proxmox!.vms[0].snippets[0].key satisfies string;
site.proxmox!.vms[0].snippets[0].at;
site.proxmox!.vms[0].snippets[0].volumeId satisfies undefined | string;
site.proxmox!.vms[0].snippets[0].path satisfies undefined | string;
site.proxmox!.vms[0].snippets[0].source!;
site.proxmox!.vms[0].snippets[0].installsAgent satisfies boolean;
site.proxmox!.containers[0].node satisfies string;
site.proxmox!.containers[0].vmid satisfies number;
site.proxmox!.containers[0].adopt satisfies undefined | siteform.Adoption;
site.proxmox!.containers[0].storage satisfies string;
site.proxmox!.containers[0].description satisfies undefined | string;
site.proxmox!.containers[0].tags[0] satisfies string;
site.proxmox!.containers[0].protect satisfies boolean;
site.proxmox!.containers[0].started satisfies boolean;
site.proxmox!.containers[0].onBoot satisfies boolean;
site.proxmox!.containers[0].startup!;
site.proxmox!.containers[0].dns[0] satisfies string;
site.proxmox!.containers[0].searchDomain satisfies undefined | string;
site.proxmox!.containers[0].sshKeys[0] satisfies string;
site.proxmox!.containers[0].osType satisfies string;
site.proxmox!.containers[0].cores satisfies number;
site.proxmox!.containers[0].memoryMb satisfies number;
site.proxmox!.containers[0].diskGb satisfies number;
site.proxmox!.containers[0].nics['key'].bridge satisfies string;
site.proxmox!.containers[0].nics['key'].vlan satisfies undefined | number;
site.proxmox!.containers[0].nics['key'].mtu satisfies undefined | number;
site.proxmox!.containers[0].nics['key'].mac satisfies undefined | string;
site.proxmox!.containers[0].nics['key'].ip satisfies undefined | string;
site.proxmox!.containers[0].nics['key'].gateway satisfies undefined | string;
site.proxmox!.containers[0].nics['key'].ipv6 satisfies undefined | string;
site.proxmox!.containers[0].nics['key'].gateway6 satisfies undefined | string;
site.proxmox!.containers[0].nics['key'].firewall satisfies undefined | boolean;
site.proxmox!.containers[0].nics['key'].network satisfies undefined | string;
site.proxmox!.containers[0].nics['key'].model satisfies undefined | string;
site.proxmox!.containers[0].nics['key'].queues satisfies undefined | number;
site.proxmox!.containers[0].template satisfies string;
site.proxmox!.containers[0].privileged satisfies boolean;
site.proxmox!.containers[0].features.nesting satisfies undefined | boolean;
site.proxmox!.containers[0].features.keyctl satisfies undefined | boolean;
site.proxmox!.containers[0].features.fuse satisfies undefined | boolean;
site.proxmox!.containers[0].features.mknod satisfies undefined | boolean;
site.proxmox!.containers[0].features.mount![0] satisfies string;
site.proxmox!.containers[0].swapMb satisfies number;
site.proxmox!.containers[0].devices['key'].path satisfies string;
site.proxmox!.containers[0].devices['key'].uid satisfies undefined | number;
site.proxmox!.containers[0].devices['key'].gid satisfies undefined | number;
site.proxmox!.containers[0].devices['key'].mode satisfies undefined | string;
site.proxmox!.containers[0].devices['key'].readOnly satisfies undefined | boolean;
site.proxmox!.containers[0].mounts['key'].path satisfies string;
site.proxmox!.containers[0].mounts['key'].sizeGb satisfies undefined | number;
site.proxmox!.containers[0].mounts['key'].storage satisfies undefined | string;
site.proxmox!.containers[0].mounts['key'].hostPath satisfies undefined | string;
site.proxmox!.containers[0].mounts['key'].readOnly satisfies boolean;
site.proxmox!.containers[0].mounts['key'].backup satisfies boolean;
site.proxmox!.containers[0].mounts['key'].replicate satisfies boolean;
site.proxmox!.containers[0].mounts['key'].shared satisfies boolean;
site.proxmox!.containers[0].pool satisfies undefined | string;
site.proxmox!.containers[0].ha!;
site.proxmox!.containers[0].replication!;
site.proxmox!.containers[0].address satisfies undefined | string;
site.proxmox!.containers[0].ssh;
site.proxmox!.containers[0].takesSshKeys satisfies boolean;
site.proxmox!.containers[0].os!;
site.proxmox!.containers[0].managed satisfies undefined | boolean;
site.proxmox!.containers[0].renamedFrom satisfies undefined | string;
site.proxmox!.containers[0].terraform!['key'] satisfies unknown;
site.proxmox!.containers[0].name satisfies string;
site.proxmox!.containers[0].at;
site.proxmox!.containers[0].kind satisfies string;
site.proxmox!.guests[0].node satisfies string;
site.proxmox!.guests[0].vmid satisfies number;
site.proxmox!.guests[0].adopt satisfies undefined | siteform.Adoption;
site.proxmox!.guests[0].storage satisfies string;
site.proxmox!.guests[0].description satisfies undefined | string;
site.proxmox!.guests[0].tags[0] satisfies string;
site.proxmox!.guests[0].protect satisfies boolean;
site.proxmox!.guests[0].started satisfies boolean;
site.proxmox!.guests[0].onBoot satisfies boolean;
site.proxmox!.guests[0].startup!;
site.proxmox!.guests[0].dns[0] satisfies string;
site.proxmox!.guests[0].searchDomain satisfies undefined | string;
site.proxmox!.guests[0].sshKeys[0] satisfies string;
site.proxmox!.guests[0].osType satisfies string;
site.proxmox!.guests[0].cores satisfies number;
site.proxmox!.guests[0].memoryMb satisfies number;
site.proxmox!.guests[0].diskGb satisfies undefined | number;
site.proxmox!.guests[0].nics['key'].model satisfies undefined | string;
site.proxmox!.guests[0].nics['key'].queues satisfies undefined | number;
site.proxmox!.guests[0].nics['key'].bridge satisfies string;
site.proxmox!.guests[0].nics['key'].vlan satisfies undefined | number;
site.proxmox!.guests[0].nics['key'].mtu satisfies undefined | number;
site.proxmox!.guests[0].nics['key'].mac satisfies undefined | string;
site.proxmox!.guests[0].nics['key'].ip satisfies undefined | string;
site.proxmox!.guests[0].nics['key'].gateway satisfies undefined | string;
site.proxmox!.guests[0].nics['key'].ipv6 satisfies undefined | string;
site.proxmox!.guests[0].nics['key'].gateway6 satisfies undefined | string;
site.proxmox!.guests[0].nics['key'].firewall satisfies undefined | boolean;
site.proxmox!.guests[0].nics['key'].network satisfies undefined | string;
site.proxmox!.guests[0].pool satisfies undefined | string;
site.proxmox!.guests[0].ha!;
site.proxmox!.guests[0].replication!;
site.proxmox!.guests[0].address satisfies undefined | string;
site.proxmox!.guests[0].ssh;
site.proxmox!.guests[0].takesSshKeys satisfies boolean;
site.proxmox!.guests[0].os!;
site.proxmox!.guests[0].managed satisfies undefined | boolean;
site.proxmox!.guests[0].renamedFrom satisfies undefined | string;
site.proxmox!.guests[0].terraform!['key'] satisfies unknown;
site.proxmox!.guests[0].name satisfies string;
site.proxmox!.guests[0].at;
site.proxmox!.guests[0].kind satisfies string;
someHave(site.proxmox!.guests[0], 'sockets');
someHave(site.proxmox!.guests[0], 'cpuType');
someHave(site.proxmox!.guests[0], 'cpuFlags');
someHave(site.proxmox!.guests[0], 'numa');
someHave(site.proxmox!.guests[0], 'balloonMb');
someHave(site.proxmox!.guests[0], 'bios');
someHave(site.proxmox!.guests[0], 'machine');
someHave(site.proxmox!.guests[0], 'secureBoot');
someHave(site.proxmox!.guests[0], 'tpm');
someHave(site.proxmox!.guests[0], 'vga');
someHave(site.proxmox!.guests[0], 'serial');
someHave(site.proxmox!.guests[0], 'scsiController');
someHave(site.proxmox!.guests[0], 'bootDisk');
someHave(site.proxmox!.guests[0], 'bootOrder');
someHave(site.proxmox!.guests[0], 'modelsDiskGb');
someHave(site.proxmox!.guests[0], 'driverGeneration');
someHave(site.proxmox!.guests[0], 'iso');
someHave(site.proxmox!.guests[0], 'disks');
someHave(site.proxmox!.guests[0], 'pci');
someHave(site.proxmox!.guests[0], 'cloudInit');
someHave(site.proxmox!.guests[0], 'boot');
someHave(site.proxmox!.guests[0], 'agent');
someHave(site.proxmox!.guests[0], 'usb');
someHave(site.proxmox!.guests[0], 'cards');
someHave(site.proxmox!.guests[0], 'snippets');
someHave(site.proxmox!.guests[0], 'template');
someHave(site.proxmox!.guests[0], 'privileged');
someHave(site.proxmox!.guests[0], 'features');
someHave(site.proxmox!.guests[0], 'swapMb');
someHave(site.proxmox!.guests[0], 'devices');
someHave(site.proxmox!.guests[0], 'mounts');
site.proxmox!.pools[0] satisfies string;
site.proxmox!.at;
site.proxmox!.cluster.templates['key'] satisfies string | number;
site.proxmox!.cluster.existingPools[0] satisfies string;
site.proxmox!.cluster.bridge satisfies string;
site.proxmox!.cluster.version satisfies number;
site.proxmox!.cluster.auth satisfies string;
site.proxmox!.cluster.qdevice satisfies boolean;
site.proxmox!.cluster.storageIso satisfies undefined | string;
site.proxmox!.cluster.storageSnippets satisfies undefined | string;
site.proxmox!.cluster.lxcTemplate satisfies undefined | string;
site.proxmox!.cluster.ownerTag satisfies string;
site.proxmox!.cluster.dns![0] satisfies string;
site.proxmox!.cluster.searchDomain satisfies undefined | string;
site.proxmox!.cluster.vlan satisfies undefined | number;
site.proxmox!.cluster.mtu satisfies undefined | number;
site.proxmox!.cluster.gateway satisfies undefined | string;
site.proxmox!.cluster.gateway6 satisfies undefined | string;
site.proxmox!.cluster.endpoint satisfies undefined | string;
site.proxmox!.cluster.insecure satisfies undefined | boolean;
site.proxmox!.cluster.at;
site.proxmox!.nodes.get(given<string>())!.address satisfies undefined | string;
site.proxmox!.nodes.get(given<string>())!.threads satisfies undefined | number;
site.proxmox!.nodes.get(given<string>())!.memoryMb satisfies undefined | number;
site.proxmox!.nodes.get(given<string>())!.bridges![0] satisfies string;
site.proxmox!.nodes.get(given<string>())!.ssh.user satisfies string;
site.proxmox!.nodes.get(given<string>())!.ssh.port satisfies undefined | number;
site.proxmox!.nodes.get(given<string>())!.ssh.jump satisfies undefined | string;
site.proxmox!.nodes.get(given<string>())!.ssh.host satisfies undefined | string;
site.proxmox!.nodes.get(given<string>())!.name satisfies string;
site.proxmox!.nodes.get(given<string>())!.at;
site.proxmox!.storages.get(given<string>())!.type satisfies string;
site.proxmox!.storages.get(given<string>())!.sizeGb satisfies undefined | number;
site.proxmox!.storages.get(given<string>())!.nodes![0] satisfies string;
site.proxmox!.storages.get(given<string>())!.shared satisfies boolean;
site.proxmox!.storages.get(given<string>())!.name satisfies string;
site.proxmox!.storages.get(given<string>())!.at;
site.proxmox!.networks.get(given<string>())!.dns![0] satisfies string;
site.proxmox!.networks.get(given<string>())!.searchDomain satisfies undefined | string;
site.proxmox!.networks.get(given<string>())!.bridge satisfies undefined | string;
site.proxmox!.networks.get(given<string>())!.vlan satisfies undefined | number;
site.proxmox!.networks.get(given<string>())!.mtu satisfies undefined | number;
site.proxmox!.networks.get(given<string>())!.gateway satisfies undefined | string;
site.proxmox!.networks.get(given<string>())!.gateway6 satisfies undefined | string;
site.proxmox!.networks.get(given<string>())!.name satisfies string;
site.proxmox!.networks.get(given<string>())!.at;
site.proxmox!.images.get(given<string>())!.url satisfies string;
site.proxmox!.images.get(given<string>())!.storage satisfies undefined | string;
site.proxmox!.images.get(given<string>())!.fileName satisfies string;
site.proxmox!.images.get(given<string>())!.checksum satisfies undefined | string;
site.proxmox!.images.get(given<string>())!.name satisfies string;
site.proxmox!.images.get(given<string>())!.at;
site.proxmox!.pciMappings.get(given<string>())!;
site.proxmox!.usbMappings.get(given<string>())!.adopt!;
site.proxmox!.usbMappings.get(given<string>())!.description satisfies undefined | string;
site.proxmox!.usbMappings.get(given<string>())!.devices[0].at;
site.proxmox!.usbMappings.get(given<string>())!.devices[0].node satisfies string;
site.proxmox!.usbMappings.get(given<string>())!.devices[0].id satisfies string;
site.proxmox!.usbMappings.get(given<string>())!.devices[0].path satisfies undefined | string;
site.proxmox!.usbMappings.get(given<string>())!.name satisfies string;
site.proxmox!.usbMappings.get(given<string>())!.at;
site.hetzner!.at;
site.hetzner!.prefix satisfies string;
site.hetzner!.labels['key'] satisfies string;
site.hetzner!.existingSshKeys[0] satisfies string;
site.hetzner!.network.at;
site.hetzner!.network.name satisfies string;
site.hetzner!.network.zone satisfies string;
site.hetzner!.network.cidr satisfies undefined | string;
site.hetzner!.network.existingId satisfies undefined | number;
site.hetzner!.firewall.at;
site.hetzner!.firewall.rules[0].protocol satisfies string;
site.hetzner!.firewall.rules[0].port satisfies undefined | string;
site.hetzner!.firewall.rules[0].from![0] satisfies string;
site.hetzner!.firewall.rules[0].to![0] satisfies string;
site.hetzner!.firewall.rules[0].pools![0] satisfies string;
site.hetzner!.firewall.rules[0].name satisfies string;
site.hetzner!.firewall.rules[0].at;
site.hetzner!.firewall.talosApiFrom[0] satisfies string;
site.hetzner!.firewall.kubeApiFrom[0] satisfies string;
site.hetzner!.firewall.sshFrom[0] satisfies string;
site.hetzner!.pools[0].subnet satisfies string;
site.hetzner!.pools[0].renamedFrom satisfies undefined | string;
site.hetzner!.pools[0].name satisfies string;
site.hetzner!.pools[0].at;
site.hetzner!.servers[0].kind satisfies string;
site.hetzner!.servers[0].hostname satisfies string;
site.hetzner!.servers[0].pool satisfies string;
site.hetzner!.servers[0].subnet satisfies string;
site.hetzner!.servers[0].ip satisfies string;
site.hetzner!.servers[0].publicIpv4 satisfies boolean;
site.hetzner!.servers[0].publicIpv6 satisfies boolean;
site.hetzner!.servers[0].serverType satisfies string;
site.hetzner!.servers[0].architecture satisfies string;
site.hetzner!.servers[0].location satisfies string;
site.hetzner!.servers[0].runsTalos satisfies boolean;
site.hetzner!.servers[0].image satisfies undefined | string;
site.hetzner!.servers[0].imageSelector satisfies undefined | string;
site.hetzner!.servers[0].userData satisfies undefined | string;
site.hetzner!.servers[0].placementGroup satisfies undefined | string;
site.hetzner!.servers[0].backups satisfies boolean;
site.hetzner!.servers[0].keepDisk satisfies boolean;
site.hetzner!.servers[0].labels['key'] satisfies string;
site.hetzner!.servers[0].volumes[0].id satisfies string;
site.hetzner!.servers[0].volumes[0].sizeGb satisfies number;
site.hetzner!.servers[0].volumes[0].format satisfies undefined | string;
site.hetzner!.servers[0].volumes[0].protect satisfies boolean;
site.hetzner!.servers[0].volumes[0].name satisfies string;
site.hetzner!.servers[0].volumes[0].at;
site.hetzner!.servers[0].address satisfies undefined | string;
site.hetzner!.servers[0].ssh;
site.hetzner!.servers[0].takesSshKeys satisfies boolean;
site.hetzner!.servers[0].os!;
site.hetzner!.servers[0].managed satisfies undefined | boolean;
site.hetzner!.servers[0].protect satisfies boolean;
site.hetzner!.servers[0].renamedFrom satisfies undefined | string;
site.hetzner!.servers[0].terraform!['key'] satisfies unknown;
site.hetzner!.servers[0].name satisfies string;
site.hetzner!.servers[0].at;
site.hetzner!.loadBalancers[0].pool satisfies undefined | string;
site.hetzner!.loadBalancers[0].labels['key'] satisfies string;
site.hetzner!.loadBalancers[0].targetPatterns[0] satisfies string;
site.hetzner!.loadBalancers[0].targets[0] satisfies string;
site.hetzner!.loadBalancers[0].services[0].destinationPort satisfies number;
site.hetzner!.loadBalancers[0].services[0].name satisfies string;
site.hetzner!.loadBalancers[0].services[0].at;
site.hetzner!.loadBalancers[0].services[0].listenPort satisfies number;
site.hetzner!.loadBalancers[0].services[0].protocol satisfies string;
site.hetzner!.loadBalancers[0].services[0].certificates[0] satisfies number;
site.hetzner!.loadBalancers[0].services[0].proxyprotocol satisfies boolean;
site.hetzner!.loadBalancers[0].services[0].healthCheck.port satisfies undefined | number;
site.hetzner!.loadBalancers[0].services[0].healthCheck.path satisfies undefined | string;
site.hetzner!.loadBalancers[0].name satisfies string;
site.hetzner!.loadBalancers[0].at;
site.hetzner!.loadBalancers[0].type satisfies string;
site.hetzner!.loadBalancers[0].terraform!['key'] satisfies unknown;
site.hetzner!.loadBalancers[0].protect satisfies boolean;
site.hetzner!.loadBalancers[0].ip satisfies string;
site.hetzner!.loadBalancers[0].location satisfies string;
site.hetzner!.loadBalancers[0].subnet satisfies undefined | string;
site.hetzner!.loadBalancers[0].public satisfies boolean;
site.hetzner!.loadBalancers[0].algorithm satisfies string;
site.linstor!.at;
site.linstor!.controller.guest!;
site.linstor!.controller.address satisfies undefined | string;
site.linstor!.controller.name satisfies string;
site.linstor!.controller.at;
site.linstor!.satellites.get(given<string>())!.address satisfies undefined | string;
site.linstor!.satellites.get(given<string>())!.name satisfies string;
site.linstor!.satellites.get(given<string>())!.at;
site.linstor!.diskless[0] satisfies string;
site.linstor!.addresses[0].name satisfies string;
site.linstor!.addresses[0].at;
site.linstor!.addresses[0].address satisfies string;
site.linstor!.pools.get(given<string>())!.driver satisfies string;
site.linstor!.pools.get(given<string>())!.backing satisfies string;
site.linstor!.pools.get(given<string>())!.sizeGb satisfies undefined | number;
site.linstor!.pools.get(given<string>())!.nodes[0] satisfies string;
site.linstor!.pools.get(given<string>())!.name satisfies string;
site.linstor!.pools.get(given<string>())!.at;
site.linstor!.storages.get(given<string>())!.pool satisfies string;
site.linstor!.storages.get(given<string>())!.replicas satisfies number;
site.linstor!.storages.get(given<string>())!.properties['key'] satisfies string;
site.linstor!.storages.get(given<string>())!.nodes[0] satisfies string;
site.linstor!.storages.get(given<string>())!.dataNodes[0] satisfies string;
site.linstor!.storages.get(given<string>())!.name satisfies string;
site.linstor!.storages.get(given<string>())!.at;
site.linstor!.volumes[0].storage satisfies string;
site.linstor!.volumes[0].sizeGb satisfies number;
site.linstor!.volumes[0].node satisfies undefined | string;
site.linstor!.volumes[0].name satisfies string;
site.linstor!.volumes[0].at;
site.linstor!.disks[0].guest;
site.linstor!.disks[0].slot satisfies string;
site.linstor!.disks[0].kind satisfies string;
site.linstor!.disks[0].storage satisfies string;
site.linstor!.disks[0].sizeGb satisfies number;
site.linstor!.disks[0].replicate satisfies boolean;
site.linstor!.disks[0].at;
site.talos!.at;
site.talos!.imageFactoryUrl satisfies string;
site.talos!.clusters[0].talosVersion satisfies string;
site.talos!.clusters[0].configVersion satisfies string;
site.talos!.clusters[0].kubernetesVersion satisfies string;
site.talos!.clusters[0].endpoint.vip satisfies undefined | string;
site.talos!.clusters[0].endpoint.loadBalancer satisfies undefined | string;
site.talos!.clusters[0].endpoint.host satisfies undefined | string;
site.talos!.clusters[0].endpoint.port satisfies number;
site.talos!.clusters[0].connectBy satisfies string;
site.talos!.clusters[0].talosEndpoints![0] satisfies string;
site.talos!.clusters[0].podCidr satisfies string;
site.talos!.clusters[0].serviceCidr satisfies string;
site.talos!.clusters[0].schedulable satisfies boolean;
site.talos!.clusters[0].groups[0].role satisfies string;
site.talos!.clusters[0].groups[0].members[0].machine.protect satisfies boolean;
site.talos!.clusters[0].groups[0].members[0].machine.pool satisfies undefined | string;
site.talos!.clusters[0].groups[0].members[0].machine.address satisfies undefined | string;
site.talos!.clusters[0].groups[0].members[0].machine.ssh;
site.talos!.clusters[0].groups[0].members[0].machine.takesSshKeys satisfies boolean;
site.talos!.clusters[0].groups[0].members[0].machine.os!;
site.talos!.clusters[0].groups[0].members[0].machine.managed satisfies undefined | boolean;
site.talos!.clusters[0].groups[0].members[0].machine.renamedFrom satisfies undefined | string;
site.talos!.clusters[0].groups[0].members[0].machine.terraform!['key'] satisfies unknown;
site.talos!.clusters[0].groups[0].members[0].machine.name satisfies string;
site.talos!.clusters[0].groups[0].members[0].machine.at;
site.talos!.clusters[0].groups[0].members[0].machine.kind satisfies string;
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'node');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'vmid');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'adopt');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'storage');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'description');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'tags');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'started');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'onBoot');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'startup');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'dns');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'searchDomain');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'sshKeys');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'osType');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'cores');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'sockets');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'cpuType');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'cpuFlags');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'numa');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'memoryMb');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'balloonMb');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'bios');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'machine');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'secureBoot');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'tpm');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'vga');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'serial');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'scsiController');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'diskGb');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'bootDisk');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'bootOrder');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'modelsDiskGb');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'nics');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'driverGeneration');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'iso');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'disks');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'pci');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'cloudInit');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'ha');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'replication');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'boot');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'agent');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'usb');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'cards');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'snippets');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'template');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'privileged');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'features');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'swapMb');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'devices');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'mounts');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'hostname');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'subnet');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'ip');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'publicIpv4');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'publicIpv6');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'serverType');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'architecture');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'location');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'runsTalos');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'image');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'imageSelector');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'userData');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'placementGroup');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'backups');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'keepDisk');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'labels');
someHave(site.talos!.clusters[0].groups[0].members[0].machine, 'volumes');
site.talos!.clusters[0].groups[0].members[0].at;
site.talos!.clusters[0].groups[0].isComplete satisfies boolean;
site.talos!.clusters[0].groups[0].extensions![0] satisfies string;
site.talos!.clusters[0].groups[0].schematicId satisfies undefined | string;
site.talos!.clusters[0].groups[0].installDisk satisfies undefined | string;
site.talos!.clusters[0].groups[0].labels['key'] satisfies string;
site.talos!.clusters[0].groups[0].taints[0].key satisfies string;
site.talos!.clusters[0].groups[0].taints[0].value satisfies undefined | string;
site.talos!.clusters[0].groups[0].taints[0].effect satisfies string;
site.talos!.clusters[0].groups[0].patches[0].path satisfies string;
site.talos!.clusters[0].groups[0].patches[0].at;
site.talos!.clusters[0].groups[0].patches[0].found satisfies boolean;
site.talos!.clusters[0].groups[0].patches[0].documents[0];
someHave(site.talos!.clusters[0].groups[0].patches[0].text[0], 'secret');
site.talos!.clusters[0].groups[0].patches[0].secrets[0].name satisfies string;
site.talos!.clusters[0].groups[0].patches[0].secrets[0].at.source;
site.talos!.clusters[0].groups[0].patches[0].secrets[0].at.start satisfies number;
site.talos!.clusters[0].groups[0].patches[0].secrets[0].at.end satisfies number;
site.talos!.clusters[0].groups[0].patches[0].problems[0].rule.name satisfies string;
site.talos!.clusters[0].groups[0].patches[0].problems[0].rule.severity satisfies string;
site.talos!.clusters[0].groups[0].patches[0].problems[0].rule.why satisfies string;
site.talos!.clusters[0].groups[0].patches[0].problems[0].at;
site.talos!.clusters[0].groups[0].patches[0].problems[0].message satisfies string;
site.talos!.clusters[0].groups[0].patches[0].problems[0].help satisfies string;
site.talos!.clusters[0].groups[0].patches[0].problems[0].first!;
site.talos!.clusters[0].groups[0].patches[0].problems[0].missing satisfies undefined | string;
site.talos!.clusters[0].groups[0].patchesAfterBoot[0];
site.talos!.clusters[0].groups[0].name satisfies string;
site.talos!.clusters[0].groups[0].at;
site.talos!.clusters[0].nodes[0].name satisfies string;
site.talos!.clusters[0].nodes[0].role satisfies string;
site.talos!.clusters[0].nodes[0].group;
site.talos!.clusters[0].nodes[0].machine.protect satisfies boolean;
site.talos!.clusters[0].nodes[0].machine.pool satisfies undefined | string;
site.talos!.clusters[0].nodes[0].machine.address satisfies undefined | string;
site.talos!.clusters[0].nodes[0].machine.ssh;
site.talos!.clusters[0].nodes[0].machine.takesSshKeys satisfies boolean;
site.talos!.clusters[0].nodes[0].machine.os!;
site.talos!.clusters[0].nodes[0].machine.managed satisfies undefined | boolean;
site.talos!.clusters[0].nodes[0].machine.renamedFrom satisfies undefined | string;
site.talos!.clusters[0].nodes[0].machine.terraform!['key'] satisfies unknown;
site.talos!.clusters[0].nodes[0].machine.name satisfies string;
site.talos!.clusters[0].nodes[0].machine.at;
site.talos!.clusters[0].nodes[0].machine.kind satisfies string;
someHave(site.talos!.clusters[0].nodes[0].machine, 'node');
someHave(site.talos!.clusters[0].nodes[0].machine, 'vmid');
someHave(site.talos!.clusters[0].nodes[0].machine, 'adopt');
someHave(site.talos!.clusters[0].nodes[0].machine, 'storage');
someHave(site.talos!.clusters[0].nodes[0].machine, 'description');
someHave(site.talos!.clusters[0].nodes[0].machine, 'tags');
someHave(site.talos!.clusters[0].nodes[0].machine, 'started');
someHave(site.talos!.clusters[0].nodes[0].machine, 'onBoot');
someHave(site.talos!.clusters[0].nodes[0].machine, 'startup');
someHave(site.talos!.clusters[0].nodes[0].machine, 'dns');
someHave(site.talos!.clusters[0].nodes[0].machine, 'searchDomain');
someHave(site.talos!.clusters[0].nodes[0].machine, 'sshKeys');
someHave(site.talos!.clusters[0].nodes[0].machine, 'osType');
someHave(site.talos!.clusters[0].nodes[0].machine, 'cores');
someHave(site.talos!.clusters[0].nodes[0].machine, 'sockets');
someHave(site.talos!.clusters[0].nodes[0].machine, 'cpuType');
someHave(site.talos!.clusters[0].nodes[0].machine, 'cpuFlags');
someHave(site.talos!.clusters[0].nodes[0].machine, 'numa');
someHave(site.talos!.clusters[0].nodes[0].machine, 'memoryMb');
someHave(site.talos!.clusters[0].nodes[0].machine, 'balloonMb');
someHave(site.talos!.clusters[0].nodes[0].machine, 'bios');
someHave(site.talos!.clusters[0].nodes[0].machine, 'machine');
someHave(site.talos!.clusters[0].nodes[0].machine, 'secureBoot');
someHave(site.talos!.clusters[0].nodes[0].machine, 'tpm');
someHave(site.talos!.clusters[0].nodes[0].machine, 'vga');
someHave(site.talos!.clusters[0].nodes[0].machine, 'serial');
someHave(site.talos!.clusters[0].nodes[0].machine, 'scsiController');
someHave(site.talos!.clusters[0].nodes[0].machine, 'diskGb');
someHave(site.talos!.clusters[0].nodes[0].machine, 'bootDisk');
someHave(site.talos!.clusters[0].nodes[0].machine, 'bootOrder');
someHave(site.talos!.clusters[0].nodes[0].machine, 'modelsDiskGb');
someHave(site.talos!.clusters[0].nodes[0].machine, 'nics');
someHave(site.talos!.clusters[0].nodes[0].machine, 'driverGeneration');
someHave(site.talos!.clusters[0].nodes[0].machine, 'iso');
someHave(site.talos!.clusters[0].nodes[0].machine, 'disks');
someHave(site.talos!.clusters[0].nodes[0].machine, 'pci');
someHave(site.talos!.clusters[0].nodes[0].machine, 'cloudInit');
someHave(site.talos!.clusters[0].nodes[0].machine, 'ha');
someHave(site.talos!.clusters[0].nodes[0].machine, 'replication');
someHave(site.talos!.clusters[0].nodes[0].machine, 'boot');
someHave(site.talos!.clusters[0].nodes[0].machine, 'agent');
someHave(site.talos!.clusters[0].nodes[0].machine, 'usb');
someHave(site.talos!.clusters[0].nodes[0].machine, 'cards');
someHave(site.talos!.clusters[0].nodes[0].machine, 'snippets');
someHave(site.talos!.clusters[0].nodes[0].machine, 'hostname');
someHave(site.talos!.clusters[0].nodes[0].machine, 'subnet');
someHave(site.talos!.clusters[0].nodes[0].machine, 'ip');
someHave(site.talos!.clusters[0].nodes[0].machine, 'publicIpv4');
someHave(site.talos!.clusters[0].nodes[0].machine, 'publicIpv6');
someHave(site.talos!.clusters[0].nodes[0].machine, 'serverType');
someHave(site.talos!.clusters[0].nodes[0].machine, 'architecture');
someHave(site.talos!.clusters[0].nodes[0].machine, 'location');
someHave(site.talos!.clusters[0].nodes[0].machine, 'runsTalos');
someHave(site.talos!.clusters[0].nodes[0].machine, 'image');
someHave(site.talos!.clusters[0].nodes[0].machine, 'imageSelector');
someHave(site.talos!.clusters[0].nodes[0].machine, 'userData');
someHave(site.talos!.clusters[0].nodes[0].machine, 'placementGroup');
someHave(site.talos!.clusters[0].nodes[0].machine, 'backups');
someHave(site.talos!.clusters[0].nodes[0].machine, 'keepDisk');
someHave(site.talos!.clusters[0].nodes[0].machine, 'labels');
someHave(site.talos!.clusters[0].nodes[0].machine, 'volumes');
site.talos!.clusters[0].nodes[0].hostname satisfies string;
site.talos!.clusters[0].nodes[0].subnet satisfies undefined | string;
site.talos!.clusters[0].nodes[0].image satisfies siteform.TalosImage;
site.talos!.clusters[0].nodes[0].installDisk satisfies string;
site.talos!.clusters[0].nodes[0].agent satisfies boolean;
site.talos!.clusters[0].nodes[0].nvidiaCards[0];
site.talos!.clusters[0].nodes[0].access satisfies string;
site.talos!.clusters[0].nodes[0].bootsConfigured satisfies boolean;
site.talos!.clusters[0].controlPlanes[0];
site.talos!.clusters[0].cilium!.at;
site.talos!.clusters[0].cilium!.loadBalancer!.at;
site.talos!.clusters[0].cilium!.loadBalancer!.blocks[0].at;
site.talos!.clusters[0].cilium!.loadBalancer!.blocks[0].text satisfies string;
site.talos!.clusters[0].cilium!.loadBalancer!.blocks[0].cidr satisfies undefined | string;
site.talos!.clusters[0].cilium!.loadBalancer!.blocks[0].first satisfies string;
site.talos!.clusters[0].cilium!.loadBalancer!.blocks[0].last satisfies string;
site.talos!.clusters[0].cilium!.loadBalancer!.announceFrom satisfies string;
site.talos!.clusters[0].cilium!.loadBalancer!.interfaces![0] satisfies string;
site.talos!.clusters[0].cilium!.bpfMasquerade satisfies boolean;
site.talos!.clusters[0].cilium!.nativeRouting satisfies boolean;
site.talos!.clusters[0].cilium!.values['key'] satisfies unknown;
site.talos!.clusters[0].cilium!.version satisfies string;
site.talos!.clusters[0].cilium!.repository satisfies string;
site.talos!.clusters[0].cilium!.hubble satisfies boolean;
site.talos!.clusters[0].hcloudController!.version satisfies string;
site.talos!.clusters[0].hcloudController!.repository satisfies string;
site.talos!.clusters[0].hcloudController!.values['key'] satisfies unknown;
site.talos!.clusters[0].hcloudController!.token!;
site.talos!.clusters[0].certificateApproverUrl satisfies undefined | string;
site.talos!.clusters[0].flux!.version satisfies string;
site.talos!.clusters[0].flux!.path satisfies string;
site.talos!.clusters[0].flux!.interval satisfies string;
site.talos!.clusters[0].flux!.prune satisfies boolean;
site.talos!.clusters[0].flux!.sopsAgeKey satisfies undefined | string;
site.talos!.clusters[0].flux!.mirror satisfies undefined | string;
site.talos!.clusters[0].flux!.sha256 satisfies undefined | string;
site.talos!.clusters[0].flux!.at;
site.talos!.clusters[0].flux!.url satisfies string;
site.talos!.clusters[0].flux!.branch satisfies string;
site.talos!.clusters[0].flux!.username satisfies string;
site.talos!.clusters[0].flux!.token satisfies undefined | string;
site.talos!.clusters[0].flux!.sshKey satisfies undefined | string;
site.talos!.clusters[0].flux!.knownHosts satisfies undefined | string;
site.talos!.clusters[0].name satisfies string;
site.talos!.clusters[0].at;
site.k3s!.at;
site.k3s!.clusters[0].version satisfies string;
site.k3s!.clusters[0].mirror satisfies undefined | string;
site.k3s!.clusters[0].token satisfies string;
site.k3s!.clusters[0].agentToken satisfies undefined | string;
site.k3s!.clusters[0].members[0].name satisfies string;
site.k3s!.clusters[0].members[0].role satisfies string;
site.k3s!.clusters[0].members[0].group;
site.k3s!.clusters[0].members[0].labels['key'] satisfies string;
site.k3s!.clusters[0].members[0].taints[0] satisfies string;
site.k3s!.clusters[0].members[0].config['key'] satisfies unknown;
site.k3s!.clusters[0].members[0].secretConfig['key'] satisfies string;
site.k3s!.clusters[0].members[0].machine;
site.k3s!.clusters[0].members[0].at;
site.k3s!.clusters[0].voters[0];
site.k3s!.clusters[0].apiServers[0];
site.k3s!.clusters[0].endpoint satisfies undefined | string;
site.k3s!.clusters[0].vipImage satisfies undefined | string;
site.k3s!.clusters[0].tlsSans[0] satisfies string;
site.k3s!.clusters[0].packages[0] satisfies string;
site.k3s!.clusters[0].kernelModules[0] satisfies string;
site.k3s!.clusters[0].scheduledGpus[0].pattern satisfies string;
site.k3s!.clusters[0].scheduledGpus[0].at;
site.k3s!.clusters[0].rebootTimes[0].node;
site.k3s!.clusters[0].rebootTimes[0].time satisfies string;
site.k3s!.clusters[0].rebootTimes[0].at;
site.k3s!.clusters[0].strayRebootTimes[0].name satisfies string;
site.k3s!.clusters[0].strayRebootTimes[0].at;
site.k3s!.clusters[0].ansiblePull!.playbook satisfies string;
site.k3s!.clusters[0].ansiblePull!.everyMinutes satisfies number;
site.k3s!.clusters[0].ansiblePull!.at;
site.k3s!.clusters[0].ansiblePull!.url satisfies string;
site.k3s!.clusters[0].ansiblePull!.branch satisfies string;
site.k3s!.clusters[0].ansiblePull!.username satisfies string;
site.k3s!.clusters[0].ansiblePull!.token satisfies undefined | string;
site.k3s!.clusters[0].ansiblePull!.sshKey satisfies undefined | string;
site.k3s!.clusters[0].ansiblePull!.knownHosts satisfies undefined | string;
site.k3s!.clusters[0].isComplete satisfies boolean;
site.k3s!.clusters[0].kubernetesVersion satisfies string;
site.k3s!.clusters[0].podCidr satisfies string;
site.k3s!.clusters[0].serviceCidr satisfies string;
site.k3s!.clusters[0].vip satisfies undefined | string;
site.k3s!.clusters[0].flux!;
site.k3s!.clusters[0].name satisfies string;
site.k3s!.clusters[0].at;
site.k3s!.machines[0];
site.llamacpp!.at;
site.llamacpp!.timeoutS satisfies number;
site.llamacpp!.servers[0].build satisfies string;
site.llamacpp!.servers[0].machines[0];
site.llamacpp!.servers[0].model.hfRepo satisfies undefined | string;
site.llamacpp!.servers[0].model.file satisfies undefined | string;
site.llamacpp!.servers[0].model.revision satisfies undefined | string;
site.llamacpp!.servers[0].model.url satisfies undefined | string;
site.llamacpp!.servers[0].model.path satisfies undefined | string;
site.llamacpp!.servers[0].model.sha256!;
site.llamacpp!.servers[0].model.token!;
site.llamacpp!.servers[0].model.sizeMb satisfies undefined | number;
site.llamacpp!.servers[0].model.kvKbPerToken satisfies undefined | number;
site.llamacpp!.servers[0].model.files[0].path satisfies string;
site.llamacpp!.servers[0].model.files[0].url satisfies undefined | string;
site.llamacpp!.servers[0].model.files[0].sha256 satisfies undefined | string;
site.llamacpp!.servers[0].name satisfies string;
site.llamacpp!.servers[0].at;
site.llamacpp!.servers[0].port satisfies number;
site.llamacpp!.servers[0].gpus![0] satisfies string;
site.llamacpp!.servers[0].image satisfies undefined | string;
site.llamacpp!.servers[0].mode satisfies string;
site.llamacpp!.servers[0].context satisfies number;
site.llamacpp!.servers[0].parallel satisfies number;
site.llamacpp!.servers[0].args[0] satisfies string;
site.llamacpp!.servers[0].tensorSplit![0] satisfies number;
site.llamacpp!.servers[0].cacheType satisfies string;
site.llamacpp!.servers[0].apiKey!;
site.llamacpp!.instances[0].server;
site.llamacpp!.instances[0].machine;
site.llamacpp!.instances[0].gpus[0].pinnedAt;
site.llamacpp!.instances[0].gpus[0].share satisfies number;
site.llamacpp!.instances[0].gpus[0].slot satisfies string;
site.llamacpp!.instances[0].gpus[0].at;
site.llamacpp!.instances[0].gpus[0].mapping;
site.llamacpp!.instances[0].gpus[0].device;
site.llamacpp!.instances[0].gpus[0].gpu satisfies boolean;
site.llamacpp!.instances[0].gpus[0].name satisfies string;
site.llamacpp!.instances[0].gpus[0].generation satisfies undefined | string;
site.llamacpp!.instances[0].gpus[0].vramMb satisfies undefined | number;
site.llamacpp!.instances[0].image satisfies string;
site.llamacpp!.machines[0];
site.machines.get(given<string>())!;
site.managed[0];
site.selections[0].pattern satisfies string;
site.selections[0].at;
site.selections[0].machines[0];
site.secretUses[0];

new siteform.SiteStack(given<constructs.Construct>(), given<siteform.Site>());
declare const siteStack: siteform.SiteStack;
siteStack.machines.get(given<string>())!.resource satisfies cdktf.TerraformResource;
siteStack.machines.get(given<string>())!.address satisfies undefined | string;
siteStack satisfies cdktf.TerraformStack;

new siteform.HetznerFirewall(given<constructs.Construct>(), given<string>(), given<siteform.HetznerFirewallProps>());
declare const hetznerFirewall: siteform.HetznerFirewall;
hetznerFirewall.resource satisfies cdktf.ITerraformAddressable;
hetznerFirewall satisfies constructs.Construct;

({
  rules: [
    {
      description: given<string>(),
      protocol: given<'tcp' | 'udp' | 'icmp' | 'esp' | 'gre'>(),
      port: given<string>(),
      from: [given<string>()] as const,
      to: [given<string>()] as const,
    },
  ] as const,
  renamedFrom: given<string>(),
  name: given<string>(),
  labels: { key: given<string>() },
}) satisfies siteform.HetznerFirewallProps;
({ rules: [{ description: given<string>() }] as const }) satisfies siteform.HetznerFirewallProps;
({
  rules: [
    {
      description: given<string>(),
      protocol: given<'tcp' | 'udp' | 'icmp' | 'esp' | 'gre'>(),
      port: given<string>(),
      from: [given<string>()] as const,
      to: [given<string>()] as const,
    },
  ] as const,
}) satisfies siteform.HetznerFirewallProps;

new siteform.HetznerLoadBalancer(
  given<constructs.Construct>(),
  given<string>(),
  given<siteform.HetznerLoadBalancerProps>(),
);
declare const hetznerLoadBalancer: siteform.HetznerLoadBalancer;
hetznerLoadBalancer.resource satisfies cdktf.ITerraformAddressable;
hetznerLoadBalancer.publicAddress satisfies undefined | string;
hetznerLoadBalancer.privateAddress satisfies string;
hetznerLoadBalancer.parts[0] satisfies cdktf.TerraformResource;
hetznerLoadBalancer.addService(given<siteform.HetznerService>()) satisfies void;
hetznerLoadBalancer.addTarget(given<siteform.HetznerServer>()) satisfies void;
hetznerLoadBalancer satisfies constructs.Construct;

({
  type: given<string>(),
  location: given<string>(),
  subnet: given<siteform.HetznerSubnet>(),
  ip: given<string>(),
  public: given<boolean>(),
  algorithm: given<'round_robin' | 'least_connections'>(),
  protect: given<boolean>(),
  terraform: { key: given<unknown>() },
  name: given<string>(),
  labels: { key: given<string>() },
}) satisfies siteform.HetznerLoadBalancerProps;
({
  location: given<string>(),
  subnet: given<siteform.HetznerSubnet>(),
  ip: given<string>(),
}) satisfies siteform.HetznerLoadBalancerProps;

({
  listenPort: given<number>(),
  destinationPort: given<number>(),
  protocol: given<'tcp' | 'http' | 'https'>(),
  certificates: [given<number>()] as const,
  proxyprotocol: given<boolean>(),
  healthCheck: { port: given<number>(), path: given<string>() },
}) satisfies siteform.HetznerService;
({ listenPort: given<number>(), healthCheck: {} }) satisfies siteform.HetznerService;
({ listenPort: given<number>() }) satisfies siteform.HetznerService;
declare const hetznerService: siteform.HetznerService;
hetznerService.listenPort satisfies number;
hetznerService.destinationPort satisfies undefined | number;
hetznerService.protocol satisfies undefined | string;
hetznerService.certificates![0] satisfies number;
hetznerService.proxyprotocol satisfies undefined | boolean;
hetznerService.healthCheck!.port satisfies undefined | number;
hetznerService.healthCheck!.path satisfies undefined | string;

new siteform.HetznerNetwork(given<constructs.Construct>(), given<string>(), given<siteform.HetznerNetworkProps>());
declare const hetznerNetwork: siteform.HetznerNetwork;
hetznerNetwork.id satisfies number;
hetznerNetwork.zone satisfies string;
hetznerNetwork.resource! satisfies cdktf.ITerraformAddressable;
hetznerNetwork satisfies constructs.Construct;

({
  zone: given<'eu-central' | 'us-east' | 'us-west' | 'ap-southeast'>(),
  cidr: given<string>(),
  existingId: given<number>(),
  name: given<string>(),
  labels: { key: given<string>() },
}) satisfies siteform.HetznerNetworkProps;
({}) satisfies siteform.HetznerNetworkProps;

new siteform.HetznerSubnet(given<constructs.Construct>(), given<string>(), given<siteform.HetznerSubnetProps>());
declare const hetznerSubnet: siteform.HetznerSubnet;
hetznerSubnet.resource satisfies cdktf.ITerraformAddressable;
hetznerSubnet satisfies constructs.Construct;

({
  network: given<siteform.HetznerNetwork>(),
  cidr: given<string>(),
  renamedFrom: given<string>(),
}) satisfies siteform.HetznerSubnetProps;
({ network: given<siteform.HetznerNetwork>(), cidr: given<string>() }) satisfies siteform.HetznerSubnetProps;

new siteform.HetznerPlacementGroup(given<constructs.Construct>(), given<string>(), {
  name: given<string>(),
  labels: { key: given<string>() },
});
new siteform.HetznerPlacementGroup(given<constructs.Construct>(), given<string>(), {});
new siteform.HetznerPlacementGroup(given<constructs.Construct>(), given<string>());
declare const hetznerPlacementGroup: siteform.HetznerPlacementGroup;
hetznerPlacementGroup.resource satisfies cdktf.ITerraformAddressable;
hetznerPlacementGroup satisfies constructs.Construct;

new siteform.HetznerServer(given<constructs.Construct>(), given<string>(), given<siteform.HetznerServerProps>());
declare const hetznerServer: siteform.HetznerServer;
hetznerServer.resource satisfies cdktf.ITerraformAddressable;
hetznerServer.publicAddress satisfies undefined | string;
hetznerServer.privateAddress satisfies string;
hetznerServer.attachments[0] satisfies cdktf.ITerraformAddressable;
hetznerServer.props satisfies siteform.HetznerServerProps;
hetznerServer.boot({ image: given<string>(), userData: given<string>() }) satisfies void;
hetznerServer.boot({ image: given<string>() });
hetznerServer satisfies constructs.Construct;

({
  serverType: given<string>(),
  location: given<string>(),
  subnet: given<siteform.HetznerSubnet>(),
  ip: given<string>(),
  publicIpv4: given<boolean>(),
  publicIpv6: given<boolean>(),
  firewalls: [given<siteform.HetznerFirewall>()] as const,
  placementGroup: given<siteform.HetznerPlacementGroup>(),
  sshKeys: [given<string>()] as const,
  backups: given<boolean>(),
  keepDisk: given<boolean>(),
  protect: given<boolean>(),
  renamedFrom: given<string>(),
  terraform: { key: given<unknown>() },
  name: given<string>(),
  labels: { key: given<string>() },
  image: given<string>(),
  userData: given<string>(),
}) satisfies siteform.HetznerServerProps;
({
  serverType: given<string>(),
  location: given<string>(),
  subnet: given<siteform.HetznerSubnet>(),
  ip: given<string>(),
}) satisfies siteform.HetznerServerProps;

new siteform.HetznerSnapshot(given<constructs.Construct>(), given<string>(), given<siteform.HetznerSnapshotProps>());
declare const hetznerSnapshot: siteform.HetznerSnapshot;
hetznerSnapshot.resource satisfies cdktf.ITerraformAddressable;
hetznerSnapshot.id satisfies string;
hetznerSnapshot satisfies constructs.Construct;

({
  selector: given<string>(),
  architecture: given<'x86' | 'arm'>(),
  dependsOn: [given<cdktf.ITerraformDependable>()] as const,
}) satisfies siteform.HetznerSnapshotProps;
({ selector: given<string>(), architecture: given<'x86' | 'arm'>() }) satisfies siteform.HetznerSnapshotProps;

new siteform.HetznerVolume(given<constructs.Construct>(), given<string>(), given<siteform.HetznerVolumeProps>());
declare const hetznerVolume: siteform.HetznerVolume;
hetznerVolume.resource satisfies cdktf.ITerraformAddressable;
hetznerVolume.attachment satisfies cdktf.ITerraformAddressable;
hetznerVolume satisfies constructs.Construct;

({
  server: given<siteform.HetznerServer>(),
  sizeGb: given<number>(),
  format: given<'ext4' | 'xfs'>(),
  protect: given<boolean>(),
  renamedFrom: given<string>(),
  name: given<string>(),
  labels: { key: given<string>() },
}) satisfies siteform.HetznerVolumeProps;
({ server: given<siteform.HetznerServer>(), sizeGb: given<number>() }) satisfies siteform.HetznerVolumeProps;

new siteform.HcloudProvider(given<constructs.Construct>(), given<string>(), {
  endpoint: given<string>(),
  endpointHetzner: given<string>(),
  pollFunction: given<string>(),
  pollInterval: given<string>(),
  token: given<string>(),
  alias: given<string>(),
});
new siteform.HcloudProvider(given<constructs.Construct>(), given<string>(), {});
new siteform.HcloudProvider(given<constructs.Construct>(), given<string>());
declare const hcloudProvider: siteform.HcloudProvider;
hcloudProvider.endpoint satisfies undefined | string;
hcloudProvider.resetEndpoint() satisfies void;
hcloudProvider.endpointInput satisfies undefined | string;
hcloudProvider.endpointHetzner satisfies undefined | string;
hcloudProvider.resetEndpointHetzner() satisfies void;
hcloudProvider.endpointHetznerInput satisfies undefined | string;
hcloudProvider.pollFunction satisfies undefined | string;
hcloudProvider.resetPollFunction() satisfies void;
hcloudProvider.pollFunctionInput satisfies undefined | string;
hcloudProvider.pollInterval satisfies undefined | string;
hcloudProvider.resetPollInterval() satisfies void;
hcloudProvider.pollIntervalInput satisfies undefined | string;
hcloudProvider.token satisfies undefined | string;
hcloudProvider.resetToken() satisfies void;
hcloudProvider.tokenInput satisfies undefined | string;
hcloudProvider.alias satisfies undefined | string;
hcloudProvider.resetAlias() satisfies void;
hcloudProvider.aliasInput satisfies undefined | string;
hcloudProvider satisfies cdktf.TerraformProvider;

new siteform.TalosCluster(given<constructs.Construct>(), given<string>(), given<siteform.TalosClusterProps>());
declare const talosCluster: siteform.TalosCluster;
talosCluster.secrets satisfies cdktf.ITerraformAddressable;
talosCluster.bootstrap satisfies cdktf.ITerraformAddressable;
talosCluster.nodes.get(given<string>())! satisfies siteform.TalosNode;
talosCluster.kubeconfig satisfies string;
talosCluster.talosconfig satisfies string;
talosCluster satisfies constructs.Construct;

new siteform.TalosNode(given<constructs.Construct>(), given<siteform.TalosNodeProps>(), given<never>());
declare const talosNode: siteform.TalosNode;
talosNode.configuration satisfies cdktf.ITerraformAddressable;
talosNode.apply satisfies cdktf.ITerraformAddressable;
talosNode.address satisfies string;
talosNode.endpoint satisfies string;
talosNode.props satisfies siteform.TalosNodeProps;
talosNode.userData satisfies string;
talosNode satisfies constructs.Construct;

({
  configVersion: given<string>(),
  kubernetesVersion: given<string>(),
  url: given<string>(),
  nodes: [given<siteform.TalosNodeProps>()] as const,
  clientUrl: given<string>(),
  talosEndpoints: [given<string>()] as const,
  kubernetesNames: [given<string>()] as const,
  talosNames: [given<string>()] as const,
  vip: given<string>(),
  hosts: { key: given<string>() },
  podCidr: given<string>(),
  serviceCidr: given<string>(),
  schedulableControlPlanes: given<boolean>(),
  ownCni: given<boolean>(),
  forwardKubeDnsToHost: given<boolean>(),
  externalCloudProvider: given<boolean>(),
  certificateApproverUrl: given<string>(),
}) satisfies siteform.TalosClusterProps;
({
  configVersion: given<string>(),
  kubernetesVersion: given<string>(),
  url: given<string>(),
  nodes: [given<siteform.TalosNodeProps>()] as const,
}) satisfies siteform.TalosClusterProps;

({
  name: given<string>(),
  role: given<'controlplane' | 'worker'>(),
  hostname: given<string>(),
  image: given<siteform.TalosImage>(),
  address: given<string>(),
  endpoint: given<string>(),
  machineId: given<string>(),
  subnet: given<string>(),
  dhcp: given<boolean>(),
  installDisk: given<string>(),
  nvidia: given<boolean>(),
  labels: { key: given<string>() },
  taints: [{ key: given<string>(), value: given<string>(), effect: given<string>() }] as const,
  patches: [given<string>()] as const,
  patchesAfterBoot: [given<string>()] as const,
  dependsOn: [given<cdktf.TerraformResource>()] as const,
}) satisfies siteform.TalosNodeProps;
({
  name: given<string>(),
  role: given<'controlplane' | 'worker'>(),
  hostname: given<string>(),
  image: given<siteform.TalosImage>(),
  address: given<string>(),
  taints: [{ key: given<string>(), effect: given<string>() }] as const,
}) satisfies siteform.TalosNodeProps;
({
  name: given<string>(),
  role: given<'controlplane' | 'worker'>(),
  hostname: given<string>(),
  image: given<siteform.TalosImage>(),
  address: given<string>(),
}) satisfies siteform.TalosNodeProps;

new siteform.TalosSchematic(given<constructs.Construct>(), given<string>(), given<siteform.TalosSchematicProps>());
declare const talosSchematic: siteform.TalosSchematic;
talosSchematic.resource satisfies cdktf.ITerraformAddressable;
talosSchematic satisfies constructs.Construct;

({ text: given<string>() }) satisfies siteform.TalosSchematicProps;

new siteform.TalosProvider(given<constructs.Construct>(), given<string>(), {
  imageFactoryUrl: given<string>(),
  alias: given<string>(),
});
new siteform.TalosProvider(given<constructs.Construct>(), given<string>(), {});
new siteform.TalosProvider(given<constructs.Construct>(), given<string>());
declare const talosProvider: siteform.TalosProvider;
talosProvider.imageFactoryUrl satisfies undefined | string;
talosProvider.resetImageFactoryUrl() satisfies void;
talosProvider.imageFactoryUrlInput satisfies undefined | string;
talosProvider.alias satisfies undefined | string;
talosProvider.resetAlias() satisfies void;
talosProvider.aliasInput satisfies undefined | string;
talosProvider satisfies cdktf.TerraformProvider;

({
  readOnly: given<boolean>(),
  ignore: [
    given<
      | 'tags'
      | 'dns'
      | 'disks'
      | 'pci'
      | 'machine'
      | 'vga'
      | 'serial'
      | 'nics'
      | 'description'
      | 'startup'
      | 'mounts'
      | 'features'
      | 'devices'
      | 'boot_order'
      | 'os_type'
      | 'scsi_controller'
      | 'agent'
      | 'usb'
      | 'cpu'
      | 'memory'
      | 'addresses'
    >(),
  ] as const,
  name: given<string>(),
}) satisfies siteform.Adoption;
({}) satisfies siteform.Adoption;
declare const adoption: siteform.Adoption;
adoption.readOnly satisfies undefined | boolean;
adoption.ignore![0] satisfies string;
adoption.name satisfies undefined | string;

siteform.diskImageUrl(given<siteform.TalosImage>()) satisfies string;

siteform.IMAGE_FACTORY satisfies string;

siteform.schematicOf([given<string>()] as const).id satisfies string;
siteform.schematicOf([given<string>()] as const).text satisfies undefined | string;

({
  factoryUrl: given<string>(),
  version: given<string>(),
  schematic: { id: given<string>(), text: given<string>() },
  platform: given<'hcloud' | 'nocloud'>(),
  architecture: given<'x86' | 'arm'>(),
}) satisfies siteform.TalosImage;
({
  factoryUrl: given<string>(),
  version: given<string>(),
  schematic: { id: given<string>() },
  platform: given<'hcloud' | 'nocloud'>(),
  architecture: given<'x86' | 'arm'>(),
}) satisfies siteform.TalosImage;
declare const talosImage: siteform.TalosImage;
talosImage.factoryUrl satisfies string;
talosImage.version satisfies string;
talosImage.schematic;
talosImage.platform satisfies string;
talosImage.architecture satisfies string;
