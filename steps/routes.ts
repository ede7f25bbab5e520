import type { Site } from '../config/model';
import { lateAddress } from './runner/late';
import type { Route } from './runner/manifest';

/** How SSH reaches a node or machine. Undefined for a node that has no address, and for any other name. */
export function routeTo(site: Site, name: string, passed: readonly string[] = []): Route | undefined {
  const machine = site.machines.get(name);
  const target = machine ?? site.proxmox?.nodes.get(name);
  if (!target) return undefined;

  const { host, user, port, jump } = target.ssh;
  // A jump host for the whole site is also its own.
  const path = [...passed, name];
  const via = jump === undefined || path.includes(jump) ? undefined : (routeTo(site, jump, path) ?? outsideHost(jump));
  // A Hetzner server's fixed address is its private one.
  const fixed = machine?.kind === 'server' && !via ? undefined : target.address;
  const address = host ?? fixed ?? (machine && lateAddress(name));
  return address === undefined ? undefined : { name, host: address, user, port, via };
}

/** The nodes and machines on a route, its end included. */
export function namesOn(route: Route | undefined): string[] {
  return route ? [...(route.name ? [route.name] : []), ...namesOn(route.via)] : [];
}

function outsideHost(jump: string): Route {
  const [, user, rest = jump] = /^(.+)@(.+)$/.exec(jump) ?? [];
  const [, host = rest, port] = /^\[(.+)\](?::(\d+))?$/.exec(rest) ?? /^([^:]+):(\d+)$/.exec(rest) ?? [];
  return { host, user, port: port ? Number(port) : undefined };
}
