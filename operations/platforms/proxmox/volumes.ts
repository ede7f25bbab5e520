// The volumes of live guests: which go with a guest, and whether the others have stayed.
import { isOn, parseProperties, parseSizeGb, type ProxmoxApi } from '../../../clients/proxmox/api';
import { LiveCluster } from '../../../clients/proxmox/cluster';
import { SiteformError } from '../../../lib/errors';
import type { Store } from '../../review/kind';
import { familiesOf } from './hardware';
import type { Sighting } from './identity';
import { locate, sight } from './observe';
import type { Present } from './roster';
import { type Edit, heldIn, occupantOf } from './slots/edits';
import { ownerOf } from './volume-id';

export interface Volume extends Store {
  /** A volume's id, or a path on the node. */
  readonly id: string;
  /** Absent if the guest's configuration does not have it. */
  readonly slot?: string;
  /** Whether a backup would hold it. @default false */
  readonly isBackedUp?: boolean;
}

/** With those that are detached, and without media and the cloud-init drive. */
export function volumesOf(live: Sighting): Volume[] {
  const { config } = live;
  const attached = familiesOf(live).flatMap((family) =>
    Object.keys(config).flatMap((name) => {
      const slot = { name, family, config };
      const occupant = family.store && family.slots.test(name) ? occupantOf(slot) : undefined;
      const held = occupant && family.fits?.(occupant) !== false && heldIn(slot);
      if (!held) return [];
      const { file: id = '', backup } = occupant;
      const isBackedUp = name.startsWith('mp') ? isOn(backup) && !id.startsWith('/') : isOn(backup, true);
      return { ...held, slot: name, id, isBackedUp };
    }),
  );
  const unused = Object.entries(config)
    .filter(([slot]) => /^unused\d+$/.test(slot))
    .map(([slot, text]) => ({ slot, text: parseProperties(text, 'file') }))
    .map(({ slot, text }) => ({ slot, name: slot, id: text.file ?? '', sizeGb: parseSizeGb(text.size) }));
  return [...attached, ...unused];
}

/** With a VM, the provider also deletes each volume that bears its VMID and is not in its configuration. */
export async function strayVolumesOf(api: ProxmoxApi, live: Sighting): Promise<Volume[]> {
  if (live.type !== 'qemu') return [];
  const cluster = new LiveCluster(api);
  const storages = (await cluster.storages(live.node)).filter(
    ({ active, content }) => active && /images/.test(content),
  );
  const ids = await Promise.all(storages.map(({ storage }) => cluster.files(live.node, storage, 'images')));
  const known = new Set(volumesOf(live).map(({ id }) => id));
  return ids
    .flatMap((each) => each ?? [])
    .filter((id) => ownerOf(id) === live.vmid && !known.has(id) && !id.includes('cloudinit'))
    .map((id) => ({ id, name: id }));
}

/** Throws if a guest lacks a volume that its edits were to leave it. Says what has become of the others. */
export async function confirmVolumes(
  api: ProxmoxApi,
  { name, live }: Present,
  edits: readonly Edit[],
  site: string,
): Promise<string[]> {
  const now = await sight(api, await locate(api, live.vmid));
  const [had, has] = [volumesOf(live), volumesOf(now)];
  const kept = had.filter(({ slot }) => !edits.some((edit) => edit.loss && edit.slot === slot));
  const moved = now.node === live.node ? edits.filter(({ action }) => action === 'move') : had;
  const problems = [
    ...misplaced(
      kept,
      has,
      moved.map(({ slot = '' }) => slot),
    ),
    ...(await missing(api, now, has)),
  ];
  if (problems.length > 0) {
    throw new SiteformError(
      `\`${name}\` was to keep its volumes, but ${problems.join('; ')}.\n` +
        `Look at VMID ${live.vmid} in Proxmox before its guest writes to them, and then run \`siteform plan ${site}\`.`,
    );
  }
  return has
    .filter(
      ({ id, slot }) => slot?.startsWith('unused') && had.some((volume) => volume.id === id && !kept.includes(volume)),
    )
    .map(({ id, slot }) => `${id} stays with ${name} as ${slot}. Remove it there to free its space.`);
}

/** What is wrong with the volumes that were to stay. Those in the slots `renamed` may have been given other ids. */
export function misplaced(kept: readonly Volume[], now: readonly Volume[], renamed: readonly string[]): string[] {
  const attached = (volumes: readonly Volume[], id: string): number => volumes.filter((each) => each.id === id).length;
  return kept.flatMap(({ id, slot = '' }) => {
    // Proxmox numbers unused volumes as it likes.
    const isThere = now.some(
      (each) => (slot.startsWith('unused') || each.slot === slot) && (each.id === id || renamed.includes(slot)),
    );
    if (!isThere) return `${id} is no longer in ${slot}`;
    return attached(now, id) > attached(kept, id) && !renamed.includes(slot) ? `${id} is attached twice` : [];
  });
}

/** Those of a guest's own volumes that their storages do not list. Asking for one by its id fails while it is inactive. */
async function missing(api: ProxmoxApi, live: Sighting, volumes: readonly Volume[]): Promise<string[]> {
  const cluster = new LiveCluster(api);
  const nameOf = (id: string): string => id.replace(/^.*[:/]/, '');
  const problems = volumes
    .filter(({ id }) => ownerOf(id) === live.vmid)
    .map(async ({ id }) => {
      const [storage = ''] = id.split(':');
      const listed = await cluster.files(live.node, storage, live.type === 'qemu' ? 'images' : 'rootdir');
      const own = listed?.filter((each) => ownerOf(each) === live.vmid).map(nameOf);
      return own && !own.includes(nameOf(id)) ? [`its storage no longer has ${id}`] : [];
    });
  return (await Promise.all(problems)).flat();
}
