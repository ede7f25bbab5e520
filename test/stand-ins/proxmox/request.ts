import { ROOT } from './access';
import type { Cluster, Guest, GuestType } from './cluster';
import { die } from './errors';
import type { Properties } from './properties';
import type { Work } from './tasks';

/** One call, as its handler sees it. */
export class Request {
  constructor(
    readonly cluster: Cluster,
    /** A user, or `user!token`. */
    readonly who: string,
    /** The variables in the path. */
    readonly path: Properties,
    /** The query or the body. */
    readonly params: Properties,
    /** The parameters that are arrays. */
    readonly arrays: Record<string, string[]>,
    /** What the answer has beside `data`. */
    readonly attributes: Record<string, unknown> = {},
  ) {}

  /** Root's own tokens do not count. */
  get isRoot() {
    return this.who === ROOT;
  }

  get node() {
    return this.cluster.node(this.path.node!);
  }

  /** Any one of the privileges will do. */
  need(path: string, ...privileges: string[]) {
    this.cluster.access.require(this.who, path, privileges);
  }

  may(path: string, ...privileges: string[]) {
    return this.cluster.access.hasAny(this.who, path, privileges);
  }

  /** The guest in the path, which must be on the node in the path. */
  guest(type: GuestType, ...privileges: string[]): Guest {
    const { node, vmid } = this.path;
    this.need(`/vms/${vmid}`, ...privileges);
    const guest = this.cluster.guests.get(Number(vmid));
    if (guest && guest.node === node && guest.type === type) return guest;
    die(`Configuration file 'nodes/${node}/${type === 'qemu' ? 'qemu-server' : 'lxc'}/${vmid}.conf' does not exist`);
  }

  task(type: string, vmid: number | undefined, work: Work | (() => void), id = this.path.vmid ?? String(vmid ?? '')) {
    const task = { node: this.node.name, type, id, vmid, user: this.who };
    return this.cluster.tasks.start(task, typeof work === 'function' ? { run: work } : work);
  }
}

export interface Route {
  method: string;
  /** As in Proxmox's API viewer: `/nodes/{node}/qemu`. */
  path: string;
  /** The names that it takes. `name!` is required, `name[]` an array, `name#4` stands for name0 to name3, and `name@9` needs PVE 9. */
  parameters: string;
  handle(request: Request): unknown;
}

export function route(call: string, parameters: string, handle: Route['handle']): Route {
  const [method, path] = call.split(' ') as [string, string];
  return { method, path, parameters, handle };
}
