import { imageUsesOf } from '../../../../config/proxmox/model/downloads';
import { fileNameOf } from '../../../../config/proxmox/spec/guest';
import { HARMLESS } from '../../../review/kind';
import type { ProxmoxKind } from '../kind';

export const download: ProxmoxKind = {
  ...HARMLESS,
  type: 'proxmox_download_file',
  label: 'image',
  // A download is named after its image, and unless the storage is shared after its node too.
  declaredIn: ({ proxmox }) =>
    (proxmox ? imageUsesOf(proxmox) : []).flatMap(({ image: { name, at }, node }) => [
      { name, at },
      { name: `${name}_${node}`, at },
    ]),
  async find({ node_name: node, datastore_id: storage, content_type: content, file_name: file }, { list, ownerTag }) {
    if (!String(file).startsWith(fileNameOf(ownerTag, ''))) return undefined;
    const id = `${storage}:${content}/${file}`;
    const files = await list(`/nodes/${node}/storage/${storage}/content`);
    return files?.some(({ volid }) => volid === id) ? { id } : undefined;
  },
};
