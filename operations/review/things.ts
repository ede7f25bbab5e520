// What the resources of a stack are called in a site, and where the site declares them.
import { CONTAINER, VM } from '../../clients/engine/formats';
import type { Declared } from '../../config/format/file';
import type { Site } from '../../config/model';
import type { Span } from '../../config/yaml/source';
import { addressName } from '../../lib/terraform-name';

export interface Thing {
  /** `VM`, `container`, `PCI mapping`, ... */
  readonly kind: string;
  readonly name: string;
  /** Absent once the site no longer has it. */
  readonly declared?: Declared;
}

export interface Cause {
  readonly file: string;
  readonly line: number;
}

type Lookup = (site: Site) => Iterable<Declared> | undefined;

const machines: Lookup = (site) => site.machines.values();
const volumes: Lookup = ({ hetzner }) =>
  hetzner?.servers.flatMap((server) => server.volumes.map(({ id, at }) => ({ name: id, at })));
const talosClusters: Lookup = ({ talos }) => talos?.clusters;
/** A download is named after its image, and unless the storage is shared after its node too. */
const images: Lookup = ({ proxmox }) => {
  const suffixes = ['', ...new Set(proxmox?.vms.map(({ node }) => `_${node}`))];
  return [...(proxmox?.images.values() ?? [])].flatMap(({ name, at }) =>
    suffixes.map((suffix) => ({ name: name + suffix, at })),
  );
};

const KINDS: Readonly<Record<string, readonly [kind: string, lookup?: Lookup]>> = {
  [VM]: ['VM', machines],
  [CONTAINER]: ['container', machines],
  proxmox_virtual_environment_pool: ['pool'],
  proxmox_pool_membership: ['pool membership', machines],
  proxmox_hardware_mapping_pci: ['PCI mapping', ({ proxmox }) => proxmox?.pciMappings.values()],
  proxmox_hardware_mapping_usb: ['USB mapping', ({ proxmox }) => proxmox?.usbMappings.values()],
  proxmox_download_file: ['image', images],
  hcloud_server: ['server', machines],
  hcloud_volume: ['volume', volumes],
  hcloud_volume_attachment: ['volume attachment', volumes],
  hcloud_network_subnet: ['subnet', ({ hetzner }) => hetzner?.pools],
  hcloud_load_balancer: ['load balancer', ({ hetzner }) => hetzner?.loadBalancers],
  talos_machine_secrets: ['cluster secrets', talosClusters],
  talos_machine_bootstrap: ['cluster bootstrap', talosClusters],
  talos_cluster_kubeconfig: ['kubeconfig', talosClusters],
  talos_machine_configuration_apply: ['Talos configuration', machines],
  talos_image_factory_schematic: ['Talos schematic'],
};

/** Names the resources of one site's stack. */
export class Things {
  private readonly byType = new Map<string, ReadonlyMap<string, Declared>>();

  constructor(private readonly site: Site) {}

  /** Undefined for what only keeps the order of the others, and would mean nothing to a reader. */
  of(type: string, name: string): Thing | undefined {
    if (type === 'null_resource') return { kind: 'step', name: name.replace(/^step-/, '') };
    if (type === 'terraform_data') return undefined;
    const [kind = type.replace(/^hcloud_/, '').replaceAll('_', ' '), lookup] = KINDS[type] ?? [];
    if (!this.byType.has(type)) {
      this.byType.set(type, new Map([...(lookup?.(this.site) ?? [])].map((thing) => [addressName(thing.name), thing])));
    }
    const declared = this.byType.get(type)?.get(name);
    // A machine's name has no underscore, so one in its address stands for a dot.
    const former = lookup === machines ? name.replace(/^_/, '').replaceAll('_', '.') : name;
    return { kind, name: declared?.name ?? former, declared };
  }
}

export function causeAt({ source, start }: Span): Cause {
  return { file: source.path, line: source.position(start).line };
}
