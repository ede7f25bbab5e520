// What the step `talos-upgrade-<cluster>` is going to find outdated.
import type { Image } from '../../../clients/talos';
import type { TalosCluster } from '../../../config/talos/model';
import { KUBERNETES_BY_TALOS } from '../../../config/talos/versions';
import { minorOf } from '../../../lib/versions';
import { allOf } from '../../../lib/wording';
import type { Change } from '../../review/changes';
import type { Objection } from '../../review/objection';
import type { Detail } from '../../review/settings';
import { causeAt } from '../../review/things';
import { upgradeAt } from './addresses';
import { parseConfiguration } from './configuration';
import type { Verdict } from './judge';
import type { Sighting } from './sightings';

/** What a node runs. */
export interface Versions extends Pick<Sighting, 'node' | 'answer'> {
  readonly image: Image;
  readonly kubernetes?: string;
}

/** Without the node's own word on its `image`, that is taken to be the one in its configuration. */
export function versionsOf({ node, answer, running }: Sighting, image: Image | undefined): Versions[] {
  const configuration = parseConfiguration(running ?? '');
  const [installer, kubelet] = ['install', 'kubelet'].map((key) => configuration.get(`machine.${key}.image`)?.value);
  const [, schematic, version] = /installer\/(\w{64}):(v[^@]+)/.exec(`${installer}`) ?? [];
  const known = image ?? (version && { version, schematic });
  return known ? [{ node, answer, image: known, kubernetes: /:(v\d+\.\d+\.\d+)/.exec(`${kubelet}`)?.[1] }] : [];
}

/** A change for each node that the step reboots, and one for Kubernetes. They have the step's address. */
export function judgeUpgrades(cluster: TalosCluster, found: readonly Versions[]): Verdict {
  const change = (kind: string, name: string, details: readonly Detail[]): Change[] =>
    details.length > 0
      ? [
          {
            address: upgradeAt(cluster.name),
            action: 'change',
            kind,
            name,
            details,
            losses: [],
            cause: details[0]?.cause,
          },
        ]
      : [];
  const ofTalos = found.flatMap((versions) => change('Talos on', versions.node.name, imageDetails(versions, cluster)));
  const behind = found.find(
    ({ kubernetes }) => kubernetes && kubernetes !== cluster.kubernetesVersion.replace(/-.*/, ''),
  );
  const ofKubernetes = behind
    ? [detail(cluster, 'kubernetes_version', behind.kubernetes, cluster.kubernetesVersion)]
    : [];

  const changes = [
    ...ofTalos.map((each): Change => ({ ...each, interruption: 'restart' })),
    ...change('Kubernetes of', cluster.name, ofKubernetes),
  ];
  const refusals = [
    ...leapsIn(found, cluster),
    ...stragglersIn(found, cluster),
    ...(changes.length > 0 ? absencesIn(found, cluster) : []),
  ];
  return { changes, refusals, warnings: [] };
}

function detail({ at }: Pick<TalosCluster, 'at'>, setting: string, before: string | undefined, after: string): Detail {
  return { setting, before, after, cause: causeAt(at.get(setting)) };
}

function imageDetails({ node, image }: Versions, cluster: TalosCluster): Detail[] {
  const { version, schematic } = node.image;
  const key = node.group.schematicId ? 'schematic_id' : 'extensions';
  return [
    detail(node.group.at.has('talos_version') ? node.group : cluster, 'talos_version', image.version, version),
    { ...detail(node.group, key, image.schematic?.slice(0, 12), schematic.id.slice(0, 12)), setting: 'schematic' },
  ].filter(({ before, after }) => before !== after);
}

function leapsIn(found: readonly Versions[], cluster: TalosCluster): Objection[] {
  const { name, at, kubernetesVersion } = cluster;
  const leap = (key: string, what: string, from: string | undefined, to: string): Objection[] => {
    if (!from) return [];
    const message = `the running cluster \`${name}\` cannot go from ${what} ${from} to ${to}`;
    const isBack = what === 'Kubernetes' && minorOf(to) < minorOf(from);
    const help = isBack ? 'undo the edit: Kubernetes cannot go back' : 'go one minor version at a time';
    return [{ reason: 'live-cluster', name, message, help, cause: causeAt(at.get(key)) }];
  };
  const talos = found.find(({ node, image }) => Math.abs(minorOf(node.image.version) - minorOf(image.version)) > 1);
  const kubernetes = found
    .flatMap(({ kubernetes }) => kubernetes ?? [])
    .find((version) => ![0, 1].includes(minorOf(kubernetesVersion) - minorOf(version)));
  return [
    ...leap('talos_version', 'Talos', talos?.image.version, talos?.node.image.version ?? ''),
    ...leap('kubernetes_version', 'Kubernetes', kubernetes, kubernetesVersion),
  ];
}

/** Autoscaled nodes get their new Talos last, and `upgrade-k8s` stops at any node whose Talos is too old for it. */
function stragglersIn(found: readonly Versions[], { name, at, pools, kubernetesVersion }: TalosCluster): Objection[] {
  const isTooOld = ({ image }: Versions): boolean =>
    minorOf(kubernetesVersion) > (KUBERNETES_BY_TALOS.get(minorOf(image.version))?.[1] ?? Infinity);
  const old = pools.length > 0 ? found.find(isTooOld) : undefined;
  if (!old) return [];
  const message = `the autoscaled nodes of \`${name}\` would still run Talos ${old.image.version}, which cannot run Kubernetes ${kubernetesVersion}`;
  const help = 'upgrade Talos first, and Kubernetes in the next deploy';
  return [{ reason: 'live-cluster', name, message, help, cause: causeAt(at.get('kubernetes_version')) }];
}

function absencesIn(found: readonly Versions[], { name, at }: TalosCluster): Objection[] {
  const silent = found.filter(({ answer }) => answer === 'silent').map(({ node }) => node.name);
  // If none answers, that says more of this computer than of the nodes.
  if (silent.length === 0 || silent.length === found.length) return [];
  const message = `an upgrade of \`${name}\` needs all of its nodes, and there is no answer from ${allOf(silent)}`;
  const help = 'bring that back or take it out of the site, and run `siteform up` again';
  return [{ reason: 'held', name, message, help, cause: causeAt(at) }];
}
