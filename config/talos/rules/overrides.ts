// Patches that undo what siteform sets, or that need a key which the site lacks.
import type { Finding, Rule } from '../../diagnostics/rule';
import { OVERRIDES_OWN } from '../../settings/rules';
import { installerImage } from '../image';
import type { TalosCluster, TalosNode } from '../model';
import { allPatches, isTrue, setsAny, type Setting, settingsAt } from '../settings';

type Test = (setting: Setting) => boolean;

/** A path in the configuration, whether a value there goes against the site, what follows from that, and the remedy. */
type Conflict = readonly [path: string, isWrong: Test, effect: string, help: string];

function isNot(...values: string[]): Test {
  return ({ at }) => ![...values, undefined].includes(at.textAt());
}

const isOff: Test = (setting) => isNot()(setting) && !isTrue(setting);

function nodeConflicts({ installDisk, image, role, hostname, group }: TalosNode): Conflict[] {
  const isOtherName = group.members.length === 1 ? isNot(hostname) : isNot();
  return [
    ['machine.install.disk', isNot(installDisk), `replaces the system disk, ${installDisk}`, 'use `install_disk`'],
    [
      'machine.install.image',
      isNot(installerImage(image)),
      'replaces the installer that upgrades go by',
      'use `talos_version`, and `extensions` or `schematic_id`',
    ],
    ['machine.type', isNot(role), "changes the nodes' role", 'list them under `control_planes` or `workers`'],
    ['HostnameConfig.hostname', isOtherName, 'renames each node that gets it', 'remove it'],
  ];
}

const COMPONENTS = [
  'machine.kubelet',
  'cluster.apiServer',
  'cluster.controllerManager',
  'cluster.scheduler',
  'cluster.proxy',
];

function clusterConflicts({ name, kubernetesVersion, schedulable }: TalosCluster): Conflict[] {
  const isOtherVersion: Test = ({ at }) => at.textAt()?.includes(`:${kubernetesVersion}`) === false;
  return [
    ['cluster.clusterName', isNot(name), 'renames the cluster', 'rename it in talos.yaml'],
    [
      'cluster.allowSchedulingOnControlPlanes',
      (setting) => schedulable && isOff(setting),
      'undoes `schedulable: true`',
      'remove one of the two',
    ],
    ...COMPONENTS.map((path): Conflict => {
      return [`${path}.image`, isOtherVersion, `is not of Kubernetes ${kubernetesVersion}`, 'use `kubernetes_version`'];
    }),
  ];
}

function* addonConflicts({
  cilium,
  hcloudController,
  certificateApproverUrl,
  flux,
  groups,
}: TalosCluster): Iterable<Conflict> {
  if (cilium) {
    yield ['cluster.network.cni.name', isNot('none'), 'installs a second CNI beside Cilium', 'remove it, or `cilium`'];
  }
  if (cilium && !('k8sServiceHost' in cilium.values)) {
    const effect = 'cuts Cilium off from the Kubernetes API';
    const isOtherPort = isNot(String(cilium.values.k8sServicePort ?? 7445));
    yield ['machine.features.kubePrism.enabled', isOff, effect, 'remove it'];
    yield [
      'machine.features.kubePrism.port',
      isOtherPort,
      effect,
      "set it as `k8sServicePort` in Cilium's `values` too",
    ];
  }

  // A manifest of the operator's own may bring what these need.
  const manifests = ['cluster.inlineManifests', 'cluster.extraManifests', 'cluster.externalCloudProvider.manifests'];
  if (setsAny(groups.flatMap(allPatches), ...manifests)) return;
  if (!cilium) {
    const effect = 'leaves the cluster without a CNI, so no node becomes ready';
    yield ['cluster.network.cni.name', isNot('flannel', 'custom'), effect, 'remove it, or add `cilium` to the cluster'];
  }
  if (!hcloudController) {
    const effect = 'taints each node until a cloud controller has seen it, and the site has none';
    yield ['cluster.externalCloudProvider.enabled', isTrue, effect, 'remove it, or on Hetzner add `hcloud_controller`'];
  }
  if (!certificateApproverUrl && !flux) {
    const effect = 'has kubelets wait for certificates that nothing approves';
    const help = 'use `kubelet_certificate_rotation: true`';
    yield ['machine.kubelet.extraArgs.rotate-server-certificates', isTrue, effect, help];
  }
}

function report({ at, patch, path }: Setting, effect: string, help: string): Finding {
  return { at: at.key, first: patch.at, message: `\`${path.slice(1).join('.')}\` ${effect}`, help };
}

const patchOverrides: Rule<TalosCluster> = {
  ...OVERRIDES_OWN,
  *check(cluster) {
    const shared = [...clusterConflicts(cluster), ...addonConflicts(cluster)];
    for (const group of cluster.groups) {
      const node =
        cluster.nodes.find((each) => each.group === group) ??
        cluster.pools.find((pool) => pool.node.group.at === group.at)?.node;
      const patches = allPatches(group);
      for (const [path, isWrong, effect, help] of node ? [...nodeConflicts(node), ...shared] : []) {
        const last = settingsAt(patches, path).at(-1);
        if (last && isWrong(last)) yield report(last, effect, help);
      }
      // A second range, for IPv6, may stand beside the site's.
      for (const [key, cidr] of Object.entries({ pod: cluster.podCidr, service: cluster.serviceCidr })) {
        const ranges = settingsAt(patches, `cluster.network.${key}Subnets`);
        const other = ranges.find(({ at }) => at.textAt()?.includes('.') && at.textAt() !== cidr);
        if (other) yield report(other, `replaces the range ${cidr}`, `use \`${key}_cidr\``);
      }
    }
  },
};

export const overrideRules = [patchOverrides];
