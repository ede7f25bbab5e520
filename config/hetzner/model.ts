import { contains } from '../../lib/addresses';
import { byName, camelKeys, type CamelKeys, type Declared, declared, type Parsed } from '../format/file';
import type { MachineBase } from '../machines/model';
import { matches } from '../machines/selection';
import type { PlatformContext } from '../model';
import type { Place } from '../yaml/tree';
import { type Architecture, architectureOf, gatewayOf, type Zone } from './catalog';
import { type CloudSettings, cloudSettings, userDataOf } from './cloud-config';
import { usableAddress } from './count';
import type { FirewallSettings } from './firewall-schema';
import type { LoadBalancerSettings } from './load-balancer-schema';
import { clientSettings, NAT_IMAGE, NAT_POOL, routerSettings } from './nat';
import type { HetznerFile, PoolSettings, ServerSettings } from './schema';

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
  readonly autoscaled: readonly AutoscaledPool[];
  readonly loadBalancers: readonly LoadBalancer[];
  readonly floatingIps: readonly FloatingIp[];
}

export interface Network {
  readonly at: Place;
  /** Its name in Hetzner, unless it is an existing one. */
  readonly name: string;
  readonly zone: Zone;
  readonly cidr?: string;
  readonly existingId?: number;
  /** The server that is the way out. */
  readonly nat?: Server;
}

export interface FirewallAccess extends CamelKeys<Omit<FirewallSettings, 'rules'>> {
  readonly at: Place;
  readonly rules: readonly (FirewallSettings['rules'][string] & Declared)[];
}

export interface Pool extends Declared {
  readonly subnet: string;
  readonly renamedFrom?: string;
}

export interface AutoscaledPool extends Declared {
  readonly min: number;
  readonly max: number;
  /** What each of its servers is like. It is called `<pool>-*`, and has no address. */
  readonly template: Server;
}

export interface FloatingIp extends Declared {
  readonly location: string;
  readonly protect: boolean;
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
  /** What `userData` is written from. */
  readonly cloudSettings?: CloudSettings;
  /** Its router, if its way out is the NAT server. */
  readonly gateway?: string;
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
  const pools = declared(value.pools, at.get('pools'));
  const { nat: natSettings, cidr } = value.network;
  const common = { ...context, prefix, labels, gateway: natSettings && cidr && gatewayOf(cidr) };
  const natPool = natSettings && { ...natSettings, name: NAT_POOL, at: at.get('network', 'nat') };
  const nat = natPool && resolveNat(natPool, cidr, common);
  const declaredServers = pools.flatMap((pool) =>
    declared(pool.servers, pool.at.get('servers')).map((own) => resolveServer(own, camelKeys(pool), common)),
  );
  const servers = [...declaredServers, ...(nat ? [nat] : [])].sort(byName);
  const firewallAt = at.get('firewall');

  return {
    at,
    prefix,
    labels,
    existingSshKeys: value.existing_ssh_keys,
    network: { ...camelKeys(value.network), nat, name: value.name_prefix ?? context.siteName, at: at.get('network') },
    firewall: {
      ...camelKeys(value.firewall),
      at: firewallAt,
      rules: declared(value.firewall.rules, firewallAt.get('rules')),
    },
    pools: [
      ...pools.map(({ name, at, subnet, renamed_from }) => ({ name, at, subnet, renamedFrom: renamed_from })),
      ...(natPool ? [{ name: natPool.name, at: natPool.at, subnet: natPool.subnet }] : []),
    ],
    servers,
    autoscaled: pools.flatMap((pool) => resolveAutoscaled(pool, common) ?? []),
    floatingIps: declared(value.floating_ips, at.get('floating_ips')),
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

interface Common extends PlatformContext, Pick<Hetzner, 'prefix' | 'labels'> {
  /** Present if the network has a NAT server. */
  readonly gateway?: string;
}

function resolveNat(
  pool: NonNullable<HetznerFile['network']['nat']> & Pool,
  cidr: string | undefined,
  common: Common,
): Server {
  const own = { ...pool, name: '1', ip: usableAddress(pool.subnet, cidr, 1), image: NAT_IMAGE };
  return resolveServer(own, pool, { ...common, runsTalos: () => false }, routerSettings(cidr ?? pool.subnet));
}

function resolveAutoscaled(pool: PoolSettings & Declared, common: Common): AutoscaledPool | undefined {
  const { name, at, subnet, autoscale, server_type, location, servers: _, ...shared } = pool;
  if (!autoscale || !server_type || !location) return undefined;
  const own = { ...shared, server_type, location, at, name: '*', ip: '', renamed_from: undefined };
  return {
    name,
    at,
    ...autoscale,
    template: { ...resolveServer(own, { name, at, subnet }, common), address: undefined },
  };
}

function resolveServer(own: ServerSettings & Declared, pool: Pool, common: Common, duties: CloudSettings = {}): Server {
  const { settings, prefix, labels } = common;
  const name = `${pool.name}-${own.name}`;
  const runsTalos = common.runsTalos(name);
  const protect = own.protect ?? false;
  const { cloud_config = {}, ...rest } = own;
  const gateway = own.public_ipv4 === false ? common.gateway : undefined;
  const cloud = runsTalos
    ? undefined
    : cloudSettings(settings, gateway ? clientSettings(gateway) : duties, cloud_config);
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
    gateway,
    cloudSettings: cloud,
    userData: cloud && userDataOf(cloud),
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
export function asLabelValue(text: string): string {
  return text
    .replace(/[^\w.-]+/g, '-')
    .slice(0, 63)
    .replace(/^[_.-]+|[_.-]+$/g, '');
}

/** The site's servers, and one to stand for each autoscaled pool. */
export function serversAndTemplates({ servers, autoscaled }: Hetzner): Server[] {
  return [...servers, ...autoscaled.map(({ template }) => template)];
}
