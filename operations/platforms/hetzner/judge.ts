// Holds a plan against the project.
import { blocks, type Plan, type ResourceChange } from '../../../clients/engine/formats';
import { moment } from '../../../lib/time';
import { allOf } from '../../../lib/wording';
import { type Change, deletes } from '../../review/changes';
import { isNamed, type Objection } from '../../review/objection';
import type { Judgement, Scene } from '../platform';
import type { Live } from './kind';
import { server } from './kinds/server';
import { volume } from './kinds/volume';
import { volumeAttachment } from './kinds/volume-attachment';
import type { Inventory } from './leftovers';
import { networkIdOf } from './offspring';
import { collectionAt, type Possession } from './ownership';

export interface ServerBackup {
  readonly bound_to: number;
  readonly created: string;
}

export interface Case {
  readonly plan: Plan;
  readonly inventory: Inventory;
  readonly possessions: readonly Possession[];
  readonly scene: Scene;
  /** Hetzner's own. Needed only where a server goes. */
  readonly backups: readonly ServerBackup[];
}

export function judge(changes: readonly Change[], at: Case): Judgement {
  const { things } = at.scene;
  const planned = new Map(at.plan.resource_changes?.map((resource) => [resource.address, resource]));
  const liveAt = (address: string): Live | undefined =>
    collectionAt(at.inventory, address)?.find(({ id }) => id === Number(planned.get(address)?.change.before?.id));
  const isServer = (address: string): boolean => things.at(address).kind === server;
  const down = at.possessions.filter(({ address, live }) => isServer(address) && live?.status !== 'running');

  return {
    changes: changes.map((change) =>
      isServer(change.address) ? ofServer(change, liveAt(change.address), at) : change,
    ),
    refusals: changes.flatMap((change) => {
      const resource = planned.get(change.address);
      const objection = resource && (ofCreation(change, resource, at) ?? ofAttachment(change, resource, at));
      return objection ? { ...objection, name: change.name, cause: change.cause } : [];
    }),
    down: down.map(({ address }) => things.at(address).name),
  };
}

function ofServer(change: Change, live: Live | undefined, { inventory, backups }: Case): Change {
  if (!live) return change;
  if (!deletes(change)) {
    // `up` shuts it down, before the provider can cut its power.
    if (change.interruption) return { ...change, interruption: 'restart' };
    const isWoken =
      live.status === 'off' && change.details.some(({ setting }) => /^(server_type|public_)/.test(setting));
    return isWoken ? { ...change, note: 'it is off, and this turns it on' } : change;
  }
  const volumes = (inventory.get('volumes') ?? []).filter(({ server }) => server === live.id).map(({ name }) => name);
  const note = [
    `\`${live.name}\`, id ${live.id} in ${live.location?.name}`,
    volumes.length > 0 ? `lets go of ${allOf(volumes)}` : [],
  ];
  const times = backups.filter((each) => each.bound_to === live.id).map(({ created }) => Date.parse(created) / 1000);
  const backup = `last backed up ${moment(Math.max(0, ...times))}, but Hetzner deletes a server's backups with it`;
  return { ...change, note: note.flat().join('; '), ...(times.length > 0 && { backup }) };
}

type Grounds = Pick<Objection, 'reason' | 'message' | 'help'>;

function ofCreation({ address, action, name }: Change, resource: ResourceChange, at: Case): Grounds | undefined {
  if (action !== 'create') return undefined;
  const { things, rebuild, allowDestroy, recovering } = at.scene;
  const { kind, declared } = things.at(address);
  const recorded = new Set(at.plan.resource_changes?.map(({ type, change }) => `${type} ${change.before?.id}`));
  const namesake = collectionAt(at.inventory, address)?.find((live) => live.name === resource.change.after?.name);
  if (namesake && !recorded.has(`${kind.type} ${namesake.id}`)) {
    const message = `the project has a ${kind.label} called \`${namesake.name}\` that is not this site's`;
    return { reason: 'name-taken', message, help: 'rename one of the two, or give the site a `name_prefix`' };
  }

  const [link] = blocks(resource.change.after, 'network');
  const network = at.scene.site.hetzner && networkIdOf(at.scene.site.hetzner, at.inventory, at.scene);
  const holder = at.inventory
    .get('load_balancers')
    ?.find(
      ({ id, private_net }) =>
        !recorded.has(`hcloud_load_balancer ${id}`) &&
        private_net?.some((each) => each.network === network && each.ip === link?.ip),
    );
  if (holder) {
    const message = `Hetzner has given ${link?.ip}, the address of \`${name}\`, to the load balancer \`${holder.name}\``;
    return { reason: 'name-taken', message, help: "give the server another `ip`, under its pool's `servers`" };
  }

  const hadIt = at.possessions.some((each) => [address, resource.previous_address].includes(each.address));
  const machine = declared?.machine ?? name;
  const isAllowed = isNamed(machine, rebuild) || isNamed(name, allowDestroy) || (kind === server && recovering);
  if (!hadIt || (kind !== server && kind !== volume) || isAllowed) return undefined;
  const flag = kind === server ? `--rebuild ${name}` : `--allow-destroy ${name}`;
  const message = `the ${kind.label} \`${name}\` was deleted outside siteform, and a blank one would be made`;
  return { reason: 'vanished', message, help: `take it out of the site; for a blank one, pass ${flag}` };
}

/** The provider would pull a volume from whichever server has it now. */
function ofAttachment({ address, action, name }: Change, { change }: ResourceChange, at: Case): Grounds | undefined {
  const { things, allowDestroy } = at.scene;
  if (things.at(address).kind !== volumeAttachment || action !== 'replace' || isNamed(name, allowDestroy))
    return undefined;
  const holder = at.inventory.get('servers')?.find(({ id }) => id === change.before?.server_id);
  const isGoing = at.plan.resource_changes?.some(
    (each) =>
      each.type === server.type &&
      each.change.actions.includes('delete') &&
      Number(each.change.before?.id) === holder?.id,
  );
  if (!holder || isGoing || holder.id === change.after?.server_id) return undefined;
  const message = `the volume \`${name}\` would be taken from the server \`${holder.name}\``;
  return { reason: 'detached', message, help: `detach it there yourself, or pass --allow-destroy ${name}` };
}
