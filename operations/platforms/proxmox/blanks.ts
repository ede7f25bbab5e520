// With the state lost too, only a backup tells that a guest has been there. A blank one would have its job prune those backups.
import { SiteformError } from '../../../lib/errors';
import { allOf } from '../../../lib/wording';
import type { Change } from '../../review/changes';
import type { Judgement, Survey } from '../platform';
import { Archives } from './archives';
import { judgeAbsence } from './judge';
import { pageAt } from './link';
import type { Muster } from './muster';
import type { Member } from './roster';
import { isStorage } from './storages';

export class Blanks implements Survey {
  first?: Survey['first'];
  /** Whether no whole deploy has succeeded since the state was empty. */
  private isFresh: boolean;

  constructor(private readonly at: Muster) {
    const { scene, page, proxmox } = at;
    this.isFresh = proxmox.backups.length > 0 && (scene.state.serial === 0 || Boolean(page?.isFresh));
  }

  async judge(changes: readonly Change[]): Promise<Judgement> {
    const { scene, members, proxmox, has } = this.at;
    const created = new Map(changes.filter(({ action }) => action === 'create').map((each) => [each.address, each]));
    const anew = this.isFresh
      ? members.filter(({ address, recorded, live }) => !recorded && !live && created.has(address))
      : [];
    const verdicts = await this.verdictsOn(anew, created);

    // One that a guest of the site is to serve cannot be made first.
    const unseen = proxmox.backups
      .map(({ storage }) => proxmox.storages.get(storage))
      .filter(
        (storage) => !anew.some(({ declared }) => declared?.address && declared.address === storage?.create?.server),
      );
    const targets = [...created.keys()].filter(
      (address) =>
        isStorage(address) && has(address) && unseen.some((each) => each?.name === scene.stack.block(address)?.id),
    );
    if (anew.length > 0 && targets.length > 0)
      this.first = { targets, confirm: () => this.refuseBlanks(anew, created) };
    return {
      changes: changes.map(
        (change) => verdicts.find((each) => each.change?.address === change.address)?.change ?? change,
      ),
      refusals: verdicts.flatMap(({ refusals }) => refusals),
    };
  }

  async afterApply(): Promise<void> {
    const { scene, offline } = this.at;
    this.isFresh &&= scene.only !== undefined || offline.size > 0;
  }

  page(): unknown {
    return this.isFresh ? pageAt(this.at, { isFresh: true }) : undefined;
  }

  private async verdictsOn(
    anew: readonly Member[],
    created: ReadonlyMap<string, Change>,
  ): Promise<ReturnType<typeof judgeAbsence>[]> {
    const { api, proxmox, scene } = this.at;
    const archives = new Archives(api, proxmox, scene.state);
    const backups = await Promise.all(anew.map((member) => archives.best(member)));
    return anew.flatMap((member, index) =>
      backups[index] ? judgeAbsence(member, created.get(member.address), scene, backups[index]) : [],
    );
  }

  private async refuseBlanks(anew: readonly Member[], created: ReadonlyMap<string, Change>): Promise<void> {
    const refusals = (await this.verdictsOn(anew, created)).flatMap((verdict) => verdict.refusals);
    if (refusals.length === 0) return;
    const finding = `the storage that has just been added holds backups of ${allOf(refusals.map(({ name }) => name))}, so no guest was made`;
    throw new SiteformError([`${finding}.`, ...refusals.map(({ help }) => `${help}.`)].join('\n'));
  }
}
