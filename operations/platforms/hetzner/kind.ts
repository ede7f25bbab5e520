import type { Values } from '../../../clients/engine/formats';
import type { Hetzner } from '../../../config/hetzner/model';
import type { Kind } from '../../review/kind';
import type { Prices } from './prices';

/** The fields that are read of any resource in a project. */
export interface Live {
  readonly id: number;
  readonly name: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly status?: string;
  readonly location?: { readonly name: string };
  readonly subnets?: readonly { readonly ip_range: string }[];
  readonly private_net?: readonly { readonly network: number; readonly ip: string }[];
  readonly routes?: readonly { readonly destination: string; readonly gateway: string }[];
  readonly server?: number | null;
  readonly size?: number;
  readonly protection?: { readonly delete: boolean };
  readonly services?: readonly { readonly listen_port: number }[];
  readonly targets?: readonly { readonly server?: { readonly id: number } }[];
}

export type Collection =
  'networks' | 'firewalls' | 'placement_groups' | 'servers' | 'volumes' | 'load_balancers' | 'floating_ips';

/** What of a project is the site's. */
export interface Holdings {
  readonly hetzner: Hetzner;
  /** The site's network, or the existing one that it uses. */
  readonly network?: Live;
  readonly all: readonly Live[];
  find(collection: Collection, name: string): Live | undefined;
}

/** For each that exists: the name in its address, and its id with the references that a plan could not know. */
export type PartFinder = (holdings: Holdings) => Iterable<readonly [name: string, known: Values]>;

export interface HetznerKind extends Kind {
  /** How a live one is recognized: by its name and labels in a collection of the API, or else as part of another. */
  readonly found: Collection | PartFinder;
  /** What one costs in a month. @default - nothing */
  price?(values: Values, prices: Prices): number;
}

export function hasDeleteProtection(values: Values): boolean {
  return values.delete_protection === true;
}
