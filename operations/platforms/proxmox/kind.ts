import type { Values } from '../../../clients/engine/formats';
import type { LiveGuest } from '../../../clients/proxmox/api';
import type { Site } from '../../../config/model';
import { connectionsOf, type Proxmox } from '../../../config/proxmox/model';
import { ownerIn } from '../../../config/proxmox/spec/guest';
import type { Kind, Part } from '../../review/kind';
import type { Sighting } from './identity';

/** What a kind may ask, to find one of its own on the cluster. */
export interface Search {
  readonly ownerTag: string;
  /** The site's guests, by VMID. */
  readonly guests: ReadonlyMap<number, LiveGuest>;
  /** For what bears no mark: whether the user vouches for it, or the site's guests show that its state was lost. */
  isClaimed(name: string): boolean;
  holderOf(vmid: number): Promise<Sighting | undefined>;
  /** A listing of the API. Undefined where Proxmox refuses, as for a storage that a step has yet to prepare. */
  list(path: string): Promise<readonly Readonly<Record<string, string | undefined>>[] | undefined>;
}

/** A kind other than the guests, which `identity.ts` recognizes. */
export interface ProxmoxKind extends Kind {
  /** The id of the one that was planned, with what else the plan could not know, if it exists and is the site's. */
  find(planned: Values, search: Search): Promise<Values | undefined>;
  /** Whether the one in the state is known to be gone. For a kind whose absence the provider takes for an error. */
  isGone?(recorded: Values, search: Search): Promise<boolean>;
}

/** Finds what has a listing of its own, and a comment that carries the site's note. */
export function listedAt(
  path: string,
  names: { readonly attribute: string; readonly id: string; readonly comment: string },
): Pick<ProxmoxKind, 'find' | 'isGone'> {
  return {
    async find(planned, { list, ownerTag }) {
      const live = (await list(path))?.find((each) => each[names.id] === planned[names.attribute]);
      return live && ownerIn(live[names.comment]) === ownerTag ? { id: live[names.id] } : undefined;
    },
    async isGone(recorded, { list }) {
      return (await list(path))?.every((each) => each[names.id] !== recorded[names.attribute]) ?? false;
    },
  };
}

/** For a kind of which each connection may have one by the same name. */
export function onEachConnection(partsOf: (connection: Proxmox) => Iterable<Part>): (site: Site) => Part[] {
  return ({ proxmox }) =>
    connectionsOf(proxmox).flatMap((connection) =>
      [...partsOf(connection)].map((part) => ({ ...part, name: part.name + connection.cluster.suffix })),
    );
}
