import { Construct } from 'constructs';
import { indexByName } from '../config/format/file';
import type { Server } from '../config/hetzner/model';
import type { Site } from '../config/model';
import { fileNameOf } from '../config/proxmox/spec/guest';
import {
  diskImageUrl,
  IMAGE_FACTORY,
  imageName,
  shortId,
  snapshotSelector,
  type TalosImage,
} from '../config/talos/image';
import type { Talos, TalosNode } from '../config/talos/model';
import { HetznerSnapshot } from '../constructs/hetzner/snapshot';
import { TalosSchematic } from '../constructs/talos/schematic';
import { dependOn, literal } from '../constructs/terraform';
import { lookUp } from '../lib/records';
import { TalosProvider } from '../providers/generated/talos/provider';
import type { TalosBoot } from './proxmox';

/** What a site's Talos machines boot from. Each schematic, download and lookup is made once, and only if it is used. */
export class TalosImages extends Construct {
  private readonly nodes: ReadonlyMap<string, TalosNode>;

  constructor(
    scope: Construct,
    { clusters, imageFactoryUrl }: Talos,
    private readonly site: Site,
  ) {
    super(scope, 'talos-images');
    const ownFactory = imageFactoryUrl === IMAGE_FACTORY ? undefined : literal(imageFactoryUrl);
    new TalosProvider(this, 'provider', { imageFactoryUrl: ownFactory });
    this.nodes = indexByName(clusters.flatMap(({ nodes }) => nodes));
  }

  /** Undefined for a schematic that the site gives by its id. */
  schematic({ schematic }: TalosImage): TalosSchematic | undefined {
    const { text } = schematic;
    return text === undefined
      ? undefined
      : this.once(shortId(schematic), (id) => new TalosSchematic(this, id, { text }));
  }

  readonly bootVm: TalosBoot = (vm, proxmox) => {
    const { image, agent } = lookUp(this.nodes, vm.name);
    const { storageIso = '', ownerTag = '' } = this.site.proxmox?.cluster ?? {};
    const download = proxmox.image(imageName(image), {
      node: vm.node,
      storage: storageIso,
      url: literal(diskImageUrl(image)),
      fileName: fileNameOf(ownerTag, `${imageName(image)}.qcow2`),
    });
    dependOn(download.resource, this.schematic(image)?.resource);
    return { image: download, agent };
  };

  snapshot({ name, imageSelector, architecture }: Server): HetznerSnapshot {
    const { image } = lookUp(this.nodes, name);
    const selector = literal(imageSelector ?? snapshotSelector(image));
    return this.once(
      imageSelector ? name : imageName(image),
      (id) => new HetznerSnapshot(this, id, { selector, architecture }),
    );
  }

  private once<T extends Construct>(id: string, make: (id: string) => T): T {
    return (this.node.tryFindChild(id) as T | undefined) ?? make(id);
  }
}
