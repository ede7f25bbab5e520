import { digest } from '../../../lib/digest';
import { byName, type Declared, declared, type Parsed } from '../../format/file';
import type { ProxmoxFile } from '../schema';
import { fileNameOf } from '../spec/guest';

export interface Image extends Declared {
  readonly url: string;
  readonly storage?: string;
  /** The content type that it has on a storage. */
  readonly content: 'import' | 'iso' | 'vztmpl';
  /** The ending of a file that must be unpacked. A container template stays as it is. */
  readonly packing?: 'xz' | 'gz' | 'zst';
  /** Its name on the storage. */
  readonly fileName: string;
  /** `<algorithm>:<digest>` */
  readonly checksum?: string;
}

export interface Template extends Declared {
  readonly image: string;
  readonly storage: string;
  readonly diskGb: number;
  /** One for each node, by that node's name. */
  readonly copies: readonly (Declared & { readonly vmid: number })[];
}

/** Proxmox unpacks no disk, so the hosts step does. */
export function isPackedDisk({ content, packing }: Image): boolean {
  return content === 'import' && packing !== undefined;
}

/** `storage:content/name` */
export function volumeOf({ storage, content, fileName }: Image): string {
  return `${storage}:${content}/${fileName}`;
}

export function resolveImages({ value, at }: Parsed<ProxmoxFile>, ownerTag: string): Image[] {
  return declared(value.images, at.get('images')).map(({ format, ...image }): Image => {
    const path = new URL(image.url).pathname;
    const [stem, common] = [
      fileNameOf(ownerTag, image.name),
      { ...image, storage: image.storage ?? value.cluster.storage_iso },
    ];
    const [tar] = /\.tar\.(gz|xz|zst|bz2)$/.exec(path) ?? [];
    if (tar) return { ...common, content: 'vztmpl', fileName: stem + tar };

    const [, unpacked = path, ending] = /^(.*)\.(xz|gz|zst)$/.exec(path) ?? [];
    const packing = ending as Image['packing'];
    if (/\.iso$/i.test(unpacked)) return { ...common, content: 'iso', packing, fileName: `${stem}.iso` };
    // A cloud image's `.img` is qcow2, which is packed in itself. One that is packed again is raw.
    const usual = /\.(raw|vmdk)$/.exec(unpacked)?.[1] ?? (packing && unpacked.endsWith('.img') ? 'raw' : 'qcow2');
    // The step knows a file by its name alone.
    const version = packing ? `-${digest([image.url, image.checksum]).slice(0, 8)}` : '';
    return { ...common, content: 'import', packing, fileName: `${stem}${version}.${format ?? usual}` };
  });
}

export function resolveTemplates({ value, at }: Parsed<ProxmoxFile>): Template[] {
  return declared(value.templates, at.get('templates')).map(({ name, at, image, storage, disk_gb: diskGb, vmids }) => {
    const copies = Object.entries(vmids).map(([node, vmid]) => ({ name: node, vmid, at: at.get('vmids', node) }));
    return { name, at, image, storage, diskGb, copies: copies.sort(byName) };
  });
}
