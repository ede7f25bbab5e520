import { randomBytes } from 'node:crypto';
import type { LinstorApi } from '.';

const resourceOf = (volume: string) => volume.replace(/^(pm-[0-9a-f]{8})_\d+$/, '$1');

/** What linstor-proxmox 8 asks of LINSTOR when Proxmox allocates, grows or frees a disk. */
export function proxmoxPlugin(linstor: LinstorApi) {
  const reach = (storage: Record<string, any>) => {
    if (linstor.down || !String(storage.controller).split(',').includes(linstor.address)) {
      throw new Error(`could not connect to any LINSTOR controller at ${storage.controller}`);
    }
  };
  return {
    alloc(storage: Record<string, any>, disk: { node: string; vmid: number; sizeKib: number; name?: string }) {
      reach(storage);
      const name = disk.name ?? `pm-${randomBytes(4).toString('hex')}`;
      const props = { 'DrbdOptions/Net/allow-two-primaries': 'yes', 'Aux/pm/vmid': String(disk.vmid) };
      linstor.spawn(storage.resourcegroup, name, [Math.max(disk.sizeKib, 3 * 1024)], true, props);
      try {
        linstor.makeAvailable(name, disk.node, true);
      } catch {
        // The plugin goes on without a local replica.
      }
      linstor.autoplace(name);
      return disk.name ?? `${name}_${disk.vmid}`;
    },
    resize(storage: Record<string, any>, volume: string, sizeKib: number) {
      reach(storage);
      linstor.resize(resourceOf(volume), sizeKib);
    },
    free(storage: Record<string, any>, volume: string) {
      reach(storage);
      linstor.definitions = linstor.definitions.filter((definition) => definition.name !== resourceOf(volume));
    },
  };
}
