import type { Machine } from '../machines/model';
import type { Site } from '../model';
import type { Domain } from './outage';

export function domainOf(machine: Machine): Domain {
  return machine.kind === 'server'
    ? { kind: 'location', name: machine.location }
    : { kind: 'node', name: machine.node };
}

export function isIn(machine: Machine, { kind, name }: Domain): boolean {
  const own = domainOf(machine);
  return own.kind === kind && own.name === name;
}

export function isStarted(machine: Machine): boolean {
  return machine.kind === 'server' || machine.started;
}

/** The declared nodes and those that guests name, then the locations. */
export function domainsOf({ proxmox, hetzner }: Site): Domain[] {
  const guestNodes = proxmox?.guests.flatMap(({ node, ha }) => [node, ...(ha?.nodes.map(({ name }) => name) ?? [])]);
  const nodes = [...(proxmox?.nodes.keys() ?? []), ...(guestNodes ?? [])];
  const locations = [...(hetzner?.servers ?? []), ...(hetzner?.loadBalancers ?? [])].map(({ location }) => location);
  const named = (kind: Domain['kind'], names: string[]): Domain[] =>
    [...new Set(names)].sort().map((name) => ({ kind, name }));
  return [...named('node', nodes), ...named('location', locations)];
}
