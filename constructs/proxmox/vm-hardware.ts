// A VM's settings in the provider's words.
import { bySlot } from '../../config/proxmox/spec/guest';
import { cloudInitSlot, type DiskSpec, isoSlot, type VmSpec } from '../../config/proxmox/spec/vm';
import type {
  VirtualEnvironmentVmConfig,
  VirtualEnvironmentVmDisk,
  VirtualEnvironmentVmInitialization,
} from '../../providers/generated/proxmox/virtual-environment-vm';
import { dnsBlock, ipConfigs } from './guest';
import type { DiskImage } from './image';
import type { PciMapping } from './mapping';

export function hardware(vm: VmSpec<PciMapping>, image: DiskImage | undefined): Partial<VirtualEnvironmentVmConfig> {
  const pci = bySlot(vm.pci).map(([device, { mapping, pcie, rombar, primary, mdev }]) => ({
    device,
    mapping: mapping.name,
    pcie,
    rombar,
    xvga: primary,
    mdev,
  }));
  return {
    operatingSystem: { type: vm.osType },
    bios: vm.bios,
    machine: vm.machine,
    cpu: {
      type: vm.cpuType,
      cores: vm.cores,
      sockets: vm.sockets,
      numa: vm.numa,
      flags: vm.cpuFlags && [...vm.cpuFlags],
    },
    memory: { dedicated: vm.memoryMb, floating: vm.balloonMb },
    efiDisk: vm.bios === 'ovmf' ? { datastoreId: vm.storage, type: '4m', preEnrolledKeys: vm.secureBoot } : undefined,
    tpmState: vm.tpm ? { datastoreId: vm.storage, version: 'v2.0' } : undefined,
    scsiHardware: vm.scsiController,
    disk: disksInOrder(vm).map(([slot, spec]) =>
      disk(slot, spec, slot === vm.bootDisk ? image : undefined, Boolean(vm.adopt)),
    ),
    cdrom: vm.iso ? { fileId: vm.iso, interface: isoSlot(vm) } : undefined,
    bootOrder: [...vm.bootOrder],
    networkDevice: bySlot(vm.nics).map(([, nic]) => ({
      bridge: nic.bridge,
      model: nic.model ?? 'virtio',
      vlanId: nic.vlan,
      mtu: nic.mtu,
      macAddress: nic.mac,
      queues: nic.queues,
      firewall: nic.firewall,
      trunks: nic.trunks?.toSorted((a, b) => a - b).join(';'),
    })),
    hostpci: pci.length > 0 ? pci : undefined,
    serialDevice: vm.serial ? [{ device: 'socket' }] : undefined,
    vga: vm.vga && { type: vm.vga },
  };
}

/** The boot disk comes first, but an imported VM's disks are in the order of their slots. */
export function disksInOrder(vm: VmSpec<unknown>): [string, DiskSpec][] {
  const first = vm.adopt ? undefined : vm.bootDisk;
  return bySlot(vm.disks).sort(([a], [b]) => Number(b === first) - Number(a === first));
}

function disk(
  slot: string,
  spec: DiskSpec,
  image: DiskImage | undefined,
  isAdopted: boolean,
): VirtualEnvironmentVmDisk {
  const backing: Partial<VirtualEnvironmentVmDisk> = spec.device
    ? { datastoreId: '', pathInDatastore: spec.device, fileFormat: isAdopted ? undefined : 'raw' }
    : { datastoreId: spec.storage, size: spec.sizeGb, fileFormat: spec.format, importFromAttribute: image?.volumeId };
  const { cache, ssd, iothread, backup, replicate, serial } = spec;
  return {
    interface: slot,
    ...backing,
    cache,
    discard: spec.discard ? 'on' : 'ignore',
    ssd,
    iothread,
    backup,
    replicate,
    serial,
  };
}

export function cloudInit(vm: VmSpec<PciMapping>): VirtualEnvironmentVmInitialization | undefined {
  if (!vm.cloudInit) return undefined;
  const { storage, user, password, vendorData, userData, networkData, metaData } = vm.cloudInit;
  const keys = vm.sshKeys.length > 0 ? [...vm.sshKeys] : undefined;
  return {
    datastoreId: storage,
    interface: cloudInitSlot(vm),
    // The provider refuses a user beside user data, and addresses beside network data.
    userAccount: !userData && (user ?? keys ?? password) ? { username: user, keys, password } : undefined,
    ipConfig: networkData ? undefined : ipConfigs(vm.nics),
    dns: dnsBlock(vm),
    vendorDataFileId: vendorData,
    userDataFileId: userData,
    networkDataFileId: networkData,
    metaDataFileId: metaData,
  };
}

const NIC_KEYS = [
  'bridge',
  'disconnected',
  'enabled',
  'firewall',
  'mac_address',
  'model',
  'mtu',
  'queues',
  'rate_limit',
  'trunks',
  'vlan_id',
];

/** `network_device` is an attribute and not a block, so in JSON each NIC must have every key. That goes for overrides too. */
export function completeNics(block: Record<string, unknown>): Record<string, unknown> {
  if (!Array.isArray(block.network_device)) return block;
  const complete = (nic: Record<string, unknown>): object => ({
    ...nic,
    ...Object.fromEntries(NIC_KEYS.map((key) => [key, nic[key] ?? null])),
  });
  return { ...block, network_device: block.network_device.map(complete) };
}
