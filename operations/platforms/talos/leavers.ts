// The nodes that a plan takes out of a cluster, by what the state has of them.
import type { Plan, Values } from '../../../clients/engine/formats';
import { instancesIn } from '../../../clients/engine/state';
import type { Target } from '../../../clients/talos';
import type { TalosCluster } from '../../../config/talos/model';
import { addressName, hostNameIn } from '../../../lib/terraform-name';
import { type Action, actionOf } from '../../review/changes';
import { votersIn } from '../../review/quorum';
import type { Scene } from '../platform';
import { bootstrapAt, configurationAt } from './addresses';
import { parseConfiguration } from './configuration';
import { clientKeysIn, clientKeysOf, reachedIn, recordOf, targetIn } from './members';

export interface Leaver {
  /** Its machine's name. */
  readonly name: string;
  readonly hostname: string;
  readonly isVoter: boolean;
  readonly targets: readonly Target[];
  /** The address of its machine, and what the plan does to that. With `create`, it has vanished. */
  readonly machine?: { readonly address: string; readonly action?: Action };
}

export function hostnameIn(configuration: unknown): string | undefined {
  const keys = parseConfiguration(typeof configuration === 'string' ? configuration : '');
  return (keys.get('HostnameConfig.hostname') ?? keys.get('machine.network.hostname'))?.value as string | undefined;
}

/** Each node that the cluster has had, under its name of then, with what it was last sent. A deploy that fails drops that. */
export function formerNodes(cluster: TalosCluster, { state }: Scene): Map<string, Values | undefined> {
  const authority = clientKeysOf(cluster, state)?.ca_certificate;
  const sent = [...instancesIn(state)].flatMap(([address, { attributes }]) => {
    const name = hostNameIn(address.replace(/^.*?\./, ''));
    const isOfCluster = address === configurationAt(name) && clientKeysIn(attributes)?.ca_certificate === authority;
    return isOfCluster ? [[name, attributes] as const] : [];
  });
  return new Map([...Object.keys(reachedIn(state, cluster)).map((name) => [name, undefined] as const), ...sent]);
}

export function leaversOf(cluster: TalosCluster, plan: Plan, scene: Scene): Leaver[] {
  const { state, things, site, recovering } = scene;
  if (recovering === cluster.name || !recordOf(cluster, bootstrapAt, state)) return [];
  const resources = plan.resource_changes?.filter(({ mode }) => mode === 'managed') ?? [];
  const voters = votersIn(state.outputs?.voters?.value, site)[cluster.name] ?? [];

  return [...formerNodes(cluster, scene)].flatMap(([former, sent]): Leaver | [] => {
    const name = [...site.machines.values()].find(({ renamedFrom }) => renamedFrom === former)?.name ?? former;
    const machine = resources.find((each) => things.isMachine(each.address) && each.name === addressName(name));
    const action = machine && actionOf(machine);
    const isDropped =
      !cluster.nodes.some((node) => node.name === name) &&
      resources.some(({ address }) => address === configurationAt(former));
    if (!isDropped && !['create', 'replace', 'destroy'].includes(action ?? '')) return [];

    const target = targetIn(sent) ?? reachedIn(state, cluster)[former];
    const named = machine && instancesIn(state).get(machine.previous_address ?? machine.address)?.attributes.name;
    const type = parseConfiguration(`${sent?.machine_configuration ?? ''}`).get('machine.type')?.value;
    return {
      name,
      hostname: hostnameIn(sent?.machine_configuration) ?? `${named ?? former}`,
      isVoter: type ? type === 'controlplane' : voters.includes(name),
      targets: target ? [target] : [],
      machine: machine && { address: machine.address, action },
    };
  });
}
