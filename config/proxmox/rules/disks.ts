import type { Finding } from '../../diagnostics/rule';
import type { Place } from '../../yaml/tree';
import type { Proxmox, Vm } from '../model';
import { bySlot } from '../spec/guest';
import {
  type DiskSpec,
  DRIVERS_SLOT,
  hasIoThreads,
  IDE_CLOUD_INIT_SLOT,
  isoSlot,
  isQ35,
  MODELS_DISK,
} from '../spec/vm';
import { fileStorageUses } from './references';
import { type ProxmoxRule, storageOf } from './rule';

function* allDisks({ vms }: Proxmox): Iterable<[Vm, string, DiskSpec, Place]> {
  for (const vm of vms) {
    for (const [slot, disk] of bySlot(vm.disks)) {
      yield [vm, slot, disk, vm.at.has('disks', slot) ? vm.at.get('disks', slot) : vm.at.get('boot_disk')];
    }
  }
}

/** A disk or mount is either a volume or something of the node's, and `hostKey` is the key that makes it the latter. */
function* backing(slot: string, hostKey: string, isSized: boolean, at: Place): Iterable<Finding> {
  const volumeKey = ['size_gb', 'storage'].find((key) => at.has(key));
  if (at.has(hostKey) && volumeKey) {
    yield {
      at: at.get(volumeKey),
      message: `${slot} has both \`${hostKey}\` and \`${volumeKey}\``,
      help: 'keep one of them',
    };
  } else if (!at.has(hostKey) && !isSized) {
    yield { at, message: `${slot} has neither \`size_gb\` nor \`${hostKey}\``, help: 'give it one of them' };
  }
}

const diskBacking: ProxmoxRule = {
  name: 'disk-backing',
  severity: 'error',
  why: 'A disk or mount point is either a volume that Proxmox allocates, with a size, or a device or folder of the node.',
  *check(proxmox) {
    for (const [vm, slot, { sizeGb, device }, at] of allDisks(proxmox)) {
      if (vm.at.has('disks', slot)) yield* backing(slot, 'device', sizeGb !== undefined, at);
      if (device && slot === vm.bootDisk && vm.boot.kind !== 'iso') {
        const message = `the boot disk of \`${vm.name}\` is copied from its ${vm.boot.kind}, so it cannot be a \`device\``;
        yield { at: at.get('device'), message, help: 'put the device in another slot' };
      }
    }
    for (const { mounts, at } of proxmox.containers) {
      for (const [slot, { sizeGb }] of bySlot(mounts))
        yield* backing(slot, 'host_path', sizeGb !== undefined, at.get('mounts', slot));
    }
  },
};

export const SLOT_TAKEN = {
  name: 'slot-taken',
  severity: 'error',
  why: 'A slot holds one device. A second one would take the place of the first, and a disk that loses its slot is detached.',
} as const;

function otherUse(vm: Vm, slot: string, at: Place): string | undefined {
  const isSized = at.has('size_gb') || at.has('device');
  if (vm.cloudInit && slot === IDE_CLOUD_INIT_SLOT) return 'the cloud-init drive, or kept free for it';
  if (vm.iso && slot === isoSlot(vm)) return 'the ISO';
  if (slot === DRIVERS_SLOT && vm.discs.some(({ key }) => key === 'drivers_iso')) return 'the drivers';
  if (vm.modelsDiskGb && slot === MODELS_DISK && (isSized || slot === vm.bootDisk)) return '`models_disk_gb`';
  if (slot === vm.bootDisk && at.has('size_gb') && vm.at.hasOwn('disk_gb')) return '`disk_gb`';
  return undefined;
}

const diskSlotTaken: ProxmoxRule = {
  ...SLOT_TAKEN,
  *check(proxmox) {
    for (const [vm, slot, , at] of allDisks(proxmox)) {
      const other = otherUse(vm, slot, at);
      if (other) yield { at, message: `${slot} of \`${vm.name}\` is taken by ${other}`, help: 'choose a free slot' };
    }
  },
};

/** These hold raw volumes, and no files. */
const BLOCK_STORAGES = new Set(['lvm', 'lvmthin', 'zfspool', 'zfs', 'rbd', 'iscsi', 'iscsidirect', 'drbd']);

const unsupportedDiskOption: ProxmoxRule = {
  name: 'unsupported-disk-option',
  severity: 'error',
  why: 'Some options need a certain bus, controller, machine type or storage. Proxmox refuses or ignores them elsewhere.',
  *check(proxmox, site) {
    for (const [vm, slot, disk, at] of allDisks(proxmox)) {
      const storage = storageOf(disk.storage ?? '', site);
      if (disk.iothread && !hasIoThreads(slot, vm.scsiController)) {
        const help = 'remove `iothread`, or use a virtio slot, or a scsi slot with `virtio-scsi-single`';
        yield { at: at.get('iothread'), message: `${slot} of \`${vm.name}\` can have no I/O thread`, help };
      }
      if (disk.ssd && slot.startsWith('virtio')) {
        yield {
          at: at.get('ssd'),
          message: `${slot} cannot be shown as an SSD`,
          help: 'remove `ssd`, or use a scsi slot',
        };
      }
      if (disk.format && disk.format !== 'raw' && storage && BLOCK_STORAGES.has(storage.type)) {
        const message = `\`${storage.name}\` is ${storage.type}, which holds only raw disks`;
        yield { at: at.get('format'), message, help: 'remove `format`' };
      }
      if (isQ35(vm.machine) && /^ide[13]$/.test(slot)) {
        yield { at, message: `\`${vm.name}\` is a q35 machine, which has no ${slot}`, help: 'use a sata or scsi slot' };
      }
    }
  },
};

const filesOnBlockStorage: ProxmoxRule = {
  name: 'files-on-block-storage',
  severity: 'error',
  why: 'LVM, ZFS pools, Ceph RBD and DRBD hold only disks. Images, ISOs, container templates and snippets need a file system.',
  *check(proxmox, site) {
    for (const [name, at] of fileStorageUses(proxmox)) {
      const { type = 'dir' } = storageOf(name, site) ?? {};
      if (!BLOCK_STORAGES.has(type)) continue;
      yield { at, message: `\`${name}\` is ${type}, which holds no files`, help: 'name a storage such as `local`' };
    }
  },
};

export const diskRules = [diskBacking, diskSlotTaken, unsupportedDiskOption, filesOnBlockStorage];
