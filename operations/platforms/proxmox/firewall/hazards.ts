// What the nodes' firewall would shut out that the site cannot see offline.
import { guestPath, isOn } from '../../../../clients/proxmox/api';
import { LiveCluster } from '../../../../clients/proxmox/cluster';
import { ownAddressTowards, readFirewall } from '../../../../clients/proxmox/firewall';
import { admitsAdmin, type Firewall } from '../../../../config/proxmox/model';
import { allOf } from '../../../../lib/wording';
import type { Objection } from '../../../review/objection';
import { causeAt } from '../../../review/things';
import type { Muster } from '../muster';
import type { Rule } from './rules';

/** The monitors' two, and both ends of the range of the other daemons. */
const CEPH_PORTS = [3300, 6789, 6800, 7300];

export async function objectionsToLockout(firewall: Firewall, { api }: Muster): Promise<Objection[]> {
  const own = await ownAddressTowards(api.endpoint);
  if (own && admitsAdmin(firewall, own)) return [];
  return [
    {
      reason: 'lockout',
      name: 'admin_from',
      message: own
        ? `this computer reaches ${api.endpoint} from ${own}, which is not in \`admin_from\``
        : `this computer has no route of its own to ${api.endpoint}, so siteform cannot tell whether it would be shut out`,
      help: own
        ? 'add it, and behind a NAT or a tunnel also the address that the nodes see'
        : 'deploy this change from an address in `admin_from`',
      cause: causeAt(firewall.at.get('admin_from')),
    },
  ];
}

/** Ceph on the nodes themselves has a network and ports that the site knows nothing of. */
export async function objectionsOfCeph(
  { at }: Firewall,
  rules: readonly Rule[],
  { api }: Muster,
): Promise<Objection[]> {
  const entries = await new LiveCluster(api).storageEntries();
  const ceph = entries.find(({ type, monhost }) => ['rbd', 'cephfs'].includes(type) && !monhost);
  const accepting = rules.filter(({ enable, type, action }) => enable && type === 'in' && action === 'ACCEPT');
  const isOpen = (port: number): boolean =>
    accepting.some(({ macro, proto, dport = '' }) => {
      const ranges = proto === 'tcp' ? dport.split(',').map((range) => range.split(':').map(Number)) : [];
      return macro === 'Ceph' || ranges.some(([low = 0, high = low]) => low <= port && port <= high);
    });
  if (!ceph || CEPH_PORTS.every(isOpen)) return [];
  return [
    {
      reason: 'lockout',
      name: ceph.storage,
      message: `the nodes run Ceph for \`${ceph.storage}\`, and the firewall would cut them off from each other`,
      help: "add a rule such as `{ port: 3300-7568, from: [CEPH'S NETWORKS], nodes: true }`",
      cause: causeAt(at),
    },
  ];
}

/** A guest's own rules have done nothing while the cluster's switch was off. */
export async function dormantFirewalls({ api, members, offline }: Muster): Promise<string[]> {
  const own = members.filter(({ declared }) => declared).map(({ live }) => live?.vmid);
  const others = (await api.guests()).filter(
    ({ vmid, node, template }) => !own.includes(vmid) && !template && !offline.has(node),
  );
  const found = await Promise.all(
    others.map(async (guest) =>
      (await readFirewall(api, `${guestPath(guest)}/firewall`)).isOn ? (guest.name ?? `${guest.vmid}`) : [],
    ),
  );
  const names = found.flat();
  return names.length > 0
    ? [`With the cluster's firewall on, the rules that others have given ${allOf(names)} take effect too.`]
    : [];
}

/** The nftables firewall takes a trial's mark for an error, and filters nothing until the trial is over. */
export async function untriedNodes({ api }: Muster): Promise<string[]> {
  const live = new LiveCluster(api);
  const untried: string[] = [];
  for (const node of await live.onlineNodes()) {
    const options = await live.getIfAllowed<{ nftables?: number }>(`/nodes/${node}/firewall/options`);
    if (!options || isOn(options.nftables)) untried.push(node);
  }
  const warning = `${allOf(untried)} may use nftables, where the firewall cannot be tried first. Keep a connection open while it is turned on.`;
  return untried.length > 0 ? [warning] : [];
}
