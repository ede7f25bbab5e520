import { contains } from '../../lib/addresses';
import { byName, camelKeys, type CamelKeys, type Declared, declared, type Parsed } from '../format/file';
import type { MachineBase } from '../machines/model';
import { matches } from '../machines/selection';
import type { PlatformContext } from '../model';
import type { Place } from '../yaml/tree';
import { type Architecture, architectureOf, type Zone } from './catalog';
import { cloudConfig } from './cloud-config';
import type { FirewallSettings } from './firewall-schema';
import type { LoadBalancerSettings } from './load-balancer-schema';
import type { HetznerFile, ServerSettings } from './schema';

export type Labels = Readonly<Record<string, string>>;

/** The content of `hetzner.yaml`. */
export interface Hetzner {
  readonly at: Place;
  /** What goes before each name in Hetzner, with its hyphen. */
  readonly prefix: string;
  /** For everything in the site. */
  readonly labels: Labels;
  readonly existingSshKeys: readonly string[];
  readonly network: Network;
  readonly firewall: FirewallAccess;
  readonly pools: readonly Pool[];
  readonly servers: readonly Server[];
  readonly loadBalancers: readonly LoadBalancer[];
}

export interface Network {
  readonly at: Place;
  /** Its name in Hetzner, unless it is an existing one. */
  readonly name: string;
  readonly zone: Zone;
  readonly cidr?: string;
  readonly existingId?: number;
}

export interface FirewallAccess extends CamelKeys<Omit<FirewallSettings, 'rules'>> {
  readonly at: Place;
  readonly rules: readonly (FirewallSettings['rules'][string] & Declared)[];
}

export interface Pool extends Declared {
  readonly subnet: string;
  readonly renamedFrom?: string;
}

export interface Server extends MachineBase {
  readonly kind: 'server';
  /** Its name in Hetzner, which is also its host name. */
  readonly hostname: string;
  readonly pool: string;
  readonly subnet: string;
  /** Its private address, which `address` repeats. The public ones are known only after the deploy. */
  readonly ip: string;
  readonly publicIpv4: boolean;
  readonly publicIpv6: boolean;
  readonly serverType: string;
  readonly architecture: Architecture;
  readonly location: string;
  readonly runsTalos: boolean;
  readonly image?: string;
  readonly imageSelector?: string;
  /** Absent on a Talos node. */
  readonly userData?: string;
  readonly placementGroup?: string;
  readonly backups: boolean;
  readonly keepDisk: boolean;
  readonly labels: Labels;
  readonly volumes: readonly Volume[];
}

export interface Volume extends Declared {
  /** `<machine>-<volume>`, which is unique in the site. */
  readonly id: string;
  readonly sizeGb: number;
  readonly format?: 'ext4' | 'xfs';
  readonly protect: boolean;
}

export interface LoadBalancer extends Declared, Omit<LoadBalancerSettings, 'services' | 'targets' | 'labels'> {
  /** The pool in whose subnet it lies, if it has no `subnet` of its own. */
  readonly pool?: string;
  readonly labels: Labels;
  /** As written. */
  readonly targetPatterns: readonly string[];
  /** The names of the servers that the patterns select. */
  readonly targets: readonly string[];
  readonly services: readonly Service[];
}

export interface Service extends Declared, CamelKeys<LoadBalancerSettings['services'][string]> {
  readonly destinationPort: number;
}

export function resolveHetzner({ value, at }: Parsed<HetznerFile>, context: PlatformContext): Hetzner {
  const prefix = value.name_prefix ? `${value.name_prefix}-` : '';
  const labels = { site: asLabelValue(context.siteName), ...value.labels };
  const pools = declared(value.pools, at.get('pools')).map(camelKeys);
  const servers = pools
    .flatMap((pool) =>
      declared(pool.servers, pool.at.get('servers')).map((own) =>
        resolveServer(own, pool, { prefix, labels }, context),
      ),
    )
    .sort(byName);
  const firewallAt = at.get('firewall');

  return {
    at,
    prefix,
    labels,
    existingSshKeys: value.existing_ssh_keys,
    network: { ...camelKeys(value.network), name: value.name_prefix ?? context.siteName, at: at.get('network') },
    firewall: {
      ...camelKeys(value.firewall),
      at: firewallAt,
      rules: declared(value.firewall.rules, firewallAt.get('rules')),
    },
    pools: pools.map(({ name, at, subnet, renamedFrom }) => ({ name, at, subnet, renamedFrom })),
    servers,
    loadBalancers: declared(value.load_balancers, at.get('load_balancers')).map(({ targets = [], ...own }) => ({
      ...own,
      pool: own.subnet ? undefined : pools.find(({ subnet }) => contains(subnet, own.ip))?.name,
      labels: { ...labels, ...own.labels },
      targetPatterns: targets,
      targets: servers.map(({ name }) => name).filter((name) => targets.some((pattern) => matches(pattern, name))),
      services: declared(own.services, own.at.get('services')).map((service) => ({
        ...camelKeys(service),
        destinationPort: service.destination_port ?? service.listen_port,
      })),
    })),
  };
}

function resolveServer(
  own: ServerSettings & Declared,
  pool: Pool,
  { prefix, labels }: Pick<Hetzner, 'prefix' | 'labels'>,
  { settings, runsTalos: isTalosNode }: PlatformContext,
): Server {
  const name = `${pool.name}-${own.name}`;
  const runsTalos = isTalosNode(name);
  const protect = own.protect ?? false;
  const { cloud_config, ...rest } = own;
  return {
    ...camelKeys(rest),
    kind: 'server',
    name,
    // Talos takes what follows a dot for the domain, so all its nodes would have one name.
    hostname: (runsTalos ? prefix.replaceAll('.', '-') : prefix) + name,
    renamedFrom: own.renamed_from ?? (pool.renamedFrom && `${pool.renamedFrom}-${own.name}`),
    pool: pool.name,
    subnet: pool.subnet,
    address: own.ip,
    publicIpv4: own.public_ipv4 ?? true,
    publicIpv6: own.public_ipv6 ?? true,
    architecture: architectureOf(own.server_type),
    runsTalos,
    takesSshKeys: !runsTalos,
    ssh: { user: settings.adminUser, ...settings.ssh, ...own.ssh },
    userData: runsTalos ? undefined : cloudConfig(settings, cloud_config),
    backups: own.backups ?? false,
    keepDisk: own.keep_disk ?? true,
    protect,
    labels: { ...labels, pool: pool.name, ...own.labels },
    volumes: declared(own.volumes, own.at.get('volumes')).map((volume) => ({
      ...camelKeys(volume),
      id: `${name}-${volume.name}`,
      protect: volume.protect ?? protect,
    })),
  };
}

/** A site's folder can have any name, and a label cannot. */
function asLabelValue(text: string): string {
  return text
    .replace(/[^\w.-]+/g, '-')
    .slice(0, 63)
    .replace(/^[_.-]+|[_.-]+$/g, '');
}
