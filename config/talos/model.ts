import { type Flux, resolveFlux } from '../flux/model';
import { byName, camelKeys, type Declared, declared, type Parsed } from '../format/file';
import type { S3 } from '../kubernetes/schema';
import { type MachineSelector, matches } from '../machines/selection';
import type { ServiceContext } from '../model';
import { readSopsFile, type SopsFile } from '../secrets/sops-file';
import { isIgnored, type Place } from '../yaml/tree';
import { type Cilium, resolveCilium } from './cilium';
import { resolveNode, type Taint, type TalosGroup, type TalosNode, type TalosRole } from './node';
import { type Patch, readPatch } from './patch';
import type { ClusterSettings, GroupSettings, TalosFile } from './schema';
import { writtenContract } from './versions';

export type { TalosGroup, TalosNode, TalosRole } from './node';

/** The content of `talos.yaml`. */
export interface Talos {
  readonly at: Place;
  readonly imageFactoryUrl: string;
  readonly clusters: readonly TalosCluster[];
  /** Whether every group was read and found its machines. If not, a machine that is in none may be meant for one. */
  readonly isComplete: boolean;
}

export interface Snapshots {
  readonly schedule: string;
  readonly retention: number;
  readonly s3: S3 & { readonly folder: string };
  readonly ageRecipient?: string;
}

export interface TalosCluster extends Declared {
  readonly renamedFrom?: string;
  /** `file` is absent if there is none at that path. */
  readonly keys?: { readonly path: string; readonly file?: SopsFile };
  readonly snapshots?: Snapshots;
  readonly talosVersion: string;
  /** The contract that is written, which may be older than the site asks for. */
  readonly configVersion: string;
  readonly kubernetesVersion: string;
  /** With none of the three, the endpoint is the only control plane. */
  readonly endpoint: {
    readonly vip?: string;
    readonly loadBalancer?: string;
    readonly host?: string;
    readonly port: number;
  };
  readonly connectBy: ClusterSettings['connect_by'];
  readonly talosEndpoints?: readonly string[];
  readonly podCidr: string;
  readonly serviceCidr: string;
  readonly schedulable: boolean;
  /** The control planes first. */
  readonly groups: readonly TalosGroup[];
  /** The control planes and then the workers, each by name. */
  readonly nodes: readonly TalosNode[];
  readonly controlPlanes: readonly TalosNode[];
  readonly cilium?: Cilium;
  readonly hcloudController?: ClusterSettings['hcloud_controller'];
  /** Present if kubelets rotate their certificates. */
  readonly certificateApproverUrl?: string;
  readonly flux?: Flux;
}

export function resolveTalos({ value, at }: Parsed<TalosFile>, context: ServiceContext): Talos {
  const imageFactoryUrl = value.image_factory_url;
  const clusters = declared(value.clusters, at.get('clusters')).map((each) =>
    resolveCluster(each, imageFactoryUrl, context),
  );
  const complete = clusters.flatMap(({ groups }) => groups).filter(({ isComplete }) => isComplete);
  return { at, imageFactoryUrl, clusters, isComplete: complete.length === writtenGroups(at).length };
}

/** The groups as the file has them, with those that a mistake in them or in their cluster has cost. */
function writtenGroups(file: Place): Place[] {
  const named = (owner: Place, key: string): Place[] =>
    owner.has(key) ? owner.get(key).entries.flatMap(([name, at]) => (isIgnored(name) ? [] : at)) : [];
  return named(file, 'clusters').flatMap((cluster) => [cluster.get('control_planes'), ...named(cluster, 'workers')]);
}

/** Tells the platforms which machines boot Talos, before there are machines to resolve. */
export function talosMembership(file?: Parsed<TalosFile>): (machine: string) => boolean {
  const items = (file ? writtenGroups(file.at) : []).flatMap((group) => group.get('machines').items);
  const patterns = items.flatMap((item) => item.textAt() ?? []);
  return (machine) => patterns.some((pattern) => matches(pattern, machine));
}

function resolveCluster(
  cluster: ClusterSettings & Declared,
  factoryUrl: string,
  context: ServiceContext,
): TalosCluster {
  const { at } = cluster;
  const shared = readPatches(cluster, context);
  const resolveGroup = (group: GroupSettings & Declared, role: TalosRole): TalosGroup => {
    const own = readPatches(group, context);
    return {
      ...camelKeys(group),
      ...selectMembers(group, role, context.machines),
      role,
      taints: group.taints.map(parseTaint),
      patches: [...shared.patches, ...own.patches],
      patchesAfterBoot: [...shared.patchesAfterBoot, ...own.patchesAfterBoot],
    };
  };
  const groups = [
    resolveGroup({ ...cluster.control_planes, name: 'control_planes', at: at.get('control_planes') }, 'controlplane'),
    ...declared(cluster.workers, at.get('workers')).map((group) => resolveGroup(group, 'worker')),
  ];
  const nodesOf = (role: TalosRole): TalosNode[] =>
    groups
      .filter((group) => group.role === role)
      .flatMap((group) =>
        group.members.flatMap(({ machine }) =>
          machine.kind === 'container' ? [] : resolveNode(machine, group, cluster, factoryUrl),
        ),
      )
      .sort(byName);
  const controlPlanes = nodesOf('controlplane');

  return {
    ...camelKeys(cluster),
    keys: resolveKeys(cluster.keys, context),
    snapshots: resolveSnapshots(cluster),
    configVersion: writtenContract(cluster.config_version),
    endpoint: { ...camelKeys(cluster.endpoint ?? {}), port: cluster.endpoint?.port ?? 6443 },
    schedulable: cluster.control_planes.schedulable,
    groups,
    nodes: [...controlPlanes, ...nodesOf('worker')],
    controlPlanes,
    cilium: cluster.cilium && resolveCilium(cluster.cilium, at.get('cilium')),
    certificateApproverUrl: cluster.kubelet_certificate_rotation ? cluster.certificate_approver_url : undefined,
    flux: cluster.flux && resolveFlux(cluster.flux, at.get('flux')),
  };
}

function resolveKeys(path: string | undefined, { readFile }: ServiceContext): TalosCluster['keys'] {
  if (path === undefined) return undefined;
  const source = readFile(path);
  return { path, file: source && readSopsFile(path, source) };
}

/** With the defaults of k3s. */
function resolveSnapshots({ name, snapshots }: ClusterSettings & Declared): Snapshots | undefined {
  if (!snapshots) return undefined;
  const { schedule = '0 */12 * * *', retention = 5, s3, age_recipient: ageRecipient } = snapshots;
  return { schedule, retention, ageRecipient, s3: { ...s3, folder: s3.folder?.replace(/^\/+|\/+$/g, '') || name } };
}

function selectMembers(
  { machines: patterns, at }: GroupSettings & Declared,
  role: TalosRole,
  selector: MachineSelector,
): Pick<TalosGroup, 'members' | 'isComplete'> {
  const mayBeEmpty = role === 'worker';
  const machines = selector.select(patterns, at.get('machines'), { mayBeEmpty });
  const selectedBy = (name: string): number => patterns.findIndex((pattern) => matches(pattern, name));
  return {
    members: machines.map((machine) => ({ machine, at: at.get('machines', selectedBy(machine.name)) })),
    isComplete: patterns.every(
      (pattern) => machines.some(({ name }) => matches(pattern, name)) || (mayBeEmpty && selector.namesPool(pattern)),
    ),
  };
}

function parseTaint(text: string): Taint {
  const [pair = '', effect = ''] = text.split(':');
  const [key = '', value] = pair.split('=');
  return { key, value: value || undefined, effect };
}

function readPatches(
  owner: Pick<GroupSettings, 'patches' | 'patches_after_boot'> & Declared,
  { readFile }: ServiceContext,
): Pick<TalosGroup, 'patches' | 'patchesAfterBoot'> {
  const read = (key: 'patches' | 'patches_after_boot'): Patch[] =>
    owner[key].map((path, index) => readPatch(path, owner.at.get(key, index), readFile(path)));
  return { patches: read('patches'), patchesAfterBoot: read('patches_after_boot') };
}

/** Every patch that a cluster names, once for each mention. */
export function patchesOf({ groups }: TalosCluster): Patch[] {
  return [...new Set(groups.flatMap((group) => [...group.patches, ...group.patchesAfterBoot]))];
}
