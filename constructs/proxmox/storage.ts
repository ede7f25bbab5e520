import type { TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import { type ContentType, CREATABLE, type StorageTarget } from '../../config/proxmox/spec/storage';
import { StorageCifs } from '../../providers/generated/proxmox/storage-cifs';
import { StorageDirectory } from '../../providers/generated/proxmox/storage-directory';
import { StorageLvmthin } from '../../providers/generated/proxmox/storage-lvmthin';
import { StorageNfs } from '../../providers/generated/proxmox/storage-nfs';
import { StoragePbs } from '../../providers/generated/proxmox/storage-pbs';
import { StorageZfspool } from '../../providers/generated/proxmox/storage-zfspool';
import { type OnCluster, placed } from './cluster';

export type StorageProps = StorageTarget &
  OnCluster & {
    /** @default - all */
    readonly nodes?: readonly string[];
    /** @default - all that its type can hold */
    readonly content?: readonly ContentType[];
  };

/**
 * For a new secret the provider would delete a storage, and with it Proxmox's copy of the key. Any other change to a
 * backup server's ends in an error. `siteform up` makes these in place.
 */
const LEFT_TO_UP = ['password', 'encryption_key', 'fingerprint', 'nodes', 'content', 'disable'];

/** An entry in Proxmox's list of storages. It formats nothing, and its data stays when it goes. */
export class Storage extends Construct {
  readonly resource: TerraformResource;

  constructor(
    scope: Construct,
    readonly name: string,
    props: StorageProps,
  ) {
    super(scope, name);
    this.resource = placed(resourceOf(this, name, props), name, props);
  }
}

function resourceOf(scope: Construct, id: string, props: StorageProps): TerraformResource {
  const { nodes, content = CREATABLE[props.type].content } = props;
  const common = { id, nodes: nodes?.toSorted(), content: content.toSorted() };
  switch (props.type) {
    case 'dir':
      return new StorageDirectory(scope, 'storage', { ...common, path: props.path, shared: props.shared ?? false });
    case 'nfs':
      return new StorageNfs(scope, 'storage', { ...props, ...common });
    case 'cifs':
      return new StorageCifs(scope, 'storage', { ...props, ...common, lifecycle: { ignoreChanges: ['password'] } });
    case 'pbs':
      return new StoragePbs(scope, 'storage', { ...props, ...common, lifecycle: { ignoreChanges: LEFT_TO_UP } });
    case 'zfspool':
      return new StorageZfspool(scope, 'storage', { ...common, zfsPool: props.pool, thinProvision: true });
    case 'lvmthin':
      return new StorageLvmthin(scope, 'storage', { ...common, volumeGroup: props.volumeGroup, thinPool: props.pool });
  }
}
