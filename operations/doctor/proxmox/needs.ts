// What a site expects to find on a cluster.
import { kubernetesClusters } from '../../../config/kubernetes/clusters';
import { copiesOf, type Guest, possibleNodes, type Proxmox, volumesOf } from '../../../config/proxmox/model';
import type { Place } from '../../../config/yaml/tree';
import type { ProxmoxSubject } from '../rule';

export interface StorageNeed {
  readonly guest: Guest;
  readonly node: string;
  readonly storage: string;
  /** `images`, `rootdir`, `iso`, `vztmpl`, `import`, `snippets` or `backup`. */
  readonly content: string;
  readonly at: Place;
  /** A file that must be there. */
  readonly file?: string;
  /** Whether it matters only until the guest is made. */
  readonly atCreation?: boolean;
  /** Whether `pve-prepare` turns the content type on. */
  readonly prepared: boolean;
}

/** Where the CSI driver may have to make a disk for one of these guests. */
export function* claimNeeds({ site, proxmox }: ProxmoxSubject): Iterable<StorageNeed> {
  for (const { at, proxmoxCsi, members } of kubernetesClusters(site)) {
    const guests = proxmox.guests.filter(({ name }) => members.some(({ machine }) => machine.name === name));
    for (const [index, storage] of proxmoxCsi?.storages.entries() ?? []) {
      const need = { storage, content: 'images', at: at.get('proxmox_csi', 'storages', index), prepared: false };
      for (const guest of guests) yield { ...need, guest, node: guest.node };
    }
  }
}

export function* storageNeeds(proxmox: Proxmox): Iterable<StorageNeed> {
  const { cluster, images } = proxmox;
  for (const { storage, guests, at } of proxmox.backups) {
    const need = { storage, content: 'backup', at: at.get('storage'), prepared: false };
    for (const guest of guests) for (const node of possibleNodes(guest)) yield { ...need, guest, node };
  }
  for (const guest of proxmox.guests) {
    const { node, at } = guest;
    const nodes = possibleNodes(guest);
    const own = (key: string, shared: string): Place => (at.has(key) ? at.get(key) : cluster.at.get(shared));
    const placeOf = (volume: string): Pick<StorageNeed, 'guest' | 'storage' | 'content'> => {
      const [storage = '', content = ''] = volume.split(/[:/]/);
      return { guest, storage, content };
    };

    for (const volume of volumesOf(guest)) {
      const { storage, at } = volume;
      const content = guest.kind === 'vm' ? 'images' : 'rootdir';
      for (const node of new Set([...nodes, ...copiesOf(volume, guest)])) {
        yield { guest, node, storage, content, at, prepared: true };
      }
    }
    if (guest.kind === 'container') {
      const { template: file } = guest;
      const at = own('template', 'lxc_template');
      if (file) yield { ...placeOf(file), node, at, file, atCreation: true, prepared: true };
      continue;
    }

    const { boot, iso, cloudInit, snippets } = guest;
    const image = boot.kind === 'image' ? images.get(boot.image) : undefined;
    const storage = boot.kind === 'talos' ? cluster.storageIso : image?.storage;
    const imageAt = image?.at.has('storage') ? image.at.get('storage') : cluster.at.get('storage_iso');
    if (storage) yield { guest, node, storage, content: 'import', at: imageAt, prepared: true };
    for (const node of nodes) {
      if (iso) yield { ...placeOf(iso), node, at: at.get('iso'), file: iso, prepared: true };
      const { vendorData, userData, networkData, metaData } = cloudInit || {};
      for (const file of [vendorData, userData, networkData, metaData].filter((file) => file !== undefined)) {
        yield snippets.some(({ volumeId }) => volumeId === file)
          ? { ...placeOf(file), node, at: cluster.at.get('storage_snippets'), prepared: true }
          : { ...placeOf(file), node, at: at.get('cloud_init'), file, prepared: false };
      }
    }
  }
}

/** Whether a deploy runs `pve-prepare` on this node or, with none named, on any. */
export function isPrepared({ site, proxmox }: ProxmoxSubject, node?: string): boolean {
  return (
    site.settings.steps && [...proxmox.nodes.values()].some(({ name, address }) => address && name === (node ?? name))
  );
}

/** The site's guests whose VMID is free, or is about to be. */
export async function guestsToCreate({ proxmox, live, remade = [] }: ProxmoxSubject): Promise<Guest[]> {
  const taken = new Set((await live.guests()).map(({ vmid }) => vmid));
  for (const { vmid } of remade) taken.delete(vmid);
  return proxmox.guests.filter(({ vmid, adopt }) => !adopt && !taken.has(vmid));
}
