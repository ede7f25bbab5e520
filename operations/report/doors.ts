// What Proxmox's firewall lets in, and where.
import type { Site } from '../../config/model';
import { type Admission, admissionsOfGuest, admissionsOfNodes, rangesOf } from '../../config/proxmox/admissions';
import { connectionsOf, type Protocol } from '../../config/proxmox/model';
import { groupBy } from '../../lib/records';
import { allOf } from '../../lib/wording';
import type { Statement } from './wording';

export interface Doors {
  /** A guest, a standalone host, or `the nodes`. */
  readonly name: string;
  /** Absent for a guest that is not filtered. */
  readonly admits?: readonly {
    readonly name: string;
    readonly protocol?: Protocol;
    readonly port?: string;
    readonly from: readonly string[];
    readonly ranges: readonly string[];
  }[];
}

/** None in a site without a firewall. */
export function doorsOf(site: Site): Doors[] {
  const { proxmox } = site;
  if (!proxmox?.firewall) return [];
  const doors = (name: string, admissions: readonly Admission[] | undefined): Doors => ({
    name,
    admits: admissions?.map((each) => {
      const from = [...new Set(each.from.map((peer) => peer.name))];
      return { name: each.name, protocol: each.protocol, port: each.port, from, ranges: rangesOf(each) };
    }),
  });
  return [
    ...connectionsOf(proxmox).map((each) => doors(each.cluster.host ?? 'the nodes', admissionsOfNodes(each, site))),
    ...proxmox.guests.map((guest) => doors(guest.name, admissionsOfGuest(guest, site))),
  ];
}

function inWords({ admits }: Doors): string {
  const bySource = groupBy(admits ?? [], ({ from }) => from.join(', '));
  const parts = [...bySource].map(([from, all]) => {
    const ports = all.map(({ protocol = 'all', port }) => (port ? `${port}/${protocol}` : protocol));
    return `${ports.join(', ')} from ${from}`;
  });
  return admits ? parts.join('; ') : 'not filtered';
}

/** Those that admit the same share a line. */
export function statementsOfDoors(doors: readonly Doors[]): Statement[] {
  return [...groupBy(doors, inWords)].map(([text, alike]) => ({
    tone: alike[0]?.admits ? 'good' : 'warn',
    topic: 'Ports',
    text: `${allOf(alike.map(({ name }) => name))}: ${text}`,
  }));
}
