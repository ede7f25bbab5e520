import { memoryInUse } from '../../config/availability/failover';
import type { Domain } from '../../config/availability/outage';
import { poolUse } from '../../config/linstor/placement';
import { cardLoads } from '../../config/llamacpp/memory';
import type { Site } from '../../config/model';
import { describeCard, isNvidiaGpu } from '../../config/nvidia/cards';
import { gpuMachines } from '../../config/nvidia/model';
import { copiesOf, coresOf, type Proxmox, volumesOf } from '../../config/proxmox/model';
import { groupBy, sum } from '../../lib/records';

/** How much of something on a node is promised. */
export interface Meter {
  readonly kind: 'memory' | 'threads' | 'storage' | 'gpu';
  /** The storage, LINSTOR pool or PCI mapping. */
  readonly name?: string;
  readonly unit: 'mb' | 'gb' | 'threads';
  readonly used: number;
  /** Absent if the site does not say. */
  readonly total?: number;
  /** A storage whose figures are the whole cluster's. */
  readonly shared?: boolean;
  /** A card that is given away whole, so that the site does not know how much of it is used. */
  readonly heldBy?: string;
}

export function capacityOf(site: Site, { kind, name }: Domain): Meter[] {
  const { proxmox } = site;
  if (!proxmox || kind !== 'node') return [];
  const node = proxmox.nodes.get(name);
  const running = proxmox.guests.filter((guest) => guest.started && guest.node === name);
  const cores = sum(running.map(coresOf));
  return [
    { kind: 'memory', unit: 'mb', used: memoryInUse(proxmox, name), total: node?.memoryMb },
    { kind: 'threads', unit: 'threads', used: cores, total: node?.threads },
    ...storageMeters(site, proxmox, name),
    ...poolMeters(site, name),
    ...cardMeters(site, proxmox, name),
  ];
}

/** A stopped guest's disks count, and so do the copies that replication brings from other nodes. */
function storageMeters({ linstor }: Site, { guests, storages }: Proxmox, node: string): Meter[] {
  const volumes = guests.flatMap((guest) =>
    volumesOf(guest).filter((volume) => {
      const { storage } = volume;
      const { shared, nodes } = storages.get(storage) ?? {};
      if (shared) return nodes?.includes(node) ?? true;
      return !linstor?.storages.has(storage) && (guest.node === node || copiesOf(volume, guest).includes(node));
    }),
  );
  const used = groupBy(volumes, ({ storage }) => storage);
  const sized = [...storages.values()].filter(({ sizeGb, nodes }) => sizeGb && (nodes?.includes(node) ?? true));
  return [...new Set([...used.keys(), ...sized.map(({ name }) => name)])].sort().map((name) => ({
    kind: 'storage',
    name,
    unit: 'gb',
    used: sum(used.get(name)?.map(({ sizeGb }) => sizeGb) ?? []),
    total: storages.get(name)?.sizeGb,
    shared: storages.get(name)?.shared || undefined,
  }));
}

function poolMeters({ linstor }: Site, node: string): Meter[] {
  if (!linstor) return [];
  return [...linstor.pools.values()]
    .filter(({ nodes }) => nodes.includes(node))
    .map((pool) => {
      const used = Math.round(poolUse(linstor, pool, node).likelyGb);
      return { kind: 'storage', name: pool.name, unit: 'gb', used, total: pool.sizeGb };
    });
}

function cardMeters(site: Site, { pciMappings, vms }: Proxmox, node: string): Meter[] {
  const loads = site.llamacpp ? cardLoads(site.llamacpp) : [];
  const scheduled = new Set(gpuMachines(site).flatMap((machine) => machine.scheduled.map(({ device }) => device)));
  return [...pciMappings.values()].flatMap((mapping) =>
    mapping.devices
      .filter((device) => device.node === node && isNvidiaGpu(device))
      .map((device): Meter => {
        const load = loads.find(({ gpu }) => gpu.device === device);
        const owner = vms.find(({ cards }) => cards.some((card) => card.device === device));
        const total = load?.gpu.vramMb ?? describeCard({ ...mapping, id: device.id }).vramMb;
        const heldBy = load ? undefined : scheduled.has(device) ? 'Kubernetes' : owner?.name;
        return { kind: 'gpu', name: mapping.name, unit: 'mb', used: load?.totalMb ?? 0, total, heldBy };
      }),
  );
}
