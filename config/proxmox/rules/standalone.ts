// Hosts that have an API of their own.
import { groupBy } from '../../../lib/records';
import { duplicates } from '../../diagnostics/rule';
import { kubernetesClusters } from '../../kubernetes/clusters';
import type { Place } from '../../yaml/tree';
import { type Guest, hostOf, jobsOf, type Proxmox, volumesOf } from '../model';
import type { ProxmoxRule } from './rule';

const badConnection: ProxmoxRule = {
  name: 'bad-connection',
  severity: 'error',
  why: "A node with an `endpoint` stands alone, and has an API and a token of its own. A cluster's nodes share `cluster.endpoint`.",
  *check({ nodes, cluster }) {
    const all = [...nodes.values()];
    for (const { name, at } of all.filter(({ token, endpoint }) => token && !endpoint)) {
      const help = 'give it an `endpoint` if it stands alone, or remove `token`';
      yield {
        at: at.get('token'),
        message: `\`${name}\` has a token, but no API of its own`,
        help,
        missing: 'endpoint',
      };
    }
    const apis = [...(all.some(({ endpoint }) => !endpoint) ? [cluster] : []), ...all];
    for (const [{ at }, first] of duplicates(apis, ({ endpoint }) => endpoint?.replace(/(\/api2\/json)?\/*$/, ''))) {
      const help = 'give only a node that stands alone an `endpoint`';
      yield { at: at.get('endpoint'), first: first.at.get('endpoint'), message: 'this API is named twice', help };
    }
  },
};

const needsCluster: ProxmoxRule = {
  name: 'needs-cluster',
  severity: 'error',
  why: "HA, replication, LINSTOR's storages and the CSI driver work within one Proxmox cluster. A standalone host is in none.",
  *check(proxmox, site) {
    const uses: (readonly [what: string, nodes: readonly string[], at: Place])[] = [
      ...proxmox.guests.flatMap(({ node, ha, replication, at }) => [
        ['`ha`', ha ? [node, ...ha.nodes.map(({ name }) => name)] : [], at.get('ha')] as const,
        ['`replication`', replication ? [node, ...replication.to] : [], at.get('replication')] as const,
      ]),
      ...[...(site.linstor?.satellites.values() ?? [])].map(({ name, at }) => ['LINSTOR', [name], at] as const),
      ...kubernetesClusters(site).map(({ proxmoxCsi, members, at }) => {
        const nodes = members.flatMap(({ machine }) => (proxmoxCsi && machine.kind !== 'server' ? machine.node : []));
        return ['`proxmox_csi`', nodes, at.get('proxmox_csi')] as const;
      }),
    ];
    for (const [what, nodes, at] of uses) {
      const host = nodes.find((node) => hostOf(node, proxmox));
      if (!host) continue;
      yield {
        at,
        first: proxmox.nodes.get(host)?.at.get('endpoint'),
        message: `${what} needs a Proxmox cluster, and \`${host}\` stands alone`,
        help: 'remove it, or join the hosts into a cluster and remove their `endpoint`',
      };
    }
  },
};

/** Destroying a VM deletes the volumes of its VMID on every storage that its node has, and a job prunes by VMID. */
function storageInCommon(guest: Guest, other: Guest, { storages, backups, cluster }: Proxmox): string | undefined {
  const backedUpTo = (each: Guest): string[] => jobsOf(each, backups).map(({ storage }) => storage);
  const used = [
    ...[guest, other].flatMap(volumesOf).map(({ storage }) => storage),
    ...backedUpTo(guest).filter((storage) => backedUpTo(other).includes(storage)),
    ...([guest, other].every((each) => each.kind === 'vm' && each.snippets.length > 0)
      ? [cluster.storageSnippets ?? '']
      : []),
  ];
  return used.find((name) => {
    const { shared, nodes } = storages.get(name) ?? {};
    return shared && [guest, other].every(({ node }) => nodes?.includes(node) ?? true);
  });
}

const vmidOnSharedStorage: ProxmoxRule = {
  name: 'vmid-on-shared-storage',
  severity: 'error',
  why: "A storage files disks, snippets and backups by VMID alone. Two hosts that share one would delete and prune each other's.",
  *check(proxmox) {
    const byVmid = groupBy(proxmox.guests, ({ vmid }) => String(vmid));
    for (const guest of proxmox.guests) {
      for (const other of byVmid.get(String(guest.vmid)) ?? []) {
        if (other === guest) break;
        if (hostOf(other.node, proxmox) === hostOf(guest.node, proxmox)) continue;
        const storage = storageInCommon(guest, other, proxmox);
        if (!storage) continue;
        yield {
          at: guest.at.get('vmid'),
          first: other.at.get('vmid'),
          message: `\`${other.name}\` and \`${guest.name}\` both have VMID ${guest.vmid}, and their hosts share \`${storage}\``,
          help: `give \`${guest.name}\` another VMID`,
        };
      }
    }
  },
};

export const standaloneRules = [badConnection, needsCluster, vmidOnSharedStorage];
