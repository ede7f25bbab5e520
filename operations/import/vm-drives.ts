import { isOn, parseProperties, parseSizeGb, type Properties, splitList } from '../../clients/proxmox/properties';
import { type Draft, type Settings, slotted } from './draft';
import { storageIn } from './guest';

/** The options that the provider reads, and so writes back with a disk that it changes. */
const KEPT = /^(aio|queues|(iops|mbps)_(rd|wr)(_max)?)$/;

/** Reads disks, firmware volumes and the boot order, and says whether the VM has a cloud-init drive. */
export function readDrives(draft: Draft, fallbackStorage: string | undefined): boolean {
  const drives = draft.takeSlots(/^(scsi|virtio|sata|ide)\d+$/, 'file');
  const [, cloudInit] = drives.find(([, { file = '' }]) => /vm-\d+-cloudinit/.test(file)) ?? [];
  const isClaimed = ({ file = '' }: Properties): boolean => /\bvm-\d+-pvc-/.test(file);
  const disks = drives.filter(
    ([, drive]) => drive !== cloudInit && drive.media !== 'cdrom' && drive.file !== 'none' && !isClaimed(drive),
  );
  for (const [slot, drive] of drives) {
    if (drive === cloudInit || disks.some(([, disk]) => disk === drive)) continue;
    if (isClaimed(drive)) draft.notes.push(`${slot} is a pod's volume, and is left to the CSI driver`);
    else
      draft.notes.push(`the CD drive ${slot} is left as it is${drive.file === 'none' ? '' : `, with ${drive.file}`}`);
  }

  const order = splitList(parseProperties(draft.take('boot')).order);
  const slots = disks.map(([slot]) => slot);
  const bootDisk = order.find((slot) => slots.includes(slot)) ?? slots[0];
  if (!bootDisk) draft.ignore('disks', 'it has none');
  if (order.length === 0) draft.ignore('boot_order', 'it has no list of boot devices');

  const [efi, tpm] = ['efidisk0', 'tpmstate0'].map((slot) => parseProperties(draft.take(slot), 'file'));
  const volumes = [new Map(disks).get(bootDisk ?? ''), ...disks.map(([, disk]) => disk), efi, tpm, cloudInit];
  const storage = volumes.map((volume) => storageIn(volume?.file)).find(Boolean) ?? fallbackStorage;

  const settings = new Map(disks.map(([slot, disk]) => [slot, diskSettings(draft, slot, disk)]));
  const { size_gb: size, ...bootSettings } = settings.get(bootDisk ?? '') ?? {};
  if (bootDisk) settings.set(bootDisk, bootSettings);
  draft.set({
    secure_boot: isOn(efi?.['pre-enrolled-keys']),
    tpm: tpm?.file !== undefined,
    storage,
    disk_gb: size,
    boot_disk: bootDisk,
    boot_order: order,
    disks: slotted([...settings]),
    cloud_init: cloudInit ? { storage: storageIn(cloudInit.file) } : false,
  });
  return cloudInit !== undefined;
}

function diskSettings(draft: Draft, slot: string, disk: Properties): Settings {
  const {
    file,
    size,
    format,
    media,
    cache = 'none',
    discard,
    ssd,
    iothread,
    backup,
    replicate,
    serial,
    ...more
  } = disk;
  const those = (isKept: boolean): Properties =>
    Object.fromEntries(Object.entries(more).filter(([name]) => KEPT.test(name) === isKept));
  draft.keep(slot, those(true));
  draft.ignoreIfAny('disks', slot, those(false));

  const storage = storageIn(file);
  // The provider rounds down too, and so finds no difference.
  const sizeGb = Math.floor(parseSizeGb(size) ?? 0);
  if (storage && sizeGb === 0) draft.ignore('disks', `${slot} is smaller than 1 GB`);
  return {
    ...(storage ? { size_gb: sizeGb, storage } : { device: file }),
    cache,
    discard: discard === 'on',
    ssd: isOn(ssd),
    iothread: isOn(iothread),
    backup: isOn(backup, true),
    replicate: isOn(replicate, true),
    serial,
  };
}
