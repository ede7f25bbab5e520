/** The parts of an adopted guest that a site can leave alone, each with the keys that describe it. */
export const PARTS = {
  description: ['description'],
  tags: ['tags', 'driver_generation'],
  startup: ['startup'],
  cpu: ['cores', 'sockets', 'cpu_type', 'cpu_flags', 'numa'],
  memory: ['memory_mb', 'balloon_mb', 'swap_mb'],
  disks: ['disk_gb', 'boot_disk', 'models_disk_gb', 'disks'],
  nics: ['bridge', 'vlan', 'mtu', 'mac', 'firewall', 'nics', 'ip', 'gateway', 'ipv6', 'gateway6'],
  addresses: ['ip', 'gateway', 'ipv6', 'gateway6'],
  dns: ['dns', 'search_domain'],
  boot_order: ['boot_order'],
  machine: ['machine'],
  os_type: ['os_type'],
  scsi_controller: ['scsi_controller'],
  serial: ['serial'],
  vga: ['vga'],
  agent: ['agent'],
  pci: ['pci', 'gpus'],
  usb: ['usb'],
  features: ['features'],
  mounts: ['mounts'],
  devices: ['devices'],
} as const;

export type Part = keyof typeof PARTS;

/** Takes over a guest that exists, in place of making one. Nothing is written to it for that, not even the owner's tag. */
export interface Adoption {
  /** Never change or destroy it. @default false */
  readonly readOnly?: boolean;
  /** What stays as it is on the guest, whatever is said here. @default - nothing */
  readonly ignore?: readonly Part[];
  /** Its name in Proxmox, which may be empty. @default - the name that it has here */
  readonly name?: string;
}

/** Whether a deploy leaves this part of a guest alone. */
export function isLeftAlone({ adopt }: { readonly adopt?: Adoption }, part: Part): boolean {
  return Boolean(adopt?.readOnly || adopt?.ignore?.includes(part));
}

/** The names by which the cluster may list an adopted guest. With no tag on it, this is how siteform knows it. */
export function adoptedNames(guest: {
  readonly name: string;
  readonly vmid: number;
  readonly renamedFrom?: string;
  readonly adopt?: Adoption;
}): string[] {
  const name = guest.adopt?.name ?? guest.name;
  const names = name === '' ? ['', `VM ${guest.vmid}`, `CT${guest.vmid}`] : [name];
  return guest.renamedFrom === undefined ? names : [...names, guest.renamedFrom];
}
