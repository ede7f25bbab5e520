import { forget } from '../../clients/engine/state';
import type { Guest } from '../../config/proxmox/model';
import { SiteformError } from '../../lib/errors';
import { addressName } from '../../lib/terraform-name';
import type { Session } from '../deploy/session';
import { type Approval, deploy } from '../deploy/up';
import { BEFORE_RESTORE } from '../platforms/proxmox/archives';
import { sight } from '../platforms/proxmox/observe';
import { powerOf } from '../platforms/proxmox/power';
import { isPresent } from '../platforms/proxmox/roster';
import { isNamed } from '../review/objection';
import { reviewOf } from './guest-review';
import { type Source, sourceFor } from './guest-source';
import { finish, removeReplications, write } from './guest-writes';
import { type Declared, Guests } from './guests';
import type { Approvals, RestoreOptions } from './options';
import type { Restoration } from './restoration';

/** Returns what to tell the user. */
export async function restoreGuest(
  session: Session,
  guest: Guest,
  options: RestoreOptions,
  approvals: Approvals,
): Promise<string> {
  const [guests] = (await Guests.of(session, [guest], options)) as [Guests];
  const at = await plan(guests, guest, options, session.site.name);
  await approvals.first(reviewOf(at, session.things, options.allowDestroy), session);

  if ((await digestAt(at.vmid, guests)) !== at.holder?.config.digest) {
    throw new SiteformError(`VMID ${at.vmid} has changed since the review, so nothing was changed`);
  }
  if (at.isCopy) {
    await write(guests.api, at);
    await finish(guests.api, at);
    return `VMID ${at.vmid} on ${at.node} is a copy of ${guest.name}, and no part of the site. It is off, with its links down.`;
  }
  const saved = await overwrite(guests, at, options, session.site.name);
  await settle(session, at, options, approvals.rest);
  return `${guest.name} is restored.${saved ? ` What it held before is in ${saved}.` : ''}`;
}

async function plan(guests: Guests, guest: Guest, options: RestoreOptions, site: string): Promise<Restoration> {
  const { api, archives, proxmox } = guests;
  const member = guests.member(guest);
  const source = await sourceFor(member, options.from, guests, site);
  const isCopy = options.as !== undefined;
  const place = options.as === undefined ? inPlace(member) : await beside(member, source, options.as, guests);
  const isOnline = await archives.live.isOnline(place.node);
  const storages = isOnline ? (await archives.live.storages(place.node)).filter(({ active }) => active) : [];
  const common = { ...place, member, source, isCopy, storages, isRoot: proxmox.cluster.auth === 'root' };
  if (isCopy || !isPresent(member)) return { ...common, snapshots: [], replications: [] };

  const jobs = source.backup ? await api.get<{ id: string; guest: number }[]>('/cluster/replication') : [];
  const safety = options.backup === false ? undefined : ((await archives.storageFor(member)) ?? source.backup?.storage);
  if (safety) await guests.requireAccess(safety, 'or pass --no-backup');
  return {
    ...common,
    safety,
    earlier: (await archives.beforeRestore(member))?.config,
    snapshots: (await archives.live.snapshots(member.live)).map(({ name }) => name),
    replications: jobs.filter(({ guest }) => Number(guest) === place.vmid).map(({ id }) => id),
  };
}

type Place = Pick<Restoration, 'node' | 'vmid' | 'holder'>;

function inPlace({ live, stranger, declared }: Declared): Place {
  const holder = live ?? (stranger?.vmid === declared.vmid ? stranger : undefined);
  const { node, vmid } = holder ?? declared;
  return { node, vmid, holder };
}

async function beside(member: Declared, { backup }: Source, vmid: number, { api, archives }: Guests): Promise<Place> {
  if (!backup) throw new SiteformError('--as takes a backup, and not a snapshot', 2);
  const taken = await archives.live.guest(vmid);
  const home = (member.live ?? member.declared).node;
  const node = backup.isShared && (await archives.live.isOnline(home)) ? home : backup.node;
  return { node, vmid, holder: taken && (await sight(api, taken)) };
}

async function digestAt(vmid: number, { api }: Guests): Promise<unknown> {
  const guest = (await api.guests()).find((each) => each.vmid === vmid);
  return guest && (await api.config(guest)).digest;
}

/** Returns the backup of what was there. */
async function overwrite(
  guests: Guests,
  at: Restoration,
  options: RestoreOptions,
  site: string,
): Promise<string | undefined> {
  const { member, source, safety } = at;
  const { name } = member;
  const command = `siteform restore ${site} ${name}`;
  const power = powerOf(guests.api, at.vmid);
  const ran = at.holder?.status === 'running';
  if (ran) console.log(`  shutting down ${name}`);
  if (ran && !(await power.shutDown(options.timeoutS, isNamed(name, options.allowPowerCut)))) {
    throw new SiteformError(
      `\`${name}\` has not shut down within ${options.timeoutS} s, so it was not changed.\n` +
        `Shut it down yourself, or run \`${command}\` with --allow-power-cut ${name}.`,
    );
  }

  // A shutdown applies what was pending.
  const digest = await digestAt(at.vmid, guests);
  let saved: string | undefined;
  try {
    if (safety && isPresent(member)) saved = (await guests.take(member, safety, BEFORE_RESTORE)).volid;
    await removeReplications(guests.api, at, options.timeoutS);
    console.log(`  restoring ${name} from ${source.id}`);
    await write(guests.api, at);
  } catch (error) {
    if (!(error instanceof SiteformError)) throw error;
    const isWhole = isPresent(member) && (await digestAt(at.vmid, guests)) === digest;
    if (isWhole && ran) await power.start();
    const ways = [
      isWhole ? `\`${name}\` is as it was.` : [],
      `Once that is put right, run \`${command} --from ${source.id}\`${safety && !saved ? ', or pass --no-backup' : ''}.`,
      saved && !isWhole ? `\`${command} --from ${saved}\` brings back what it held before.` : [],
    ];
    throw new SiteformError([error.message, ...ways.flat()].join('\n'));
  }
  await finish(guests.api, at);
  return saved;
}

/** The state forgets the guest that was, and a deploy takes back the one that is. */
async function settle(
  session: Session,
  { member }: Restoration,
  options: RestoreOptions,
  approve: Approval,
): Promise<void> {
  const { name, recorded } = member;
  const state = await session.engine.pullState();
  if (state && recorded) {
    forget(state, recorded.address);
    await session.engine.pushState(state);
  }
  // It may be an earlier machine of that name, with other host keys.
  const replace = [`terraform_data.${addressName(`instance-${name}`)}`];
  const wishes = { only: [name], claim: [name], restored: [name], replace, allowDestroy: [], rebuild: [] };
  await deploy(session, { ...options, ...wishes }, approve).catch((error: unknown) => {
    if (!(error instanceof SiteformError)) throw error;
    const advice = `The data of \`${name}\` is back. To finish, run \`siteform up ${session.site.name} --claim ${name}\`.`;
    throw new SiteformError(`${error.message}\n${advice}`);
  });
}
