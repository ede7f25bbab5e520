import { Construct } from 'constructs';
import { DownloadFile } from '../../providers/generated/proxmox/download-file';
import { named } from '../terraform';
import type { OnCluster } from './cluster';

export interface ImageProps extends OnCluster {
  /** The node that downloads it. */
  readonly node: string;
  /** It must allow the content type. */
  readonly storage: string;
  /** `import` is a plain disk image, which Proxmox takes from 8.4 on. @default 'import' */
  readonly content?: 'import' | 'iso' | 'vztmpl';
  readonly url: string;
  /** For an ISO that Proxmox is to unpack. @default - none */
  readonly packing?: string;
  /** Its name on the storage. That of a disk ends in `.qcow2`, `.raw` or `.vmdk`. */
  readonly fileName: string;
  /** `<algorithm>:<digest>`. @default - not verified */
  readonly checksum?: string;
}

/** A file that Proxmox downloads: a disk for VMs to copy, an ISO, or a container template. */
export class Image extends Construct {
  readonly resource: DownloadFile;
  /** Plain text and no reference: were the download replaced, a reference would replace every VM made from it. */
  readonly volumeId: string;

  constructor(scope: Construct, id: string, props: ImageProps) {
    super(scope, id);
    const [checksumAlgorithm, checksum] = props.checksum?.split(':') ?? [];
    const { content = 'import' } = props;
    this.volumeId = `${props.storage}:${content}/${props.fileName}`;
    this.resource = new DownloadFile(this, 'download', {
      nodeName: props.node,
      datastoreId: props.storage,
      contentType: content,
      decompressionAlgorithm: props.packing,
      provider: props.cluster?.aliased,
      url: props.url,
      fileName: props.fileName,
      checksum,
      checksumAlgorithm,
      // Otherwise each new upload behind the same URL plans a new download.
      overwrite: false,
    });
    named(this.resource, id);
  }
}

/** A disk to copy: an `Image`, or a file that is on the storage by other means. */
export interface DiskImage {
  readonly volumeId: string;
  readonly resource?: DownloadFile;
}
