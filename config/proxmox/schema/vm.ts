import * as z from 'zod';
import { absolutePath, secretRef, tag } from '../../format/values';
import { DISK_CACHES, DISK_FORMATS, NIC_MODELS, OS_TYPES, SCSI_CONTROLLERS, VGA_TYPES } from '../spec/vm';
import { guestKeys, nicKeys } from './guest';
import { diskSlot, iso, sizeGb, slot, storageId, vlan, vmTemplate } from './values';

const disk = z.strictObject({
  size_gb: sizeGb.optional().describe('Its size. A disk can grow, and cannot shrink.'),
  storage: storageId.optional().describe("Default: the VM's `storage`."),
  device: absolutePath.optional().describe('A disk of the node to pass through, in place of a size and a storage.'),
  format: z.enum(DISK_FORMATS).optional().describe("Default: the storage's own."),
  cache: z.enum(DISK_CACHES).optional().describe('Default: `none`.'),
  discard: z.boolean().optional().describe('Pass TRIM on to the storage. Default: true.'),
  ssd: z.boolean().optional().describe('Show it to the guest as an SSD. Default: true, except on `virtio`.'),
  iothread: z.boolean().optional().describe('Give it an I/O thread. Default: true where the controller has them.'),
  backup: z.boolean().optional().describe('Include it in backups. Default: true.'),
  replicate: z.boolean().optional().describe('Include it in replication. Default: true, except for a `device`.'),
  serial: z
    .string()
    .regex(/^[\w.-]{1,20}$/, 'up to 20 letters, digits and `_.-`')
    .optional()
    .describe('The serial number that the guest sees.'),
});

const nic = z.strictObject({
  ...nicKeys,
  model: z.enum(NIC_MODELS).optional().describe('Default: `virtio`.'),
  queues: z.int().min(1).max(64).optional().describe('The number of packet queues.'),
  trunks: z.array(vlan).optional().describe('The tagged VLANs that pass. Write `[]` to lift a limit that it has.'),
});

const pci = z.strictObject({
  mapping: z.string().describe('One of `pci_mappings`.'),
  primary: z.boolean().optional().describe("Make it the VM's primary display. Default: false."),
  pcie: z.boolean().optional().describe('Attach it as PCI Express. Default: true on `q35`.'),
  rombar: z.boolean().optional().describe("Show the card's ROM to the guest. Default: true."),
  mdev: z
    .string()
    .regex(/^[\w.:-]+$/, 'the name of a mediated type')
    .optional()
    .describe('The type of mediated device to create.'),
});

const usb = z.strictObject({
  mapping: z.string().describe('One of `usb_mappings`.'),
  usb3: z.boolean().optional().describe('Attach it to a USB 3 port. Default: false.'),
});

const snippet = z.string().min(1).optional();

const cloudInit = z.strictObject({
  storage: storageId.optional().describe("The storage for the cloud-init drive. Default: the VM's `storage`."),
  password: secretRef.optional().describe("The admin user's password, for the console. It is given once."),
  vendor_data: snippet.describe("A file of the site, or `storage:snippets/name`. It adds to siteform's settings."),
  user_data: snippet.describe('The same, but it replaces the host name, user and keys that siteform would set.'),
  network_data: snippet.describe('The same, in place of the addresses.'),
  meta_data: snippet.describe('The same, in place of the instance id.'),
});

export const vmSchema = z.strictObject({
  ...guestKeys,
  template: vmTemplate
    .optional()
    .describe(
      "Clone one of `templates`, or a template that exists, by VMID or name. Default: its node's in `cluster.templates`.",
    ),
  full_clone: z.boolean().optional().describe('`false` makes a linked clone. Default: true.'),
  image: z.string().optional().describe('Boot one of `images`.'),
  iso: iso
    .optional()
    .describe('Boot an installer, with an empty disk: a file on Proxmox or one of `images`. `none` ejects it.'),
  drivers_iso: iso.optional().describe("A second disc, on `sata5`, such as Windows' VirtIO drivers."),
  cloud_init: z.union([z.boolean(), cloudInit]).optional().describe('Default: on, except with `iso`.'),
  agent: z
    .boolean()
    .optional()
    .describe('Whether the QEMU guest agent runs in it. Default: for a template, and where siteform installs it.'),
  os_type: z.enum(OS_TYPES).optional().describe('Default: `l26`, for Linux.'),
  cores: z.int().min(1).optional().describe('Cores for each socket. Default: 2.'),
  sockets: z.int().min(1).optional().describe('Default: 1.'),
  cpu_type: z
    .string()
    .regex(/^[\w.-]+$/, 'a CPU type such as `host`')
    .optional()
    .describe('Default: `host`.'),
  cpu_flags: z
    .array(z.string().regex(/^[+-][\w.-]+$/, 'a flag with its sign, such as `+aes`'))
    .optional()
    .describe('CPU flags to turn on or off.'),
  numa: z.boolean().optional().describe('Show NUMA nodes to the guest. Default: false.'),
  memory_mb: z.int().min(16).optional().describe('Default: 2048.'),
  balloon_mb: z.int().min(0).optional().describe('The least memory that ballooning leaves it. Default: no ballooning.'),
  bios: z
    .enum(['seabios', 'ovmf'])
    .optional()
    .describe('Default: `ovmf` with a GPU, a TPM or Talos, and otherwise `seabios`.'),
  machine: z
    .string()
    .regex(
      /^(pc|q35|pc-(i440fx|q35)-\d+(\.\d+)+(\+pve\d+)?)(,viommu=(intel|virtio))?$/,
      '`pc`, `q35`, or a version such as `pc-q35-9.0`',
    )
    .optional()
    .describe('Default: `q35` with a GPU, a TPM or Talos, and otherwise `pc`.'),
  secure_boot: z.boolean().optional().describe("Enrol Microsoft's keys in the EFI disk. Default: false."),
  tpm: z.boolean().optional().describe('Give it a TPM 2.0. Default: false.'),
  vga: z.enum(VGA_TYPES).optional().describe('The emulated display.'),
  serial: z.boolean().optional().describe('Give it a serial port. Default: true.'),
  scsi_controller: z
    .enum(SCSI_CONTROLLERS)
    .optional()
    .describe('Default: `virtio-scsi-single`, or `virtio-scsi-pci` for Talos.'),
  disk_gb: sizeGb.optional().describe('The size of its boot disk. Default: 32.'),
  boot_disk: diskSlot.optional().describe("The boot disk's slot, which must be the template's too. Default: `scsi0`."),
  boot_order: z
    .array(z.string())
    .min(1)
    .optional()
    .describe('Slots to boot from. Default: the boot disk, then the ISO.'),
  models_disk_gb: sizeGb.optional().describe('Adds a raw `scsi1` for models, left out of backups and replication.'),
  disks: z.record(diskSlot, disk).optional().describe('More disks, or settings for the boot disk, by slot.'),
  nics: z
    .record(slot({ net: 31 }), nic)
    .optional()
    .describe('More NICs, or settings for `net0`, by slot.'),
  gpus: z
    .array(z.string())
    .max(16)
    .optional()
    .describe('PCI mappings to pass through as `hostpci0`, `hostpci1` and so on.'),
  driver_generation: tag.optional().describe('The generation of its GPUs, added as a tag.'),
  pci: z
    .record(slot({ hostpci: 15 }), pci)
    .optional()
    .describe('PCI devices, by slot.'),
  usb: z
    .record(slot({ usb: 3 }), usb)
    .optional()
    .describe('USB devices, by slot.'),
});

export type VmSettings = z.output<typeof vmSchema>;
