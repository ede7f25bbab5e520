// What a site keeps on which storage, and on which nodes.
import type { Place } from '../../yaml/tree';
import type { Guest, Proxmox } from '.';
import { imageUsesOf } from './downloads';
import { possibleNodes } from './guest';
import { copiesOf, volumesOf } from './volumes';

export interface StorageNeed {
  /** Absent for a template. */
  readonly guest?: Guest;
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

export function* storageNeeds(proxmox: Proxmox): Iterable<StorageNeed> {
  const { cluster } = proxmox;
  for (const {
    guest,
    node,
    image: { storage, content, at },
  } of imageUsesOf(proxmox)) {
    const place = at.has('storage') ? at.get('storage') : cluster.at.get('storage_iso');
    if (storage) yield { guest, node, storage, content, at: place, prepared: true };
  }
  for (const { storage, copies, at } of proxmox.templates.values()) {
    for (const { name: node } of copies)
      yield { node, storage, content: 'images', at: at.get('storage'), prepared: true };
  }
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
      if (file && !guest.image) yield { ...placeOf(file), node, at, file, atCreation: true, prepared: true };
      continue;
    }

    const { boot, discs, cloudInit, snippets } = guest;
    const storage = boot.kind === 'talos' && cluster.storageIso;
    if (storage) yield { guest, node, storage, content: 'import', at: cluster.at.get('storage_iso'), prepared: true };
    for (const node of nodes) {
      for (const { key, image, volumeId: file } of discs) {
        if (file && !image) yield { ...placeOf(file), node, at: at.get(key), file, prepared: true };
      }
      const { vendorData, userData, networkData, metaData } = cloudInit || {};
      for (const file of [vendorData, userData, networkData, metaData].filter((file) => file !== undefined)) {
        yield snippets.some(({ volumeId }) => volumeId === file)
          ? { ...placeOf(file), node, at: cluster.at.get('storage_snippets'), prepared: true }
          : { ...placeOf(file), node, at: at.get('cloud_init'), file, prepared: false };
      }
    }
  }
}
