// A site cut down to what one deploy works on, so that `doctor`'s rules ask about nothing else.
import type { Site } from '../../config/model';
import type { Guest, PciMapping, Proxmox, UsbMapping } from '../../config/proxmox/model';

/** `machines` are made or changed, and `made` has the names of the other things that are made. */
export function partOf(site: Site, machines: ReadonlySet<string>, made: ReadonlySet<string>): Site {
  const guests = site.proxmox?.guests.filter(({ name }) => machines.has(name)) ?? [];
  const servers = site.hetzner?.servers.filter(({ name }) => machines.has(name)) ?? [];
  const autoscaled = site.hetzner?.autoscaled.filter(({ name }) => made.has(name)) ?? [];
  // What each standalone host has for itself is named after it.
  const hosts = [...(site.proxmox?.nodes.values() ?? [])].filter(({ endpoint }) => endpoint);
  const names = [...made].flatMap((name) => [
    name,
    ...hosts.map((host) => name.replace(new RegExp(`_${host.name}$`), '')),
  ]);
  const proxmox = site.proxmox && withOnly(site.proxmox, guests, new Set(names), made);
  return {
    ...site,
    proxmox: proxmox && hasWork(proxmox) ? proxmox : undefined,
    hetzner:
      site.hetzner && servers.length + autoscaled.length > 0 ? { ...site.hetzner, servers, autoscaled } : undefined,
  };
}

export function hasWork({ guests, backups, templates }: Proxmox): boolean {
  return guests.length + backups.length > 0 || [...templates.values()].some(({ copies }) => copies.length > 0);
}

function withOnly(
  proxmox: Proxmox,
  chosen: readonly Guest[],
  made: ReadonlySet<string>,
  asNamed: ReadonlySet<string>,
): Proxmox {
  // Where a guest may go later does not hold up its making.
  const guests = chosen.map((guest) => ({ ...guest, ha: undefined, replication: undefined }));
  const vms = guests.filter((guest) => guest.kind === 'vm');
  const used = <T extends PciMapping | UsbMapping>(
    mappings: ReadonlyMap<string, T>,
    kind: 'pci' | 'usb',
  ): Map<string, T> =>
    new Map(
      [...mappings].flatMap(([name, mapping]) => {
        // Proxmox looks for a device only when a VM starts.
        const users = vms.filter((vm) => vm.started && Object.values(vm[kind]).some((each) => each.mapping === name));
        const devices = mapping.devices.filter((device) => users.some(({ node }) => node === device.node));
        const isNew = made.has(name) && !mapping.adopt;
        return isNew || users.length > 0 ? [[name, { ...mapping, devices, adopt: !isNew }]] : [];
      }),
    );
  return {
    ...proxmox,
    guests,
    vms,
    containers: guests.filter((guest) => guest.kind === 'container'),
    pciMappings: used(proxmox.pciMappings, 'pci'),
    usbMappings: used(proxmox.usbMappings, 'usb'),
    firewall: undefined,
    templates: new Map(
      [...proxmox.templates].map(([name, template]) => [
        name,
        { ...template, copies: template.copies.filter((copy) => asNamed.has(`${name}_${copy.name}`)) },
      ]),
    ),
    pools: proxmox.pools.filter((pool) => made.has(pool)),
    backups: proxmox.backups.filter(({ name }) => made.has(name)),
  };
}
