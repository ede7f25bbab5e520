// The backups and snapshots that `up` takes before it changes anything.
import { guestPath, type ProxmoxApi } from '../../../clients/proxmox/api';
import { takeBackup } from '../../../clients/proxmox/backups';
import { LiveCluster } from '../../../clients/proxmox/cluster';
import { backupNote, ownerIn, ownerNote } from '../../../config/proxmox/spec/guest';
import { SiteformError } from '../../../lib/errors';
import { allOf } from '../../../lib/wording';
import { planSteps } from '../../../steps/plan';
import { type Change, deletes } from '../../review/changes';
import type { Judgement, Scene } from '../platform';
import type { Archives } from './archives';
import type { Hardware } from './hardware';
import { locate } from './observe';
import type { Present } from './roster';
import { volumesOf } from './volumes';

const PREFIX = 'siteform-';

export class Safeguards {
  /** The guests to back up, each with the storage. */
  private readonly backups = new Map<Present, string>();
  private readonly snapshots: Present[] = [];
  private readonly snapshot = PREFIX + new Date().toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-');

  constructor(
    private readonly api: ProxmoxApi,
    private readonly scene: Scene,
    private readonly ownerTag: string,
    private readonly archives: Archives,
  ) {}

  /** Decides on them, and adds that to a judgement, with when each loss was last backed up. */
  async addTo(judgement: Judgement, guests: ReadonlyMap<Present, Hardware>): Promise<Judgement> {
    const changeTo = ({ address, recorded }: Present): Change | undefined =>
      judgement.changes.find((change) => [address, recorded?.address].includes(change.address));
    const told = new Map<Change, string>();
    const warnings: string[] = [];
    const played = this.scene.snapshot ? this.playedBy(judgement.changes) : [];
    for (const [member, hardware] of guests) {
      const change = changeTo(member);
      if (change?.losses.length) told.set(change, await this.weighLoss(member, hardware, change));
      const isChanged = change?.action === 'change' || played.includes(member.name);
      if (!this.scene.snapshot || !isChanged || (change && deletes(change))) continue;
      const obstacle = await this.obstacleToSnapshot(member, hardware);
      if (obstacle) warnings.push(`\`${member.name}\` gets no snapshot: ${obstacle}.`);
      else this.snapshots.push(member);
    }
    if (this.snapshots.length > 0) {
      const names = allOf(this.snapshots.map(({ name }) => name));
      warnings.push(`A snapshot is taken first of ${names}. After the deploy, those of earlier deploys are removed.`);
    }
    return {
      ...judgement,
      changes: judgement.changes.map((change) => (told.has(change) ? { ...change, backup: told.get(change) } : change)),
      warnings: [...(judgement.warnings ?? []), ...warnings],
    };
  }

  async take(): Promise<void> {
    const { api, ownerTag } = this;
    const stop = (what: string, without: string) => (error: Error) => {
      const again = `run \`siteform up ${this.scene.site.name}\` again, or go on ${without}`;
      throw new SiteformError(
        `${what} has failed, so nothing was changed: ${error.message}\nPut that right and ${again}.`,
      );
    };
    for (const [{ name, live }, storage] of this.backups) {
      console.log(`  backing up ${name} to ${storage}`);
      await takeBackup(api, await locate(api, live.vmid), storage, backupNote(ownerTag, 'last backup')).catch(
        stop(`the last backup of \`${name}\``, 'with --no-backup'),
      );
    }
    for (const { name, live } of this.snapshots) {
      console.log(`  taking the snapshot ${this.snapshot} of ${name}`);
      await api
        .post(`${guestPath(live)}/snapshot`, { snapname: this.snapshot, description: ownerNote(ownerTag) })
        .catch(stop(`the snapshot of \`${name}\``, 'without --snapshot'));
    }
  }

  /** Only after a success, since a deploy that goes on from a failure has snapshots of what was half done. */
  async removeOlderSnapshots(): Promise<string[]> {
    const notes: string[] = [];
    for (const member of this.snapshots) {
      const guest = await locate(this.api, member.live.vmid);
      for (const { name, description } of await new LiveCluster(this.api).snapshots(guest)) {
        if (!name.startsWith(PREFIX) || name === this.snapshot || ownerIn(description) !== this.ownerTag) continue;
        await this.api
          .delete(`${guestPath(guest)}/snapshot/${name}`)
          .catch((error: Error) => notes.push(`The snapshot ${name} of ${member.name} stays: ${error.message}`));
      }
    }
    return notes;
  }

  private async weighLoss(member: Present, { edits }: Hardware, change: Change): Promise<string> {
    const lost = volumesOf(member.live).filter(
      ({ slot }) => deletes(change) || edits.some((edit) => edit.loss && edit.slot === slot),
    );
    const last = await this.archives.lastOf(member, lost);
    const { command, backup = true } = this.scene;
    const storage = command !== 'down' && backup && (await this.archives.storageFor(member));
    if (!storage) return last;
    this.backups.set(member, storage);
    const leftOut = lost.filter(({ isBackedUp }) => !isBackedUp).map(({ name }) => name);
    return `${last}; is backed up to ${storage} first${leftOut.length > 0 ? `, without ${leftOut.join(', ')}` : ''}`;
  }

  private async obstacleToSnapshot({ live, declared }: Present, { edits }: Hardware): Promise<string | undefined> {
    const isMoved = declared?.node !== live.node && !declared?.ha;
    if (isMoved || edits.some(({ action }) => action === 'move')) return 'that would keep its volumes from being moved';
    const { hasFeature } = await this.api.get<{ hasFeature: number }>(`${guestPath(live)}/feature`, {
      feature: 'snapshot',
    });
    return hasFeature ? undefined : 'one of its volumes cannot have any';
  }

  /** The machines on which a step runs. */
  private playedBy(changes: readonly Change[]): string[] {
    const due = changes.filter(({ action }) => action === 'run').map(({ name }) => name);
    return planSteps(this.scene.site).steps.flatMap(({ name, hosts }) =>
      due.includes(name) ? Object.keys(hosts) : [],
    );
  }
}
