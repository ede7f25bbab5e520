import { TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import { guestNote, TEMPLATE_PREFIX, templateName } from '../../config/proxmox/spec/guest';
import { VirtualEnvironmentVm } from '../../providers/generated/proxmox/virtual-environment-vm';
import { addressOf, dependOn, named } from '../terraform';
import type { ProxmoxCluster } from './cluster';
import type { DiskImage } from './image';

export interface VmTemplateProps {
  readonly cluster: ProxmoxCluster;
  /** In Proxmox, it comes after the owner's tag. */
  readonly name: string;
  readonly node: string;
  readonly vmid: number;
  readonly storage: string;
  readonly image: DiskImage;
  /** @default 8 */
  readonly diskGb?: number;
  /** When this changes, such as the image's URL, the template is built anew. @default - never */
  readonly source?: string;
}

/** A VM template that is nothing but a disk. Its clones bring their own hardware, so a new one changes none of them. */
export class VmTemplate extends Construct {
  readonly resource: VirtualEnvironmentVm;
  readonly vmid: number;
  readonly nodeName: string;

  constructor(scope: Construct, id: string, props: VmTemplateProps) {
    super(scope, id);
    const { cluster, node, vmid, storage, image, diskGb = 8 } = props;
    const [name, holder] = [templateName(cluster.ownerTag, props.name), cluster.liveGuest(vmid)];
    this.vmid = vmid;
    this.nodeName = node;

    const recipe = named(
      new TerraformResource(this, 'recipe', { terraformResourceType: 'terraform_data' }),
      `recipe-${id}`,
    );
    recipe.addOverride('triggers_replace', [props.source ?? '', image.volumeId, storage, diskGb].join(' '));
    // It has no tag, which a clone would inherit and so pass for finished.
    this.resource = new VirtualEnvironmentVm(this, 'vm', {
      provider: cluster.aliased,
      name,
      nodeName: node,
      vmId: vmid,
      description: guestNote(cluster.ownerTag, vmid),
      template: true,
      started: false,
      onBoot: false,
      // The provider's default, which it would not send to a clone that asks for it.
      scsiHardware: 'virtio-scsi-pci',
      disk: [{ interface: 'scsi0', datastoreId: storage, size: diskGb, importFromAttribute: image.volumeId }],
      lifecycle: {
        ignoreChanges: ['disk'],
        replaceTriggeredBy: [addressOf(recipe)],
        // The provider would take over whatever has the VMID.
        precondition: [
          {
            condition: `\${try(${holder}.name == "${name}", true) || ${cluster.isVouchedFor(vmid)}}`,
            errorMessage: `VMID ${vmid} of the template ${props.name} is held by "\${try(${holder}.name, "")}". Give it a free one.`,
          },
        ],
      },
    });
    named(this.resource, TEMPLATE_PREFIX + id);
    dependOn(this.resource, image.resource);
  }
}
