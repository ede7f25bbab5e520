// One connection's share of a command. A site with standalone hosts has several.
import { CONTAINER, VM } from '../../../clients/engine/formats';
import { addressOf, type State, type StateResource } from '../../../clients/engine/state';
import { ProxmoxApi } from '../../../clients/proxmox/api';
import { connectionsOf, hostOf, type Proxmox } from '../../../config/proxmox/model';
import { SiteformError } from '../../../lib/errors';
import { addressName } from '../../../lib/terraform-name';
import { isNamed } from '../../review/objection';
import type { Scene } from '../platform';
import { type Page, pageName, type Pages } from './page';

export interface Link {
  readonly api: ProxmoxApi;
  /** What this API holds of the site. */
  readonly proxmox: Proxmox;
  /** Its state has this connection's resources alone. */
  readonly scene: Scene;
  readonly page?: Page;
  /** Whether a resource of the stack or the state is this connection's. */
  has(address: string): boolean;
}

export function isOfProxmox({ mode, type }: StateResource): boolean {
  return mode === 'managed' && type.startsWith('proxmox_');
}

export function aliasIn({ provider }: StateResource): string | undefined {
  return /\]\.(.+)$/.exec(provider)?.[1];
}

export function aliasOf({ cluster }: Proxmox): string | undefined {
  return cluster.host && addressName(cluster.host);
}

/** A guest goes by its node, which may since have been given an endpoint, or lost it. The rest go with the guests. */
export function ownersIn({ resources }: State, whole: Proxmox): Map<StateResource, Proxmox | undefined> {
  const connections = connectionsOf(whole);
  const byNode = (resource: StateResource): Proxmox | undefined => {
    const node = String(resource.instances[0]?.attributes.node_name);
    return whole.nodes.has(node) ? connections.find(({ cluster }) => cluster.host === hostOf(node, whole)) : undefined;
  };
  const own = resources.filter(isOfProxmox);
  const isGuest = ({ type }: StateResource): boolean => type === VM || type === CONTAINER;
  const guests = own.filter(isGuest);
  const byAlias = (alias: string | undefined): Proxmox | undefined =>
    guests
      .filter((guest) => aliasIn(guest) === alias)
      .map(byNode)
      .find(Boolean) ?? connections.find((connection) => aliasOf(connection) === alias);
  const owners = new Map([...new Set(own.map(aliasIn))].map((alias) => [alias, byAlias(alias)]));
  return new Map(own.map((each) => [each, (isGuest(each) && byNode(each)) || owners.get(aliasIn(each))]));
}

/** It throws if the state has something that no connection can reach any more. */
export function linksOf(scene: Scene, whole: Proxmox): Link[] {
  const { stack, state, things, site } = scene;
  const owners = ownersIn(state, whole);
  const isAt = (address: string, connection: Proxmox): boolean =>
    address.startsWith('proxmox_') &&
    stack.block(address) !== undefined &&
    String(stack.block(address)?.provider ?? '').split('.')[1] === aliasOf(connection);

  for (const [resource, owner] of owners) {
    const address = addressOf(resource);
    const [{ name, kind }, host] = [
      things.at(address),
      resource.instances[0]?.attributes.node_name ?? aliasIn(resource),
    ];
    if (!owner) {
      const alias = aliasIn(resource) ?? 'cluster';
      if (isNamed(alias, scene.allowDestroy)) continue;
      throw new SiteformError(
        `the state of \`${site.name}\` has the ${kind.label} \`${name}\` on \`${host ?? 'the cluster'}\`, whose API the site no longer names.\n` +
          `Declare that node again, run \`siteform up ${site.name}\` with nothing on it, and then take it out. If it is gone for good, pass --allow-destroy ${alias}.`,
      );
    }
    const now = stack.addressNow(address);
    if (kind.role === 'machine' && stack.block(now) && !isAt(now, owner)) {
      throw new SiteformError(
        `\`${name}\` is on \`${host}\`, and cannot move to a node that has another API.\n` +
          `Give it that node again. To move it, take it out of the site, run \`siteform up ${site.name}\`, declare it on the other, and restore a backup.`,
      );
    }
  }

  return connectionsOf(whole).map((proxmox) => {
    const resources = [...owners.keys()].filter((resource) => owners.get(resource) === proxmox);
    const recorded = new Set(resources.map(addressOf));
    const [pages, [first]] = [scene.page as Pages | undefined, resources];
    const former = first && aliasIn(first) !== aliasOf(proxmox) ? pages?.[pageName(aliasIn(first))] : undefined;
    return {
      api: new ProxmoxApi(proxmox.cluster),
      proxmox,
      scene: { ...scene, state: { ...state, resources } },
      page: pages?.[pageName(aliasOf(proxmox))] ?? former,
      has: (address) => recorded.has(address) || isAt(address, proxmox),
    };
  });
}

/** What a survey of this connection keeps in the ledger. */
export function pageAt({ proxmox }: Pick<Link, 'proxmox'>, page: Partial<Page> | undefined): unknown {
  return { [pageName(aliasOf(proxmox))]: page };
}
