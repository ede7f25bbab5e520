import { isOn, parseProperties, type Properties, splitList } from '../../clients/proxmox/properties';
import { NIC_MODELS } from '../../config/proxmox/spec/vm';
import { type Draft, slotted, toNumber, unlessEmpty } from './draft';
import { nicSettings, readDns, readIdentity, readPower, setNics } from './guest';
import { readDrives } from './vm-drives';

/** `fallbackStorage` is for a VM that has no volume at all. */
export function readVm(draft: Draft, fallbackStorage: string | undefined): void {
  readIdentity(draft);
  readProcessor(draft);
  readMemory(draft);
  readBoard(draft);
  const hasCloudInit = readDrives(draft, fallbackStorage);
  readNics(draft, hasCloudInit);
  if (hasCloudInit) readDns(draft);
  readPassthrough(draft);
  readPower(draft);
}

function readProcessor(draft: Draft): void {
  // This is what the provider reads for a VM that names no type.
  const { cputype = 'qemu64', flags, ...more } = parseProperties(draft.take('cpu'), 'cputype');
  const [cores, sockets] = [Number(draft.take('cores') ?? 1), Number(draft.take('sockets') ?? 1)];
  const numa = isOn(draft.take('numa'));
  draft.set({ cores, sockets, cpu_type: cputype, cpu_flags: unlessEmpty(splitList(flags)), numa });
  draft.ignoreIfAny('cpu', 'cpu', more);

  const extra = ['arch', 'cpulimit', 'cpuunits', 'vcpus', 'affinity'].find((key) => key in draft.config);
  if (cputype === 'qemu64' && cores * sockets === 1 && !flags && (extra ?? numa)) {
    draft.ignore('cpu', `the provider cannot keep ${extra ?? 'numa'} on a single default core`);
  }
}

function readMemory(draft: Draft): void {
  const memory = Number(draft.take('memory'));
  const balloon = Number(draft.take('balloon') ?? 0);
  draft.set({ memory_mb: memory, balloon_mb: balloon });
  const extra = ['hugepages', 'keephugepages', 'ivshmem'].find((key) => key in draft.config);
  if (Number.isNaN(memory)) draft.ignore('memory', 'it has no plain size');
  else if (memory === 512 && balloon === 0 && extra)
    draft.ignore('memory', `the provider cannot keep ${extra} at 512 MB`);
}

function readBoard(draft: Draft): void {
  const [osType, controller] = [draft.take('ostype'), draft.take('scsihw')];
  if (!osType) draft.ignore('os_type', 'it has none, and the provider would set one');
  if (!controller)
    draft.ignore('scsi_controller', 'it names none. Edit it with `siteform up`, as Terraform alone would set one');

  const machine = draft.take('machine');
  if (!machine && Object.keys(draft.config).some((key) => /^(tpmstate|hostpci)\d/.test(key))) {
    draft.ignore('machine', 'it has none, which beside a TPM or a GPU would mean q35');
  }

  const ports = draft.takeSlots(/^serial\d$/, 'device');
  if (ports.some(([slot, { device }]) => slot !== 'serial0' || device !== 'socket')) {
    draft.ignore('serial', 'it has other ports than a socket on serial0');
  }

  const { type: vga, ...display } = parseProperties(draft.take('vga'), 'type');
  draft.keep('vga', display);

  const { enabled, ...agentOptions } = parseProperties(draft.take('agent'), 'enabled');
  const { fstrim_cloned_disks, type } = agentOptions;
  draft.keep('agent', agentOptions);
  if (!isOn(enabled) && (isOn(fstrim_cloned_disks) || type === 'isa'))
    draft.ignore('agent', 'it is off, but has options');

  // Every VM has a `uuid` here.
  const { uuid, ...smbios } = parseProperties(draft.take('smbios1'));
  draft.keep('smbios1', smbios);

  draft.set({
    os_type: osType,
    bios: draft.take('bios') ?? 'seabios',
    machine,
    scsi_controller: controller,
    vga: vga === 'std' ? undefined : vga,
    serial: ports.length > 0,
    agent: isOn(enabled),
  });
}

function readNics(draft: Draft, hasCloudInit: boolean): void {
  const addresses = new Map(hasCloudInit ? draft.takeSlots(/^ipconfig\d+$/) : []);
  const nics = draft.takeSlots(/^net\d+$/).map(([slot, nic]) => {
    const { bridge, tag, mtu, firewall, queues, rate, trunks, link_down, ...card } = nic;
    const model = NIC_MODELS.find((name) => name in card);
    if (!model) draft.ignore('nics', `the provider does not know the model of ${slot}`);
    // The provider reads no range of VLANs.
    const vlans = /^\d+(;\d+)*$/.test(trunks ?? '') ? splitList(trunks).map(Number) : [];
    const isInOrder = vlans.length > 0 && vlans.every((vlan, index) => vlan > (vlans[index - 1] ?? 0));
    draft.keep(slot, { rate, trunks: isInOrder ? undefined : trunks, link_down });

    const key = slot.replace('net', 'ipconfig');
    const settings = nicSettings({ ...nic, ...addresses.get(key) }, model && card[model]);
    addresses.delete(key);
    return [
      slot,
      {
        ...settings,
        model: model === 'virtio' ? undefined : model,
        queues: toNumber(queues),
        trunks: isInOrder ? vlans : undefined,
      },
    ] as const;
  });
  for (const key of addresses.keys()) draft.ignore('addresses', `${key} belongs to no NIC`);
  setNics(draft, nics, hasCloudInit);
}

function readPassthrough(draft: Draft): void {
  const unmapped = (slot: string, { host }: Properties): string => `${slot} is ${host}, which has no mapping`;
  const pci = draft.takeSlots(/^hostpci\d+$/, 'host').map(([slot, device]) => {
    const { mapping, pcie, rombar, mdev, 'x-vga': primary, ...more } = device;
    if (mapping) draft.ignoreIfAny('pci', slot, more);
    else draft.ignore('pci', unmapped(slot, device));
    return [slot, { mapping, primary: isOn(primary), pcie: isOn(pcie), rombar: isOn(rombar, true), mdev }] as const;
  });
  const usb = draft.takeSlots(/^usb\d+$/, 'host').map(([slot, device]) => {
    if (!device.mapping) draft.ignore('usb', unmapped(slot, device));
    return [slot, { mapping: device.mapping, usb3: isOn(device.usb3) || undefined }] as const;
  });
  draft.mindGap(usb, 'usb');
  draft.set({ pci: slotted(pci), usb: slotted(usb) });
}
