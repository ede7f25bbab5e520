// What the state and a plan say of each node.
import type { Plan, ResourceChange, Values } from '../../../clients/engine/formats';
import { instancesIn, type State } from '../../../clients/engine/state';
import type { ClientKeys, Target } from '../../../clients/talos';
import type { TalosCluster, TalosNode } from '../../../config/talos/model';
import { talosOutputs } from '../../../config/talos/outputs';
import { type Action, actionOf } from '../../review/changes';
import type { Scene } from '../platform';
import { configurationAt, keysAt } from './addresses';

/** A node whose machine exists, and is not made anew. */
export interface Member {
  readonly node: TalosNode;
  /** Of its configuration. */
  readonly address: string;
  /** What it was last sent. A deploy that fails drops that from the state. */
  readonly recorded?: Values;
  /** What the plan sends it. */
  readonly planned?: Values;
  readonly isMachineChanged: boolean;
  /** Where it was last reached, and then where the plan has it. */
  readonly targets: readonly Target[];
}

export function membersOf(
  cluster: TalosCluster,
  plan: Pick<Plan, 'resource_changes'>,
  { state, things }: Pick<Scene, 'state' | 'things'>,
): Member[] {
  const resources = plan.resource_changes?.filter(({ mode }) => mode === 'managed') ?? [];
  const machines = resources.filter(({ address }) => things.isMachine(address));
  const reached = reachedIn(state, cluster);

  return cluster.nodes.flatMap((node): Member | [] => {
    const address = configurationAt(node.name);
    const recorded = recordOf(node.machine, configurationAt, state);
    const machine = machines.find((each) => things.at(each.address).declared?.machine === node.name);
    // A plan of some machines has nothing on the others.
    if (machine ? is(machine, 'create', 'replace') : !recorded) return [];

    const resource = resources.find((each) => each.address === address);
    const targets = [targetIn(recorded) ?? reached[node.name], targetIn(resource?.change.after)];
    return {
      node,
      address,
      recorded,
      planned: (is(resource, 'create', 'replace', 'change') && resource?.change.after) || undefined,
      isMachineChanged: is(machine, 'change', 'adopt'),
      targets: [
        ...new Map(targets.flatMap((each) => (each ? [[`${each.address} ${each.endpoint}`, each]] : []))).values(),
      ],
    };
  });
}

/** Where each node was called at the end of the last deploy. */
export function reachedIn(state: State, { name, renamedFrom = name }: TalosCluster): Record<string, Target> {
  const [now, before] = [name, renamedFrom].map((each) => state.outputs?.[talosOutputs(each).nodes]?.value);
  return (now ?? before ?? {}) as Record<string, Target>;
}

/** Undefined if the cluster is to get new ones. */
export function clientKeysOf(cluster: TalosCluster, state: State): ClientKeys | undefined {
  return clientKeysIn(recordOf(cluster, keysAt, state));
}

export function clientKeysIn(values: Values | undefined): ClientKeys | undefined {
  return values?.client_configuration as ClientKeys | undefined;
}

export function recordOf(
  { name, renamedFrom }: { name: string; renamedFrom?: string },
  addressOf: (name: string) => string,
  state: State,
): Values | undefined {
  const instances = instancesIn(state);
  return (instances.get(addressOf(name)) ?? instances.get(addressOf(renamedFrom ?? name)))?.attributes;
}

function is(resource: ResourceChange | undefined, ...actions: Action[]): boolean {
  return actions.some((action) => resource && actionOf(resource) === action);
}

export function targetIn(values: Values | null | undefined): Target | undefined {
  return values?.node && values.endpoint ? { address: `${values.node}`, endpoint: `${values.endpoint}` } : undefined;
}
