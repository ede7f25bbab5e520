// A site may span a cluster and standalone hosts. Each has an API of its own, and knows nothing of the others.
import { indexByName } from '../../format/file';
import type { Guest, Proxmox } from '.';
import type { ProxmoxNode } from './cluster';

const parts = new WeakMap<Proxmox, readonly Proxmox[]>();

/** What each API holds of a site, as a site of its own: the cluster first. */
export function connectionsOf(proxmox: Proxmox | undefined): readonly Proxmox[] {
  if (!proxmox) return [];
  const alone = [...proxmox.nodes.values()].filter(({ endpoint }) => endpoint);
  if (alone.length === 0 || proxmox.cluster.host) return [proxmox];
  const hosts = [...(alone.length < proxmox.nodes.size ? [undefined] : []), ...alone];
  const found = parts.get(proxmox) ?? hosts.map((host) => partAt(host, proxmox, hosts.length > 1));
  parts.set(proxmox, found);
  return found;
}

export function connectionOf(node: string, proxmox: Proxmox): Proxmox {
  return connectionsOf(proxmox).find(({ nodes }) => nodes.has(node)) ?? proxmox;
}

/** The standalone host that a node is. Undefined for the cluster's. */
export function hostOf(node: string, { nodes }: Pick<Proxmox, 'nodes'>): string | undefined {
  return nodes.get(node)?.endpoint ? node : undefined;
}

/** A pool's name, and those of the pools that it is in. */
export function withParents(pool: string): string[] {
  return pool.split('/').map((_, index, levels) => levels.slice(0, index + 1).join('/'));
}

function partAt(host: ProxmoxNode | undefined, proxmox: Proxmox, isOneOfSeveral: boolean): Proxmox {
  const isHere = (node: string): boolean => hostOf(node, proxmox) === host?.name;
  const here = <T extends { readonly node: string }>(things: readonly T[]): T[] =>
    things.filter(({ node }) => isHere(node));
  const mapped = <T extends { name: string; devices: readonly { node: string }[] }>(
    mappings: ReadonlyMap<string, T>,
  ): ReadonlyMap<string, T> =>
    indexByName(
      [...mappings.values()]
        .map((each) => ({ ...each, devices: here(each.devices) }))
        .filter(({ devices }) => devices.length > 0),
    );
  const guests = here<Guest>(proxmox.guests);
  const pools = new Set(guests.flatMap(({ pool }) => (pool ? withParents(pool) : [])));
  const { cluster } = proxmox;

  return {
    ...proxmox,
    cluster: {
      ...cluster,
      templates: Object.fromEntries(Object.entries(cluster.templates).filter(([node]) => isHere(node))),
      ...(host && {
        host: host.name,
        suffix: isOneOfSeveral ? `_${host.name}` : '',
        endpoint: host.endpoint,
        token: host.token,
        auth: host.token ? 'token' : cluster.auth,
        qdevice: false,
      }),
    },
    nodes: indexByName([...proxmox.nodes.values()].filter(({ name }) => isHere(name))),
    storages: indexByName(
      [...proxmox.storages.values()]
        .filter(({ nodes }) => nodes?.some(isHere) ?? true)
        .map((storage) => ({ ...storage, nodes: host ? undefined : storage.nodes?.filter(isHere) })),
    ),
    templates: indexByName(
      [...proxmox.templates.values()].map((each) => ({
        ...each,
        copies: each.copies.filter(({ name }) => isHere(name)),
      })),
    ),
    bridges: here(proxmox.bridges),
    pciMappings: mapped(proxmox.pciMappings),
    usbMappings: mapped(proxmox.usbMappings),
    vms: here(proxmox.vms),
    containers: here(proxmox.containers),
    guests,
    disabled: here(proxmox.disabled),
    pools: proxmox.pools.filter((pool) => pools.has(pool)),
    backups: proxmox.backups
      .map((job) => ({ ...job, guests: here<Guest>(job.guests) }))
      .filter((job) => job.guests.length > 0),
  };
}
