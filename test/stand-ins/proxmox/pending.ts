import type { Cluster, Guest } from './cluster';
import { setContainerOption } from './container-config';
import { badParameter } from './errors';
import { attach, detach, isDisk, parseDisk } from './guest';
import { parseProperties, type Properties, splitList, words } from './properties';

/**
 * Every change is first written as pending. A stopped guest takes it at once, and a running one only if it can be
 * hot-plugged. After `vmconfig_hotplug_pending` and `vmconfig_apply_pending` of qemu-server and pve-container.
 */

const AT_ONCE = {
  qemu: words(`description hookscript lock migrate_downtime migrate_speed name onboot protection shares startup tags
    vmstatestorage cicustom cipassword citype ciuser ciupgrade nameserver searchdomain sshkeys ipconfig
    cpulimit cpuunits unused`),
  lxc: words(`description onboot startup protection hostname hookscript cores tags lock
    cpulimit cpuunits memory swap net unused`),
};
const COLD_DRIVE_SETTINGS = words('aio discard iothread queues product cache ssd vendor ro');

const family = (key: string) => key.replace(/\d+$/, '');

/** An empty value unsets the option. */
export function stage(guest: Guest, key: string, value: string) {
  if (value === '') return stageRemoval(guest, key);
  guest.pendingRemovals.delete(key);
  if (guest.config[key] === value) Reflect.deleteProperty(guest.pending, key);
  else guest.pending[key] = value;
}

/** `destroy` frees a disk's volume, in place of keeping it as unused. */
export function stageRemoval(guest: Guest, key: string, destroy = false) {
  Reflect.deleteProperty(guest.pending, key);
  if (key in guest.config) guest.pendingRemovals.set(key, { destroy });
}

/** The configuration as it will be after the next start, which is what Proxmox shows unless asked for `current`. */
export function withPending({ config, pending, pendingRemovals }: Guest): Properties {
  return Object.fromEntries(Object.entries({ ...config, ...pending }).filter(([key]) => !pendingRemovals.has(key)));
}

/** Applies what the guest can take now, of the given options or of all. */
export function applyPending(cluster: Cluster, guest: Guest, keys?: string[]) {
  const isDue = (key: string, value?: string) =>
    guest.status === 'stopped' || ((keys?.includes(key) ?? true) && canHotplug(guest, key, value));

  for (const [key, { destroy }] of [...guest.pendingRemovals].filter(([key]) => isDue(key))) {
    guest.pendingRemovals.delete(key);
    detach(cluster, guest, key, destroy);
  }
  for (const [key, value] of Object.entries(guest.pending).sort()) {
    if (!isDue(key, value)) continue;
    Reflect.deleteProperty(guest.pending, key);
    if (guest.type === 'lxc') setContainerOption(cluster, guest, key, value);
    else if (isDisk('qemu', key)) attach(cluster, guest, key, parseDisk(value));
    else guest.config[key] = value;
  }
}

/** Without a value, the option is being unset. */
function canHotplug(guest: Guest, key: string, value?: string) {
  if (AT_ONCE[guest.type].includes(family(key))) return true;
  if (guest.type === 'qemu') return vmCanHotplug(guest.config, key, value);
  return ['mp', 'dev'].includes(family(key)) && !(key in guest.config);
}

function vmCanHotplug(config: Properties, key: string, value?: string) {
  const { hotplug = '1', ostype = '' } = config;
  const allows = (feature: string) => splitList(hotplug === '1' ? 'network,disk,usb' : hotplug).includes(feature);
  const old = config[key];
  const differ = (settings: string[], defaultKey?: string) =>
    settings.some((name) => parseProperties(old, defaultKey)[name] !== parseProperties(value, defaultKey)[name]);

  switch (family(key)) {
    case 'hotplug':
      return !/cpu|memory/.test(`${old} ${value}`);
    case 'tablet':
      return allows('usb');
    case 'usb':
      return allows('usb') && /^(l26|win(8|10|11))$/.test(ostype);
    case 'vcpus':
      return allows('cpu');
    case 'memory':
      return allows('memory');
    case 'balloon':
      return (old === '0') === (value === '0');
    case 'agent':
      return !!old && !!value && !differ(['enabled', 'type', 'freeze-fs-on-backup'], 'enabled');
    case 'net':
      // The model and the MAC address come first.
      return allows('network') || (old?.split(',')[0] === value?.split(',')[0] && !differ(['queues', 'mtu']));
    case 'ide':
    case 'sata':
    case 'scsi':
    case 'virtio': {
      const pluggable = allows('disk') && /^(scsi|virtio)/.test(key);
      if (!old || !value) return pluggable;
      if (differ(['media']) && `${old}${value}`.includes('media=cdrom'))
        badParameter(key, 'hotplug problem - unable to change media type');
      if (parseDisk(old).media === 'cdrom') return true;
      return parseDisk(old).file === parseDisk(value).file ? !differ(COLD_DRIVE_SETTINGS) : pluggable;
    }
    default:
      return false;
  }
}
