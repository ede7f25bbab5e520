import { Construct } from 'constructs';
import { byName, camelKeys } from '../config/format/file';
import type { Site } from '../config/model';
import type * as model from '../config/proxmox/model';
import { ownerNote } from '../config/proxmox/spec/guest';
import { Bridge } from '../constructs/proxmox/bridge';
import { ProxmoxCluster } from '../constructs/proxmox/cluster';
import { PciMapping, UsbMapping } from '../constructs/proxmox/mapping';
import { Pool } from '../constructs/proxmox/pool';
import { Storage, type StorageProps } from '../constructs/proxmox/storage';
import { literal } from '../constructs/terraform';
import { secretVariable } from './secrets';

/** One connection, and what its guests stand on. */
export class Ground {
  readonly cluster: ProxmoxCluster;
  readonly pools = new Map<string, Pool>();
  readonly pciMappings = new Map<string, PciMapping>();
  readonly usbMappings = new Map<string, UsbMapping>();
  readonly storages = new Map<string, Storage>();
  /** By node and name, joined by a space. */
  readonly bridges = new Map<string, Bridge>();

  constructor(
    readonly scope: Construct,
    readonly proxmox: model.Proxmox,
    site: Site,
  ) {
    const secret = (name: string | undefined): string | undefined => name && secretVariable(scope, name, site);
    const { ownerTag, token } = proxmox.cluster;
    const cluster = new ProxmoxCluster(scope, 'cluster', { ...literal(proxmox.cluster), apiToken: secret(token) });
    this.cluster = cluster;

    // By this note, `siteform up` knows what an interrupted deploy has made.
    const note = ownerNote(ownerTag);
    const noted = <T extends { description?: string; adopt?: object }>(mapping: T): T => ({
      ...literal(
        mapping.adopt
          ? mapping
          : { ...mapping, description: [mapping.description?.trim(), note].filter(Boolean).join(' ') },
      ),
      cluster,
    });

    // Each kind has a scope of its own, as a pool and a guest may share a name.
    const pools = new Construct(scope, 'pools');
    for (const name of proxmox.pools) {
      const parent = this.pools.get(name.split('/').slice(0, -1).join('/'));
      this.pools.set(name, new Pool(pools, name, { cluster, parent, description: note }));
    }
    const pci = new Construct(scope, 'pci');
    for (const [name, mapping] of proxmox.pciMappings)
      this.pciMappings.set(name, new PciMapping(pci, name, noted(mapping)));
    const usb = new Construct(scope, 'usb');
    for (const [name, mapping] of proxmox.usbMappings)
      this.usbMappings.set(name, new UsbMapping(usb, name, noted(mapping)));

    const storages = new Construct(scope, 'storages');
    for (const { name, type, nodes, shared, create } of proxmox.storages.values()) {
      if (!create) continue;
      const secrets = {
        password: secret(create.password?.secret),
        encryptionKey: secret(create.encryption_key?.secret),
      };
      // A rule has seen to the keys of its type.
      const props = { ...literal(camelKeys(create)), ...secrets, type, nodes, shared, cluster } as StorageProps;
      this.storages.set(name, new Storage(storages, name, props));
    }
    const [bridges, last] = [new Construct(scope, 'bridges'), new Map<string, Bridge>()];
    for (const bridge of proxmox.bridges.toSorted(byName)) {
      const { name, node } = bridge;
      const made = new Bridge(bridges, `${name}_${node}`, {
        ...bridge,
        cluster,
        description: note,
        after: last.get(node),
      });
      this.bridges.set(`${node} ${name}`, made);
      last.set(node, made);
    }
  }
}
