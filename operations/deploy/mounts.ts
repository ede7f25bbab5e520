// The provider would replace a container to change its mount points. These changes go through the API instead.
import {
  guestPath,
  isOn,
  parseProperties,
  parseSizeGb,
  type Properties,
  type ProxmoxApi,
} from '../../clients/proxmox/api';
import { isLeftAlone } from '../../config/proxmox/spec/adoption';
import { type MountSpec, volumeSize } from '../../config/proxmox/spec/container';
import { bySlot } from '../../config/proxmox/spec/guest';
import type { Change, Detail } from '../review/changes';
import { causeAt } from '../review/things';
import type { Sighting } from './survey';

export interface MountEdits {
  readonly change: Change;
  apply(api: ProxmoxApi): Promise<void>;
}

interface Edit {
  readonly detail: Detail;
  readonly request: readonly [path: 'config' | 'resize', params: Record<string, string>];
}

/**
 * What brings a container's mount points in line with the site. Undefined where that would cost data, because one has
 * been removed, shrunk or moved: Terraform's own guard then refuses the plan.
 */
export function mountEdits({ name, address, declared, live, config }: Sighting): MountEdits | undefined {
  if (declared?.kind !== 'container' || live.type !== 'lxc' || !config.rootfs) return undefined;
  const mounts = isLeftAlone(declared, 'mounts') ? undefined : declared.mounts;
  if (mounts && Object.keys(config).some((key) => /^mp\d+$/.test(key) && !mounts[key])) return undefined;

  const edits: Edit[] = [];
  // The provider is kept from the root disk of an adopted container too.
  if (declared.adopt && !isLeftAlone(declared, 'disks')) {
    const size = Math.floor(parseSizeGb(parseProperties(config.rootfs).size) ?? 0);
    const { diskGb: wanted, at } = declared;
    if (wanted < size) return undefined;
    const detail = {
      setting: 'disk_gb',
      before: String(size),
      after: String(wanted),
      cause: causeAt(at.get('disk_gb')),
    };
    if (wanted > size) edits.push({ detail, request: ['resize', { disk: 'rootfs', size: volumeSize(wanted) }] });
  }
  for (const [slot, mount] of bySlot(mounts)) {
    const cause = causeAt(declared.at.get('mounts', slot));
    const edit = (setting: string, before: string | undefined, after: string, ...request: Edit['request']): number =>
      edits.push({ detail: { setting: `mounts.${slot}${setting}`, before, after, cause }, request });
    if (config[slot] === undefined) {
      const volume = mount.hostPath ?? `${mount.storage}:${mount.sizeGb}`;
      edit('', undefined, `${volume} at ${mount.path}`, 'config', { [slot]: format({ volume, ...optionsOf(mount) }) });
      continue;
    }

    const now = parseProperties(config[slot], 'volume');
    const [size = 0, wanted = 0] = [parseSizeGb(now.size), mount.sizeGb];
    const isSameVolume = mount.hostPath ? now.volume === mount.hostPath : now.volume?.startsWith(`${mount.storage}:`);
    if (!isSameVolume || wanted < size) return undefined;
    const [before, after] = [format(currentOptions(now)), format(optionsOf(mount))];
    if (before !== after) edit('', before, after, 'config', { [slot]: format({ ...now, ...optionsOf(mount) }) });
    if (wanted > size)
      edit('.size_gb', String(size), String(wanted), 'resize', { disk: slot, size: volumeSize(wanted) });
  }

  const details = edits.map(({ detail }) => detail);
  return {
    change: { address, action: 'change', kind: 'container', name, details, losses: [], cause: details[0]?.cause },
    async apply(api) {
      for (const {
        request: [path, params],
      } of edits)
        await api.put(`${guestPath(live)}/${path}`, params);
    },
  };
}

function optionsOf({
  path,
  readOnly,
  backup,
  replicate,
  shared,
}: Pick<MountSpec, 'path' | 'readOnly' | 'backup' | 'replicate' | 'shared'>): Properties {
  const flag = (value: boolean): string => (value ? '1' : '0');
  return { mp: path, ro: flag(readOnly), backup: flag(backup), replicate: flag(replicate), shared: flag(shared) };
}

function currentOptions({ mp = '', ro, backup, replicate, shared }: Properties): Properties {
  return optionsOf({
    path: mp,
    readOnly: isOn(ro),
    backup: isOn(backup),
    replicate: isOn(replicate, true),
    shared: isOn(shared),
  });
}

function format({ volume, ...options }: Properties): string {
  return [volume ?? [], Object.entries(options).map(([key, value]) => `${key}=${value}`)].flat().join(',');
}
