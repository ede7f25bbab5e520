// The files that the hosts step writes to a storage. It deletes none, so a deploy does.
import { instancesIn } from '../../../clients/engine/state';
import { LiveCluster } from '../../../clients/proxmox/cluster';
import { isPackedDisk, volumeOf } from '../../../config/proxmox/model';
import { imageUsesOf } from '../../../config/proxmox/model/downloads';
import type { Change } from '../../review/changes';
import { OUTSIDE, removalOf } from '../outside';
import type { Judgement, Survey } from '../platform';
import type { Repair } from '../repair';
import { pageAt } from './link';
import type { Muster } from './muster';
import { usersOf } from './users';

/** A node and a volume id, joined by a space. */
type File = string;

function partsOf(file: File): { node: string; volume: string; storage: string; content: string } {
  const [node = '', volume = ''] = file.split(' ');
  const [storage = '', content = ''] = volume.split(/[:/]/);
  return { node, volume, storage, content };
}

/** Undefined where the token cannot tell, or may not delete it. */
async function exists(file: File, live: LiveCluster): Promise<boolean | undefined> {
  const { node, volume, storage, content } = partsOf(file);
  const found = (await live.isOnline(node)) && (await live.storage(node, storage));
  if (!found || !found.active || !found.content.includes(content)) return undefined;
  if (!(await live.may(`/storage/${storage}`, 'Datastore.Allocate'))) return undefined;
  return (await live.files(node, storage, content))?.includes(volume);
}

export class PlacedFiles implements Survey {
  private readonly unpacked: Set<File>;
  private readonly stale: readonly File[];
  private snippets: readonly File[] = [];

  private constructor(
    private readonly at: Muster,
    wanted: readonly File[],
    readonly repairs: readonly Repair[],
  ) {
    const { scene, page, offline } = at;
    this.unpacked = new Set([...(page?.unpacked ?? []), ...wanted]);
    const isWanted = (file: File): boolean => {
      const { node, volume, storage } = partsOf(file);
      const isShared = scene.site.proxmox?.storages.get(storage)?.shared;
      return offline.has(node) || wanted.some((each) => (isShared ? partsOf(each).volume === volume : each === file));
    };
    this.stale = [...this.unpacked].filter((file) => scene.command === 'down' || (!scene.only && !isWanted(file)));
  }

  /** The step is due again if an image that it has unpacked is gone. */
  static async of(at: Muster): Promise<PlacedFiles> {
    const uses = imageUsesOf(at.proxmox).filter(({ image }) => isPackedDisk(image));
    const wanted = uses.map(({ node, image }) => `${node} ${volumeOf(image)}`);
    const live = new LiveCluster(at.api);
    const isGone = (await Promise.all(wanted.map((file) => exists(file, live)))).includes(false);
    const step = `null_resource.step-pve-prepare${at.proxmox.cluster.suffix}`;
    const again: Repair = {
      apply: (state) => void Object.assign(instancesIn(state).get(step) ?? {}, { status: 'tainted' }),
    };
    return new PlacedFiles(at, wanted, isGone && at.scene.command !== 'down' ? [again] : []);
  }

  async judge(changes: readonly Change[]): Promise<Judgement> {
    const live = new LiveCluster(this.at.api);
    const existing = async (files: readonly File[]): Promise<File[]> =>
      (await Promise.all(files.map(async (file) => ((await exists(file, live)) ? file : [])))).flat();
    this.snippets = await this.unused(await existing(this.snippetsToGo()), changes);
    const nameOf = (file: File): string => file.replace(/(\S+) .*\/(.*)/, '$2 on $1');
    const removals = [
      ...(await existing(this.stale)).map((file) => removalOf(OUTSIDE.image, nameOf(file))),
      ...this.snippets.map((file) => removalOf(OUTSIDE.snippet, nameOf(file))),
    ];
    return { changes: [...changes, ...removals] };
  }

  /** Before their storage may go. Nothing needs an image once its VM is made. */
  async beforeApply(): Promise<void> {
    for (const file of this.stale) {
      await this.remove(file);
      this.unpacked.delete(file);
    }
  }

  async afterApply(): Promise<void> {
    for (const file of this.snippets) await this.remove(file);
  }

  page(): unknown {
    return this.unpacked.size > 0 ? pageAt(this.at, { unpacked: [...this.unpacked].sort() }) : undefined;
  }

  /** A VM does not start without its snippets, so they stay until the whole site goes. The step writes them to every node. */
  private snippetsToGo(): File[] {
    const { scene, proxmox } = this.at;
    const volumes =
      scene.command === 'down'
        ? proxmox.vms.flatMap(({ snippets }) => snippets).flatMap(({ volumeId }) => volumeId ?? [])
        : [];
    return volumes.flatMap((volume) => [...proxmox.nodes.keys()].map((node) => `${node} ${volume}`));
  }

  /** A clone or a restored copy has its source's. */
  private async unused(files: readonly File[], changes: readonly Change[]): Promise<File[]> {
    const users = files.length > 0 ? await usersOf({ isIn: (key) => key === 'cicustom' }, changes, this.at) : [];
    return files.filter((file) => !users.some(({ config }) => String(config.cicustom).includes(partsOf(file).volume)));
  }

  private async remove(file: File): Promise<void> {
    const { node, volume, storage } = partsOf(file);
    // On a shared storage, it has gone with another node's.
    if (!(await exists(file, new LiveCluster(this.at.api)))) return;
    await this.at.api.delete(`/nodes/${node}/storage/${storage}/content/${encodeURIComponent(volume)}`);
  }
}
