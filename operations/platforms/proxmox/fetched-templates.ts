// The container templates that Proxmox offers, on nodes that no step reaches. The provider can only fetch by URL.
import { LiveCluster } from '../../../clients/proxmox/cluster';
import { templateUsesOf } from '../../../config/proxmox/model/downloads';
import type { Change } from '../../review/changes';
import { OUTSIDE, removalOf } from '../outside';
import type { Judgement, Survey } from '../platform';
import { existing, exists, type File, nameOf, partsOf, remove, staleOf } from './files';
import { pageAt } from './link';
import type { Muster } from './muster';

export class FetchedTemplates implements Survey {
  private readonly fetched: Set<File>;
  private readonly stale: readonly File[];
  private missing: readonly File[] = [];

  constructor(private readonly at: Muster) {
    this.fetched = new Set(at.page?.fetched);
    const wanted = templateUsesOf(at.proxmox).map(({ node, template }) => `${node} ${template}`);
    this.stale = staleOf(this.fetched, wanted, at);
  }

  async judge(changes: readonly Change[]): Promise<Judgement> {
    const { api, proxmox, scene } = this.at;
    const live = new LiveCluster(api);
    const made = changes.filter(({ action }) => action === 'create' || action === 'replace').map(({ name }) => name);
    const missing = new Set<File>();
    for (const { name, node, template } of templateUsesOf(proxmox)) {
      if (!made.includes(name) || (scene.site.settings.steps && proxmox.nodes.get(node)?.address)) continue;
      const file = `${node} ${template}`;
      if ((await exists(file, live)) === false && (await live.canFetch(node, template))) missing.add(file);
    }
    this.missing = [...missing];
    const fetches = this.missing.map((file) => removalOf(OUTSIDE.template, nameOf(file), { action: 'create' }));
    const removals = (await existing(this.stale, live)).map((file) => removalOf(OUTSIDE.template, nameOf(file)));
    return { changes: [...fetches, ...changes, ...removals] };
  }

  /** Nothing needs a template once its container is made. */
  async beforeApply(): Promise<void> {
    const { api } = this.at;
    for (const file of this.stale) {
      await remove(file, api);
      this.fetched.delete(file);
    }
    for (const file of this.missing) {
      // On a shared storage, it has come with another node's.
      if (await exists(file, new LiveCluster(api))) continue;
      const { node, storage, name } = partsOf(file);
      await api.post(`/nodes/${node}/aplinfo`, { storage, template: name });
      this.fetched.add(file);
    }
  }

  page(): unknown {
    return this.fetched.size > 0 ? pageAt(this.at, { fetched: [...this.fetched].sort() }) : undefined;
  }
}
