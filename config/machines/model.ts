import type { Declared } from '../format/file';
import type { Server } from '../hetzner/model';
import type { Container, Vm } from '../proxmox/model';
import { isStatic } from '../proxmox/spec/guest';
import type { Os, Ssh } from './schema';

/** What VMs, containers and servers have in common. */
export interface MachineBase extends Declared {
  /** Its fixed IPv4 address, without a prefix. Absent where only the deploy will tell. */
  readonly address?: string;
  /** The site's `ssh` with its own laid over it, and the user filled in. */
  readonly ssh: Ssh & { readonly user: string };
  /** Whether it is given the site's keys when it is made. Talos nodes and ISO installs are not. */
  readonly takesSshKeys: boolean;
  readonly os?: Os;
  /** As the site file has it. `Site.managed` has the outcome. */
  readonly managed?: boolean;
  readonly protect: boolean;
  readonly renamedFrom?: string;
  readonly terraform?: Readonly<Record<string, unknown>>;
}

export type Machine = Vm | Container | Server;

/** The IPv6 address of a guest's `net0`, with its prefix. */
export function staticIpv6Of(machine: Machine): string | undefined {
  const ipv6 = machine.kind === 'server' ? undefined : machine.nics.net0?.ipv6;
  return isStatic(ipv6) ? ipv6 : undefined;
}
