import { loadBalancerTypes, locations, serverTypes, SYSTEM_IMAGES } from './catalog';
import { Refusal, refuseIf } from './route';

/** A resource, in the shape in which the API returns it. */
export type Thing = { id: number } & Record<string, any>;

export const MADE_BY_USERS = [
  'servers',
  'networks',
  'firewalls',
  'placementGroups',
  'volumes',
  'loadBalancers',
  'floatingIps',
  'sshKeys',
] as const;

/** Everything in one Hetzner project. Tests read and change it directly. */
export class Project {
  servers: Thing[] = [];
  networks: Thing[] = [];
  firewalls: Thing[] = [];
  placementGroups: Thing[] = [];
  volumes: Thing[] = [];
  loadBalancers: Thing[] = [];
  floatingIps: Thing[] = [];
  sshKeys: Thing[] = [];
  images: Thing[] = [];
  actions: Thing[] = [];
  serverTypes: Thing[] = serverTypes();
  loadBalancerTypes: Thing[] = loadBalancerTypes;
  locations: Thing[] = locations;

  private lastId = 1000;
  private lastHost = 9;

  constructor() {
    for (const name of SYSTEM_IMAGES) {
      const [os_flavor, os_version] = name.split('-');
      for (const architecture of ['x86', 'arm']) {
        this.addImage({ type: 'system', name, description: name, os_flavor, os_version, architecture });
      }
    }
  }

  /** Adds a resource. Each is created a second after the one before, so that "most recent" has one answer. */
  add(things: Thing[], fields: Record<string, any>): Thing {
    const id = ++this.lastId;
    const thing = { id, created: this.now(), ...fields, labels: fields.labels ?? {} };
    things.push(thing);
    return thing;
  }

  addImage(fields: Record<string, any>): Thing {
    return this.add(this.images, {
      type: 'snapshot',
      status: 'available',
      name: null,
      description: '',
      architecture: 'x86',
      os_flavor: 'unknown',
      os_version: null,
      disk_size: 5,
      image_size: null,
      bound_to: null,
      created_from: null,
      deleted: null,
      deprecated: null,
      protection: { delete: false },
      ...fields,
    });
  }

  publicAddresses(): { ipv4: string; ipv6Prefix: string } {
    const host = ++this.lastHost;
    return { ipv4: `198.51.100.${host}`, ipv6Prefix: `2001:db8:${host}::` };
  }

  /** Actions finish at once. */
  action(command: string): Thing {
    const action = {
      id: ++this.lastId,
      command,
      status: 'success',
      progress: 100,
      started: this.now(),
      finished: this.now(),
      resources: [],
      error: null,
    };
    this.actions.push(action);
    return action;
  }

  private now(): string {
    return new Date(Date.UTC(2026, 0, 1, 0, 0, this.lastId)).toISOString();
  }
}

export function find(things: Thing[], idOrName: number | string): Thing {
  const thing = things.find(({ id, name }) => String(id) === String(idOrName) || name === idOrName);
  if (!thing) throw new Refusal('not_found', `${idOrName} was not found`, 404);
  return thing;
}

export function requireFreeName(things: Thing[], name: string): void {
  const taken = things.some((thing) => thing.name === name);
  refuseIf(taken, 'uniqueness_error', `name ${name} is already used`, 409);
}

export function remove(things: Thing[], thing: Thing): undefined {
  refuseIf(thing.protection?.delete, 'protected', `${thing.name} is protected from deletion`, 423);
  things.splice(things.indexOf(thing), 1);
}
