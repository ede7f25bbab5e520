import { HARMLESS } from '../../../review/kind';
import type { HetznerKind } from '../kind';
import { eachVolume } from './volume';

export const volumeAttachment: HetznerKind = {
  ...HARMLESS,
  type: 'hcloud_volume_attachment',
  label: 'volume attachment',
  declaredIn: eachVolume,
  *found({ hetzner, find }) {
    for (const { name, volumes } of hetzner.servers) {
      for (const { id } of volumes) {
        const volume = find('volumes', id);
        if (volume?.server && volume.server === find('servers', name)?.id) yield [id, { id: String(volume.id) }];
      }
    }
  },
};
