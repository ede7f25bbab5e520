import { setTimeout as sleep } from 'node:timers/promises';
import type { SavedPlan } from '../../clients/engine/engine';
import { emptyState, type State } from '../../clients/engine/state';
import { isOn, ProxmoxApi } from '../../clients/proxmox/api';
import { SiteformError } from '../../lib/errors';
import { allOf } from '../../lib/wording';
import type { Permissions } from '../review/refusals';
import { type Review, reviewPlan } from '../review/review';
import { controllerRepairs } from './adopted';
import { findHetznerLeftovers } from './hetzner-leftovers';
import { type MountEdits, mountEdits } from './mounts';
import type { Command } from './needs';
import { findProxmoxLeftovers } from './proxmox-leftovers';
import { findRepairs, type Repair } from './repairs';
import type { Session } from './session';
import { isBeingMade, type Sighting, survey } from './survey';

/** A reviewed plan, and what goes with it. */
export interface Proposal {
  readonly plan: SavedPlan;
  readonly review: Review;
  readonly vouched: readonly number[];
  /** Makes the reviewed changes that are not Terraform's. */
  editMounts(): Promise<void>;
}

const CLONE_TIMEOUT_MS = 30 * 60 * 1000;

/** Compares the state with the cluster, mends the state unless the command is `plan`, and plans. */
export async function propose(session: Session, command: Command, permissions: Permissions): Promise<Proposal> {
  const { site } = session;
  const flags = command === 'down' ? ['-destroy'] : [];
  const api = site.proxmox && new ProxmoxApi(site.proxmox.cluster);
  let found = await compare(session, api, command);
  // That plan took the state's lock, so a guest that is still being made is no running deploy's.
  if (api && command !== 'plan' && found.sightings.some(isBeingMade)) {
    await waitUntilMade(api, found.sightings.filter(isBeingMade));
    found = await compare(session, api, command);
  }
  const { repairs, vouched, mounts } = found;
  const mends = command !== 'plan' && repairs.length > 0;
  if (mends) {
    const state = found.state ?? emptyState();
    for (const repair of repairs) repair.apply(state);
    await session.engine.pushState(state);
  }
  const plan = mends || command === 'down' ? await session.plan(vouched, ...flags) : found.plan;

  // Where the state is not mended, the plan would make again what `up` takes back.
  const kept = new Set(mends ? [] : repairs.filter(({ unfinished }) => !unfinished).map(({ address }) => address));
  const json = {
    ...plan.json,
    resource_changes: plan.json.resource_changes?.filter(({ address }) => !kept.has(address)),
  };
  const deleted = new Set(
    json.resource_changes?.filter(({ change }) => change.actions.includes('delete')).map(({ address }) => address),
  );
  const edits = mounts.filter(({ change }) => change.details.length > 0 && !deleted.has(change.address));
  const review = reviewPlan(site, json, {
    ...permissions,
    allowDestroy: [...(permissions.allowDestroy ?? []), ...repairs.flatMap(({ unfinished }) => unfinished ?? [])],
    protectedGuests: found.sightings.filter(({ config }) => isOn(config.protection)).map(({ address }) => address),
    changes: edits.map(({ change }) => change),
    warnings: [...repairs.map(({ message }) => message), ...plan.warnings],
  });
  return {
    plan,
    review,
    vouched,
    async editMounts() {
      if (api) for (const edit of edits) await edit.apply(api);
    },
  };
}

interface Comparison {
  readonly state?: State;
  readonly sightings: readonly Sighting[];
  readonly mounts: readonly MountEdits[];
  readonly vouched: readonly number[];
  readonly plan: SavedPlan;
  readonly repairs: readonly Repair[];
}

async function compare(session: Session, api: ProxmoxApi | undefined, command: Command): Promise<Comparison> {
  const { proxmox, hetzner } = session.site;
  const state = await session.engine.pullState();
  const sightings = api && proxmox ? await survey(api, proxmox, state) : [];
  const ours = sightings.filter(
    (each) => each.isOrphan || (each.recorded && (each.mark !== 'none' || each.declared?.adopt)),
  );
  const mounts = new Map(ours.map((each) => [each, mountEdits(each)]));
  const canVouch = (each: Sighting): boolean =>
    command === 'down' || each.declared?.kind !== 'container' || mounts.get(each) !== undefined;
  const vouched = [...ours.filter(canVouch), ...sightings.filter(isBeingMade)].map(({ live }) => live.vmid);

  // A site that can no longer be deployed, as when a template has gone, can still be taken down.
  const canDoWithout = command === 'down' && !sightings.some(({ isOrphan }) => isOrphan);
  const plan = await session
    .plan(vouched)
    .catch((error) => (canDoWithout ? session.plan(vouched, '-destroy') : Promise.reject(error)));
  const changes = plan.json.resource_changes ?? [];
  const leftovers = new Map([
    ...(api && proxmox ? await findProxmoxLeftovers(api, proxmox, sightings, changes) : []),
    ...(hetzner ? await findHetznerLeftovers(hetzner, changes) : []),
  ]);
  const repairs = findRepairs(sightings, leftovers, plan.json);
  if (command === 'up') repairs.push(...controllerRepairs(sightings, plan.json));
  return {
    state,
    sightings,
    mounts: [...mounts.values()].filter((edits) => edits !== undefined),
    vouched,
    plan,
    repairs,
  };
}

async function waitUntilMade(api: ProxmoxApi, guests: readonly Sighting[]): Promise<void> {
  const names = allOf(guests.map(({ name }) => name));
  console.error(`Waiting for Proxmox to finish making ${names}.`);
  for (const deadline = Date.now() + CLONE_TIMEOUT_MS; Date.now() < deadline; await sleep(1000)) {
    const locked = (await api.guests()).filter((live) => isBeingMade({ live }));
    if (!locked.some(({ vmid }) => guests.some(({ live }) => live.vmid === vmid))) return;
  }
  throw new SiteformError(
    `${names} is still locked. If its task has ended, use \`qm unlock\` or \`pct unlock\` on its node`,
  );
}
