import type { LiveCluster } from '../../../clients/proxmox/cluster';
import { splitList } from '../../../clients/proxmox/properties';
import type { LiveStorage } from '../../../clients/proxmox/types';
import { FILE_BASED } from '../../../config/proxmox/spec/storage';
import { SiteformError } from '../../../lib/errors';
import { unlessHidden } from './access';

const DISK_GB = 16;
/** The image is 3 GB when it is unpacked, and a disk cannot be smaller than its image. */
const LEAST_DISK_GB = 4;
const IMAGE_GB = 1;
/** Their disks are made elsewhere. */
const FIXED_DISKS = ['iscsi', 'iscsidirect'];

export interface Storages {
  readonly disks: string;
  readonly diskGb: number;
  readonly images: string;
  /** What must be run on the host before `images` takes one. */
  readonly command?: string;
}

const freeGb = ({ avail = 0 }: LiveStorage): number => Math.floor(avail / 2 ** 30);
const takes = (type: string, { content }: LiveStorage): boolean => splitList(content).includes(type);

export async function chooseStorages(live: LiveCluster, node: string): Promise<Storages> {
  // The node's own first, and then the emptiest.
  const active = (await live.storages(node))
    .filter(({ active }) => active)
    .sort((a, b) => (a.shared ?? 0) - (b.shared ?? 0) || freeGb(b) - freeGb(a) || a.storage.localeCompare(b.storage));
  const allowed = async (privilege: string, fits: (storage: LiveStorage) => boolean): Promise<LiveStorage[]> => {
    const fitting = active.filter(fits);
    const held = await Promise.all(fitting.map(({ storage }) => live.may(`/storage/${storage}`, privilege)));
    return fitting.filter((_, index) => held[index]);
  };
  const refuse = async (what: string, privilege: string, advice: string): Promise<never> => {
    throw new SiteformError(
      `\`${node}\` has no storage for ${what}.\n${await unlessHidden(live, '/storage', privilege, advice)}.`,
    );
  };

  const forDisks = await allowed(
    'Datastore.AllocateSpace',
    (each) => takes('images', each) && !FIXED_DISKS.includes(each.type) && freeGb(each) >= LEAST_DISK_GB,
  );
  const disks =
    forDisks.find((each) => freeGb(each) >= DISK_GB) ??
    forDisks[0] ??
    (await refuse(
      "a VM's disk",
      'Datastore.AllocateSpace',
      `It takes an active one with the content \`images\` and ${LEAST_DISK_GB} GB free: see \`pvesm status\` on the host`,
    ));

  const forFiles = await allowed(
    'Datastore.AllocateTemplate',
    (each) => FILE_BASED.includes(each.type) && freeGb(each) >= IMAGE_GB,
  );
  const images =
    forFiles.find((each) => takes('import', each)) ??
    forFiles.find((each) => takes('iso', each)) ??
    forFiles[0] ??
    (await refuse(
      'a cloud image',
      'Datastore.AllocateTemplate',
      `It takes an active one for files, such as \`local\`, with ${IMAGE_GB} GB free: see \`pvesm status\` on the host`,
    ));

  // Proxmox's installer turns `import` on from version 9. Before that, and after an upgrade, it is off.
  const content = [...splitList(images.content), 'import'].sort().join(',');
  return {
    disks: disks.storage,
    diskGb: Math.min(DISK_GB, freeGb(disks)),
    images: images.storage,
    command: takes('import', images) ? undefined : `pvesm set ${images.storage} --content ${content}`,
  };
}
