// The files that the hosts step writes to a storage. It deletes none, so a deploy does.
import { LiveCluster } from '../../../clients/proxmox/cluster';
import { isPackedDisk, possibleNodes, volumeOf } from '../../../config/proxmox/model';
import { imageUsesOf } from '../../../config/proxmox/model/downloads';
import type { Change } from '../../review/changes';
import { OUTSIDE, removalOf } from '../outside';
import type { Judgement, Survey } from '../platform';
import { pageAt } from './link';
import type { Muster } from './muster';

/** A node and a volume id, joined by a space. */
type File = string;

export class PlacedFiles implements Survey {
  private readonly unpacked: Set<File>;
  private readonly stale: readonly File[];

  constructor(private readonly at: Muster) {
    const { proxmox, scene, page, offline } = at;
    const uses = imageUsesOf(proxmox).filter(({ image }) => isPackedDisk(image));
    const wanted = uses.map(({ node, image }) => `${node} ${volumeOf(image)}`);
    this.unpacked = new Set([...(page?.unpacked ?? []), ...wanted]);
    const isWanted = (file: File): boolean => {
      const [node = '', volume = ''] = file.split(' ');
      const isShared = scene.site.proxmox?.storages.get(volume.replace(/:.*/, ''))?.shared;
      return offline.has(node) || wanted.some((each) => (isShared ? each.endsWith(` ${volume}`) : each === file));
    };
    this.stale = [...this.unpacked].filter((file) => scene.command === 'down' || (!scene.only && !isWanted(file)));
  }

  async judge(changes: readonly Change[]): Promise<Judgement> {
    const removals: Change[] = [];
    for (const file of this.stale) {
      if (await this.pathOf(file)) removals.push(removalOf(OUTSIDE.image, file.replace(/(\S+) .*\/(.*)/, '$2 on $1')));
    }
    return { changes: [...changes, ...removals] };
  }

  /** Before their storage may go. Nothing needs an image once its VM is made. */
  async beforeApply(): Promise<void> {
    for (const file of this.stale) {
      await this.remove(file);
      this.unpacked.delete(file);
    }
  }

  /** A VM does not start without its snippets, so they stay until the whole site has gone. */
  async afterApply(): Promise<void> {
    const { scene, members } = this.at;
    for (const { declared: vm, stranger } of scene.command === 'down' ? members : []) {
      if (vm?.kind !== 'vm' || stranger) continue;
      for (const { volumeId } of vm.snippets)
        for (const node of volumeId ? possibleNodes(vm) : []) await this.remove(`${node} ${volumeId}`);
    }
  }

  page(): unknown {
    return this.unpacked.size > 0 ? pageAt(this.at, { unpacked: [...this.unpacked].sort() }) : undefined;
  }

  private async remove(file: File): Promise<void> {
    const path = await this.pathOf(file);
    if (path) await this.at.api.delete(path);
  }

  /** Undefined unless it is there, and the token may delete it. */
  private async pathOf(file: File): Promise<string | undefined> {
    const [node = '', volume = ''] = file.split(' ');
    const [storage = '', content = ''] = volume.split(/[:/]/);
    const live = new LiveCluster(this.at.api);
    const found = (await live.isOnline(node)) && (await live.storage(node, storage));
    if (!found || !found.active || !found.content.includes(content)) return undefined;
    if (!(await live.may(`/storage/${storage}`, 'Datastore.Allocate'))) return undefined;
    const isThere = (await live.files(node, storage, content))?.includes(volume);
    return isThere ? `/nodes/${node}/storage/${storage}/content/${encodeURIComponent(volume)}` : undefined;
  }
}
