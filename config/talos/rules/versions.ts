import { minorOf } from '../../../lib/versions';
import type { Rule } from '../../diagnostics/rule';
import type { Place } from '../../yaml/tree';
import type { TalosCluster } from '../model';
import { CONTRACTS, KUBERNETES_BY_TALOS } from '../versions';

/** Each Talos that the cluster's nodes run, with the place that names it. */
function releasesOf(cluster: TalosCluster): { talosVersion: string; named: Place }[] {
  const owners = [cluster, ...cluster.groups.filter(({ at }) => at.has('talos_version'))];
  return owners.map(({ talosVersion, at }) => ({ talosVersion, named: at.get('talos_version') }));
}

const kubernetesMisfit: Rule<TalosCluster> = {
  name: 'talos-kubernetes-version',
  severity: 'error',
  why: 'Each Talos runs six minor versions of Kubernetes. Only the node checks this, when it is given its configuration.',
  *check(cluster) {
    const { at, kubernetesVersion } = cluster;
    for (const { talosVersion, named } of releasesOf(cluster)) {
      const [oldest = 0, newest = Infinity] = KUBERNETES_BY_TALOS.get(minorOf(talosVersion)) ?? [];
      if (minorOf(kubernetesVersion) >= oldest && minorOf(kubernetesVersion) <= newest) continue;
      yield {
        at: at.get('kubernetes_version'),
        first: named,
        message: `Talos ${talosVersion} does not run Kubernetes ${kubernetesVersion}`,
        help: `choose a Kubernetes from v1.${oldest} to v1.${newest}, or another Talos`,
      };
    }
  },
};

const unknownTalos: Rule<TalosCluster> = {
  name: 'unknown-talos-version',
  severity: 'warning',
  why: 'siteform cannot tell which Kubernetes versions a Talos runs that is newer than its table.',
  *check(cluster) {
    for (const { talosVersion, named } of releasesOf(cluster)) {
      if (minorOf(talosVersion) <= Math.max(...KUBERNETES_BY_TALOS.keys())) continue;
      const help = "look it up in Talos's support matrix, with your `kubernetes_version`";
      yield { at: named, message: `siteform does not know Talos ${talosVersion}`, help };
    }
  },
};

const configAhead: Rule<TalosCluster> = {
  name: 'config-version-ahead',
  severity: 'error',
  why: 'A configuration for a newer Talos has keys that the running one refuses.',
  *check(cluster) {
    const configVersion = cluster.at.textAt('config_version') ?? '';
    for (const { talosVersion, named } of releasesOf(cluster)) {
      if (minorOf(configVersion) <= minorOf(talosVersion)) continue;
      yield {
        at: cluster.at.get('config_version'),
        first: named,
        message: `the configuration is for Talos ${configVersion}, but the nodes run ${talosVersion}`,
        help: `write \`v1.${minorOf(talosVersion)}\` or lower`,
      };
    }
  },
};

const unsupportedConfig: Rule<TalosCluster> = {
  name: 'unsupported-config-version',
  severity: 'error',
  why: `siteform's own settings need the configuration of Talos 1.${CONTRACTS.oldest} or later.`,
  *check({ at, talosVersion, configVersion }) {
    const minor = minorOf(configVersion);
    if (minor > minorOf(talosVersion) || minor >= CONTRACTS.oldest) return;
    yield {
      at: at.get('config_version'),
      message: `siteform cannot write a configuration for Talos ${configVersion}`,
      help: `choose from v1.${CONTRACTS.oldest} to v1.${CONTRACTS.newest}`,
    };
  },
};

const olderConfig: Rule<TalosCluster> = {
  name: 'older-config-written',
  severity: 'warning',
  why: 'Talos 1.14 moves most settings into documents that the pinned provider does not know. Newer nodes still take an older configuration.',
  *check({ at, talosVersion, configVersion }) {
    const asked = minorOf(at.textAt('config_version') ?? '');
    if (asked === minorOf(configVersion) || asked > minorOf(talosVersion)) return;
    yield {
      at: at.get('config_version'),
      message: `siteform writes the configuration of Talos ${configVersion}, the newest that it can`,
      help: `write \`${configVersion}\`, so that it stays the same when siteform learns v1.${asked}`,
    };
  },
};

export const versionRules = [kubernetesMisfit, unknownTalos, configAhead, unsupportedConfig, olderConfig];
