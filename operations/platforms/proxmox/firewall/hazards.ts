// What the nodes' firewall would shut out that the site cannot see offline.
import { guestPath } from '../../../../clients/proxmox/api';
import { LiveCluster } from '../../../../clients/proxmox/cluster';
import { ownAddressTowards, readFirewall } from '../../../../clients/proxmox/firewall';
import { admitsAdmin, type Firewall } from '../../../../config/proxmox/model';
import { allOf } from '../../../../lib/wording';
import type { Objection } from '../../../review/objection';
import { causeAt } from '../../../review/things';
import type { Muster } from '../muster';
import type { Rule } from './rules';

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
        ? 'add it, and behind a NAT also the address that the nodes see'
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
  const opens = ({ enable, action, macro, proto, dport }: Rule): boolean =>
    Boolean(enable) &&
    action === 'ACCEPT' &&
    (macro ? macro === 'Ceph' : !proto || /\b(3300|6800|1):/.test(dport ?? ''));
  if (!ceph || rules.some(opens)) return [];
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
