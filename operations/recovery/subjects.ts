// What a name on the command line of `backup` or `restore` stands for.
import type { K3sCluster } from '../../config/k3s/model';
import { matches } from '../../config/machines/selection';
import type { Site } from '../../config/model';
import type { Guest } from '../../config/proxmox/model';
import type { TalosCluster } from '../../config/talos/model';
import { SiteformError } from '../../lib/errors';
import { didYouMean } from '../../lib/wording';

export type Cluster = TalosCluster | K3sCluster;

export interface Subjects {
  readonly guests: readonly Guest[];
  readonly clusters: readonly Cluster[];
}

export function isTalos(cluster: Cluster): cluster is TalosCluster {
  return 'talosVersion' in cluster;
}

export function allSubjects({ proxmox, talos, k3s }: Site): Subjects {
  return { guests: proxmox?.guests ?? [], clusters: [...(talos?.clusters ?? []), ...(k3s?.clusters ?? [])] };
}

/** A pattern selects guests. `cluster:NAME` tells a cluster from a guest of the same name. */
export function subjectsNamed(site: Site, patterns: readonly string[]): Subjects {
  const all = allSubjects(site);
  const found = patterns.map((pattern): Subjects => {
    const guests = all.guests.filter(({ name }) => matches(pattern, name));
    const clusters =
      guests.length > 0 ? [] : all.clusters.filter(({ name }) => pattern.replace(/^cluster:/, '') === name);
    if (guests.length + clusters.length > 0) return { guests, clusters };
    const names = [...all.guests, ...all.clusters].map(({ name }) => name);
    const advice = site.machines.has(pattern)
      ? "a Hetzner server's backups are made and restored by Hetzner"
      : (didYouMean(pattern, names) ?? 'to restore one that has left it, declare it again');
    throw new SiteformError(`\`${site.name}\` has no guest or cluster \`${pattern}\`: ${advice}`, 2);
  });
  return {
    guests: [...new Set(found.flatMap(({ guests }) => guests))],
    clusters: [...new Set(found.flatMap(({ clusters }) => clusters))],
  };
}
