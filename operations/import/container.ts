import { isOn, parseProperties, parseSizeGb, splitList } from '../../clients/proxmox/properties';
import { CONTAINER_OS_TYPES, volumeSize } from '../../config/proxmox/spec/container';
import { slotNumber } from '../../config/proxmox/spec/guest';
import { type Draft, slotted, toNumber, unlessEmpty } from './draft';
import { nicSettings, readDns, readIdentity, readPower, setNics, storageIn } from './guest';

export function readContainer(draft: Draft): void {
  readIdentity(draft);
  readSystem(draft);
  readResources(draft);
  readVolumes(draft);
  readNics(draft);
  readDns(draft);
  readDevices(draft);
  readPower(draft);
}

function readSystem(draft: Draft): void {
  const { nesting, keyctl, fuse, mknod, mount, ...more } = parseProperties(draft.take('features'));
  draft.ignoreIfAny('features', 'features', more);
  const types = splitList(mount);
  const osType = draft.take('ostype');
  draft.set({
    os_type: CONTAINER_OS_TYPES.find((type) => type === osType) ?? 'unmanaged',
    privileged: !isOn(draft.take('unprivileged')),
    features: {
      nesting: isOn(nesting),
      keyctl: isOn(keyctl) || undefined,
      fuse: isOn(fuse) || undefined,
      mknod: isOn(mknod) || undefined,
      mount: unlessEmpty(types),
    },
  });
}

function readResources(draft: Draft): void {
  if (draft.config.arch === 'amd64') draft.take('arch');
  const [cores, memory] = [toNumber(draft.take('cores')), toNumber(draft.take('memory'))];
  draft.set({ cores, memory_mb: memory, swap_mb: Number(draft.take('swap') ?? 0) });

  const { arch = 'amd64', cpulimit, cpuunits } = draft.config;
  if (cores === undefined) draft.ignore('cpu', "it may use all of its node's cores");
  else if (cores === 1 && (arch !== 'amd64' || (cpulimit ?? cpuunits) !== undefined)) {
    draft.ignore('cpu', 'the provider cannot keep its other CPU options on a single core');
  }
  if (memory === undefined) draft.ignore('memory', 'it has no size of its own');
}

function readVolumes(draft: Draft): void {
  const { volume: root, size: rootSize, ...options } = parseProperties(draft.take('rootfs'), 'volume');
  draft.keep('rootfs', options);
  const diskGb = Math.floor(parseSizeGb(rootSize) ?? 0);
  if (diskGb === 0) draft.ignore('disks', 'its root disk has no size in whole GB');

  const mounts = draft.takeSlots(/^mp\d+$/, 'volume').map(([slot, mount]) => {
    const { volume, mp, size, ro, backup, replicate, shared, ...more } = mount;
    const storage = storageIn(volume);
    const sizeGb = Math.floor(parseSizeGb(size) ?? 0);
    if (size !== (storage && sizeGb > 0 ? volumeSize(sizeGb) : undefined)) {
      draft.ignore('mounts', `${slot} has no size in whole GB`);
    }
    draft.ignoreIfAny('mounts', slot, more);
    const flags = { read_only: isOn(ro), backup: isOn(backup), replicate: isOn(replicate, true), shared: isOn(shared) };
    return [slot, { path: mp, ...(storage ? { size_gb: sizeGb, storage } : { host_path: volume }), ...flags }] as const;
  });
  draft.mindGap(mounts);
  draft.set({ storage: storageIn(root), disk_gb: diskGb, mounts: slotted(mounts) });
}

function readNics(draft: Draft): void {
  const nics = draft.takeSlots(/^net\d+$/).map(([slot, nic]) => {
    const { bridge, tag, mtu, firewall, ip, gw, ip6, gw6, hwaddr, type, name, rate, ...rest } = nic;
    const { 'host-managed': hostManaged, ...more } = rest;
    draft.keep(slot, { name: name === `eth${slotNumber(slot)}` ? undefined : name, rate });
    draft.ignoreIfAny('nics', slot, more);
    return [slot, nicSettings(nic, hwaddr)] as const;
  });
  // The provider would hand the addresses of a later NIC to one that has none.
  const bare = nics.findIndex(([, { ip, ipv6 }]) => !ip && !ipv6);
  if (bare >= 0 && nics.slice(bare).some(([, { ip, ipv6 }]) => ip ?? ipv6)) {
    draft.ignore('nics', `${nics[bare]?.[0]} has no address, and a later NIC has one`);
  }
  setNics(draft, nics, true);
}

function readDevices(draft: Draft): void {
  const devices = draft
    .takeSlots(/^dev\d+$/, 'path')
    .map(([slot, { path, uid, gid, mode, 'deny-write': readOnly }]) => {
      return [
        slot,
        { path, uid: toNumber(uid), gid: toNumber(gid), mode, read_only: isOn(readOnly) || undefined },
      ] as const;
    });
  draft.mindGap(devices, 'devices');
  draft.set({ devices: slotted(devices) });
}
