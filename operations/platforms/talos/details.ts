// How the review shows an edit of a node's configuration, and which line it comes from.
import type { TalosCluster, TalosNode } from '../../../config/talos/model';
import { allPatches, kindOf, settingsAtPath } from '../../../config/talos/settings';
import type { Place } from '../../../config/yaml/tree';
import { UNKNOWN } from '../../review/differences';
import type { Detail } from '../../review/settings';
import { causeAt } from '../../review/things';
import { type Edit, isAt } from './configuration';
import { UNKNOWN_HOST } from './preview';

/** The key of a group or a cluster that is behind each of siteform's own settings. */
const ORIGINS: Readonly<Record<string, readonly string[]>> = {
  renamed_from: ['cluster.clusterName'],
  talos_version: ['machine.install.image'],
  kubernetes_version: ['machine.kubelet', 'cluster.apiServer', 'cluster.controllerManager', 'cluster.scheduler']
    .concat('cluster.proxy')
    .map((part) => `${part}.image`),
  endpoint: [
    'cluster.controlPlane.endpoint',
    'cluster.apiServer.certSANs',
    'machine.network.interfaces',
    'machine.network.extraHostEntries',
  ],
  talos_endpoints: ['machine.certSANs'],
  pod_cidr: ['cluster.network.podSubnets'],
  service_cidr: ['cluster.network.serviceSubnets'],
  cilium: ['cluster.network.cni', 'cluster.proxy.disabled', 'machine.features.hostDNS'],
  hcloud_controller: ['cluster.externalCloudProvider'],
  kubelet_certificate_rotation: ['machine.kubelet.extraArgs.rotate-server-certificates'],
  schedulable: ['cluster.allowSchedulingOnControlPlanes'],
  machines: ['machine.type', 'machine.network.hostname', 'HostnameConfig'],
  install_disk: ['machine.install.disk'],
  labels: ['machine.nodeLabels'],
  taints: ['machine.nodeTaints', 'machine.kubelet.extraConfig.registerWithTaints'],
};

/** A secret's former value is known to no redactor. So former text is shown only here, where no secret belongs. */
const PUBLIC = [
  ...Object.values(ORIGINS).flat(),
  ...['machine.sysctls', 'machine.sysfs', 'machine.time', 'machine.kubelet.nodeIP', 'machine.network.nameservers'],
  ...['cluster.network', 'cluster.etcd.advertisedSubnets'],
];

/** Talos's own keys, and what a patch may hold of the kind without having declared it. */
const CREDENTIAL = /key$|token|secret|passw|passphrase|auth$|credential|contents?$|environment$|\.env\./i;

export function detailOfEdit(edit: Edit, node: TalosNode, cluster: TalosCluster): Detail {
  const places = placesInPatches(edit, node);
  const isSecret = CREDENTIAL.test(edit.label) || places.some((place) => /(?<!\$)\$\{/.test(place.textAt() ?? ''));
  const shown = (value: unknown, mayBeText: boolean): string | undefined => {
    if (value === undefined || typeof value === 'boolean' || typeof value === 'number') return value?.toString();
    if (isSecret || !mayBeText) return '(hidden)';
    return [value]
      .flat()
      .join(', ')
      .replaceAll(UNKNOWN_HOST, UNKNOWN)
      .replace(/(?<=installer\/\w{12})\w{52}/, '');
  };
  return {
    setting: edit.label,
    before: shown(edit.before, isAt(edit, ...PUBLIC)),
    after: shown(edit.after, true),
    cause: causeAt(
      places.findLast((place) => place.textAt() === `${edit.after}`) ?? places.at(-1) ?? originOf(edit, node, cluster),
    ),
  };
}

/** Where the node's patches set it, in the order in which they merge. */
function placesInPatches({ kind, name, path }: Edit, { group }: TalosNode): Place[] {
  const isMeant = (document: Place): boolean => kindOf(document) === kind && document.textAt('name') === name;
  const patches = allPatches(group).map((patch) => ({ ...patch, documents: patch.documents.filter(isMeant) }));
  return settingsAtPath(patches, [kind, ...path.filter((step) => typeof step === 'string')]).map(({ at }) => at);
}

/** What no patch sets is siteform's own, or was in a patch until now. */
function originOf(edit: Edit, { group }: TalosNode, cluster: TalosCluster): Place {
  const [key = edit.after === undefined ? 'patches' : 'config_version'] =
    Object.entries(ORIGINS).find(([, labels]) => isAt(edit, ...labels)) ?? [];
  return (group.at.has(key) ? group : cluster).at.get(key);
}
