import { Construct } from 'constructs';
import type { Site } from '../config/model';
import type * as model from '../config/proxmox/model';
import { inCreationOrder } from '../config/proxmox/model/order';
import { backupNote, ownerNote } from '../config/proxmox/spec/guest';
import { BackupJob } from '../constructs/proxmox/backup-job';
import { ProxmoxCluster } from '../constructs/proxmox/cluster';
import { Container } from '../constructs/proxmox/container';
import type { GuestProps } from '../constructs/proxmox/guest';
import { Image, type ImageProps } from '../constructs/proxmox/image';
import { PciMapping, UsbMapping } from '../constructs/proxmox/mapping';
import { Pool } from '../constructs/proxmox/pool';
import { Vm, type VmProps } from '../constructs/proxmox/vm';
import { literal } from '../constructs/terraform';
import { lookUp, mapRecord } from '../lib/records';
import type { DeployedMachine } from './deployed';

/** Supplies what only the Talos cluster knows of one of its VMs. */
export type TalosBoot = (vm: model.Vm, proxmox: ProxmoxSite) => Pick<VmProps, 'image' | 'agent'>;

/** The constructs for a site's `proxmox.yaml`. */
export class ProxmoxSite extends Construct {
  readonly machines = new Map<string, DeployedMachine>();
  /** The downloads, by their name in Terraform. */
  readonly images = new Map<string, Image>();
  private readonly cluster: ProxmoxCluster;
  private readonly pools = new Map<string, Pool>();
  private readonly pciMappings = new Map<string, PciMapping>();
  private readonly usbMappings = new Map<string, UsbMapping>();
  private readonly imageScope = new Construct(this, 'images');

  constructor(
    scope: Construct,
    private readonly proxmox: model.Proxmox,
    site: Site,
    private readonly talosBoot?: TalosBoot,
  ) {
    super(scope, 'proxmox');
    this.cluster = new ProxmoxCluster(this, 'cluster', literal(proxmox.cluster));

    // By this note, `siteform up` knows what an interrupted deploy has made.
    const note = ownerNote(proxmox.cluster.ownerTag);
    const noted = <T extends { description?: string; adopt?: object }>(mapping: T): T =>
      literal(
        mapping.adopt
          ? mapping
          : { ...mapping, description: [mapping.description?.trim(), note].filter(Boolean).join(' ') },
      );

    // Each kind has a scope of its own, as a pool and a guest may share a name.
    const pools = new Construct(this, 'pools');
    for (const name of proxmox.pools) {
      const parent = this.pools.get(name.split('/').slice(0, -1).join('/'));
      this.pools.set(name, new Pool(pools, name, { parent, description: note }));
    }
    const pci = new Construct(this, 'pci');
    for (const [name, mapping] of proxmox.pciMappings)
      this.pciMappings.set(name, new PciMapping(pci, name, noted(mapping)));
    const usb = new Construct(this, 'usb');
    for (const [name, mapping] of proxmox.usbMappings)
      this.usbMappings.set(name, new UsbMapping(usb, name, noted(mapping)));

    const guests = new Construct(this, 'guests');
    for (const guest of inCreationOrder(site)) {
      this.machines.set(guest.name, guest.kind === 'vm' ? this.addVm(guests, guest) : this.addContainer(guests, guest));
    }
    const backups = new Construct(this, 'backups');
    for (const { name, guests, adopt, ...job } of proxmox.backups.filter((each) => !each.adopt?.readOnly)) {
      // The provider minds their order, so an adopted job keeps that of its file.
      const rank = ({ name, vmid }: model.Guest): number => (adopt ? job.patterns.indexOf(name) : vmid);
      const vmids = guests.toSorted((a, b) => rank(a) - rank(b)).map(({ vmid }) => vmid);
      new BackupJob(backups, name, {
        ...job,
        vmids,
        adopt: Boolean(adopt),
        note: backupNote(proxmox.cluster.ownerTag),
      });
    }
  }

  /** The download of an image that a node can read: one for each node, or one for all if the storage is shared. */
  image(name: string, props: ImageProps): Image {
    const isShared = this.proxmox.storages.get(props.storage)?.shared;
    const id = isShared ? name : `${name}_${props.node}`;
    let image = this.images.get(id);
    if (!image) {
      image = new Image(this.imageScope, id, props);
      if (isShared) image.resource.lifecycle = { ignoreChanges: ['node_name'] };
      this.images.set(id, image);
    }
    return image;
  }

  private addVm(scope: Construct, source: model.Vm): Vm {
    const { cards, snippets, ...settings } = source;
    const vm = literal(settings);
    return new Vm(scope, vm.name, {
      ...vm,
      ...this.guestProps(source),
      template: undefined,
      image: undefined,
      ...this.bootProps(source),
      pci: mapRecord(vm.pci, (device) => ({ ...device, mapping: lookUp(this.pciMappings, device.mapping) })),
      usb: mapRecord(vm.usb, (device) => ({ ...device, mapping: lookUp(this.usbMappings, device.mapping) })),
    });
  }

  private bootProps(vm: model.Vm): Partial<VmProps> | undefined {
    const { boot } = vm;
    if (boot.kind === 'template') return { template: boot.template, fullClone: boot.full };
    if (boot.kind === 'talos') return this.talosBoot?.(vm, this);
    if (boot.kind !== 'image') return undefined;
    const { storage = '', ...image } = literal(lookUp(this.proxmox.images, boot.image));
    return { image: this.image(image.name, { ...image, storage, node: vm.node }) };
  }

  private addContainer(scope: Construct, container: model.Container): Container {
    return new Container(scope, container.name, { ...literal(container), ...this.guestProps(container) });
  }

  private guestProps({ pool, ha }: model.Guest): GuestProps {
    return { cluster: this.cluster, pool: pool && (this.pools.get(pool) ?? pool), movedByHa: ha !== undefined };
  }
}
