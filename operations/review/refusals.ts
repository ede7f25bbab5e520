import type { Plan, ResourceChange } from '../../clients/engine/formats';
import { addressName } from '../../lib/terraform-name';
import { allOf } from '../../lib/wording';
import type { Change } from './changes';
import { type Disruption, disruptionsBy } from './quorum';
import type { Cause } from './things';

export interface Objection {
  readonly reason: 'data-loss' | 'protected' | 'cluster-secrets' | 'quorum' | 'vmid-reused';
  readonly name: string;
  readonly message: string;
  readonly help: string;
  readonly cause?: Cause;
}

export interface Permissions {
  /** The names of the machines, volumes and clusters whose data may be lost. */
  readonly allowDestroy?: readonly string[];
  /** The site is being taken down, so all may be lost that is not protected. */
  readonly destroyAll?: boolean;
  /** Voters will be restarted one at a time, as `up` does. */
  readonly oneAtATime?: boolean;
  /** The addresses of the guests that Proxmox protects. The provider overlooks a protection that was set by hand. */
  readonly protectedGuests?: readonly string[];
}

export function objectionsTo(
  plan: Plan,
  changes: readonly Change[],
  permissions: Permissions,
): { refusals: Objection[]; warnings: string[] } {
  const resources = new Map(plan.resource_changes?.map((resource) => [resource.address, resource]));
  const context = { ...permissions, changes, resources };
  const disruptions = disruptionsBy(plan, changes);
  const vanished = new Set(
    plan.resource_drift?.filter(({ change }) => change.actions.includes('delete')).map(({ address }) => address),
  );
  return {
    refusals: [
      ...changes.flatMap((change) => objectionTo(change, context) ?? []),
      ...disruptions.flatMap((disruption) => quorumLoss(disruption, permissions) ?? []),
    ],
    warnings: [
      ...changes
        .filter(({ address, action }) => action === 'create' && vanished.has(address))
        .map(({ kind, name }) => `The ${kind} \`${name}\` was deleted outside siteform, and is made anew.`),
      ...disruptions
        .filter(({ tolerated, restarted, gone }) => tolerated === 0 && restarted.length + gone.length > 0)
        .map(({ cluster }) => `The cluster \`${cluster}\` has no voter to spare, so its API will be down for a while.`),
      // A step takes a k3s voter out of its cluster. Nothing does that for Talos.
      ...disruptions
        .filter(
          ({ cluster, leaving }) =>
            leaving.length > 0 && resources.has(`talos_machine_secrets.${addressName(cluster)}`),
        )
        .map(
          ({ cluster, leaving }) =>
            `The etcd of \`${cluster}\` would go on counting ${allOf(leaving)}. Unless you have, run \`talosctl reset\` there first.`,
        ),
    ],
  };
}

interface Context extends Permissions {
  readonly changes: readonly Change[];
  readonly resources: ReadonlyMap<string, ResourceChange>;
}

function objectionTo(change: Change, context: Context): Objection | undefined {
  const { action, kind, name, losses, cause } = change;
  if (losses.length === 0) return undefined;
  const before = context.resources.get(change.address)?.change.before;
  const isDeleted = action === 'destroy' || action === 'replace';
  const fate = `the ${kind} \`${name}\` would be ${action === 'replace' ? 'replaced' : 'destroyed'}`;
  const refusal = (reason: Objection['reason'], message: string, help: string): Objection => ({
    reason,
    name,
    message,
    help,
    cause,
  });

  if (kind === 'cluster secrets' && action === 'replace') {
    const message = `the secrets of the cluster \`${name}\` would be replaced, and no node would trust the new ones`;
    return refusal('cluster-secrets', message, 'undo the edit: there is no flag that allows this');
  }
  if (
    isDeleted &&
    (before?.protection || before?.delete_protection || context.protectedGuests?.includes(change.address))
  ) {
    return refusal(
      'protected',
      `${fate}, and it is protected`,
      'deploy it with `protect: false` first, or lift a protection that was set by hand',
    );
  }
  const successor = isDeleted ? successorOf(change, context) : undefined;
  const rename = successor && `if \`${successor.name}\` is its new name, give that \`renamed_from: ${name}\``;
  if (successor && sameValue('vm_id', change, successor, context)) {
    const message = `${fate} while \`${successor.name}\` is made with its VMID, in no certain order`;
    return refusal('vmid-reused', message, `${rename}; otherwise remove the one and add the other in two deploys`);
  }
  if (context.destroyAll || isAllowed(change, context)) return undefined;
  const message = `${isDeleted ? `${fate}, and with it` : `the ${kind} \`${name}\` would lose`} ${losses.join(', ')}`;
  return refusal(
    'data-loss',
    message,
    [rename, `if that is meant, pass --allow-destroy ${name}`].filter(Boolean).join('; '),
  );
}

function isAllowed({ name }: Change, { allowDestroy = [] }: Context): boolean {
  return allowDestroy.some((allowed) => addressName(allowed) === addressName(name));
}

/** The new thing that looks like a destroyed one under another name. */
function successorOf(destroyed: Change, context: Context): Change | undefined {
  const created = context.changes.filter(
    (other) => other !== destroyed && ['create', 'replace'].includes(other.action),
  );
  return created.find(
    (other) =>
      sameValue('vm_id', destroyed, other, context) ||
      (other.kind === destroyed.kind && sameValue('network', destroyed, other, context)),
  );
}

/** A VMID tells a guest, and a private address a server. */
function sameValue(
  attribute: 'vm_id' | 'network',
  destroyed: Change,
  created: Change,
  { resources }: Context,
): boolean {
  const identity = (values: unknown): unknown => (Array.isArray(values) ? values[0]?.ip : values);
  const was = identity(resources.get(destroyed.address)?.change.before?.[attribute]);
  const isMachine = created.kind !== 'pool membership';
  return isMachine && was !== undefined && was === identity(resources.get(created.address)?.change.after?.[attribute]);
}

function quorumLoss(
  { cluster, voters, restarted, gone, tolerated }: Disruption,
  { oneAtATime }: Permissions,
): Objection | undefined {
  // No order can spare a cluster that needs every voter, so one at a time is always allowed.
  const limit = Math.max(1, tolerated);
  const down = [...gone, ...(oneAtATime ? [] : restarted.map(({ name }) => name))];
  if (down.length <= limit) return undefined;
  return {
    reason: 'quorum',
    name: cluster,
    message: `the cluster \`${cluster}\` would lose its quorum: of its ${voters} voters, ${allOf(down)} would be down at once`,
    help:
      gone.length > limit ? `take out at most ${limit} in each deploy` : '`siteform up` restarts them one at a time',
    cause: restarted[0]?.cause,
  };
}
