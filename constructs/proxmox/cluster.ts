import { TerraformLocal, type TerraformResource, TerraformStack, TerraformVariable } from 'cdktf';
import { Construct } from 'constructs';
import { VOUCHED_VMIDS } from '../../config/proxmox/spec/guest';
import { addressName } from '../../lib/terraform-name';
import { DataProxmoxVirtualEnvironmentContainers } from '../../providers/generated/proxmox/data-proxmox-virtual-environment-containers';
import { DataProxmoxVirtualEnvironmentVms } from '../../providers/generated/proxmox/data-proxmox-virtual-environment-vms';
import { ProxmoxProvider } from '../../providers/generated/proxmox/provider';
import { dependOn, named, RawBlock } from '../terraform';

export interface ProxmoxClusterProps {
  /** @default - `PROXMOX_VE_ENDPOINT` */
  readonly endpoint?: string;
  /** Accept the API's certificate unverified. @default - `PROXMOX_VE_INSECURE` */
  readonly insecure?: boolean;
  /** The tag that tells this stack's guests from all others. @default - `siteform-<stack>` */
  readonly ownerTag?: string;
}

/** An expression for what the cluster holds at the start of a plan: each guest and template, by VMID. */
export const LIVE_GUESTS = 'local.proxmox_guests';

/** The connection to a Proxmox cluster or standalone host. A stack has one, and every guest is given it. */
export class ProxmoxCluster extends Construct {
  readonly provider: ProxmoxProvider;
  readonly ownerTag: string;
  private readonly lastOnStorage = new Map<string, TerraformResource>();

  constructor(scope: Construct, id: string, props: ProxmoxClusterProps = {}) {
    super(scope, id);
    this.ownerTag = props.ownerTag ?? `siteform-${TerraformStack.of(this).node.id.toLowerCase()}`;
    this.provider = new ProxmoxProvider(this, 'provider', { endpoint: props.endpoint, insecure: props.insecure });

    const description = 'Set by siteform for guests that it has compared with the cluster. Leave it empty.';
    named(new TerraformVariable(this, 'vouched', { type: 'list(number)', default: [], description }), VOUCHED_VMIDS);
    named(new DataProxmoxVirtualEnvironmentVms(this, 'vms'), 'all');
    named(new DataProxmoxVirtualEnvironmentContainers(this, 'containers'), 'all');
    const vms = 'data.proxmox_virtual_environment_vms.all.vms';
    const containers = 'data.proxmox_virtual_environment_containers.all.containers';
    const all = `concat(${vms} == null ? [] : ${vms}, ${containers} == null ? [] : ${containers})`;
    named(new TerraformLocal(this, 'guests', `\${{for guest in ${all} : guest.vm_id => guest}}`), 'proxmox_guests');
  }

  /** An expression for the members of a pool that exists, at the start of a plan. */
  membersOf(pool: string): string {
    // A slash and a dot would both become `_`.
    const name = addressName(pool.replaceAll('/', '--'));
    if (!this.node.tryFindChild(`pool-${name}`)) {
      new RawBlock(this, `pool-${name}`, { data: { proxmox_virtual_environment_pool: { [name]: { pool_id: pool } } } });
    }
    return `data.proxmox_virtual_environment_pool.${name}.members`;
  }

  /** Makes a guest wait for the last one on each of its storages, since parallel clones time out on the storage's lock. */
  takeTurn(guest: TerraformResource, storages: Iterable<string>): void {
    for (const storage of [...new Set(storages)].sort()) {
      dependOn(guest, this.lastOnStorage.get(storage));
      this.lastOnStorage.set(storage, guest);
    }
  }
}
