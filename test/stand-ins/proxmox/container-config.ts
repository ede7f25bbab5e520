import { checkPath, type Cluster, type Guest } from './cluster';
import { badParameter } from './errors';
import { attach, isDisk, newMac, normalizeTags, parseDisk } from './guest';
import { GiB, parseProperties, printProperties, printSize, splitList } from './properties';
import { NEW_DISK } from './vm-options';

/** Writes a container's options in the form in which Proxmox gives them back. */

/** What is done to a value before it is compared with the present one. */
export function normalizeContainerOption(key: string, value: string) {
  if (/^net\d/.test(key) && !parseProperties(value).name)
    badParameter(key, 'name: property is missing and it is not optional');
  if (/^mp\d/.test(key) && !parseDisk(value).mp) badParameter(key, 'mp: property is missing and it is not optional');
  if (key === 'tags') return normalizeTags(value);
  if (key === 'description') return value.replace(/\n*$/, value ? '\n' : '');
  return key === 'nameserver' || key === 'searchdomain' ? splitList(value).join(' ') : value;
}

/** Unlike a VM's disk, a mount point gets its volume only here, when the change takes effect. */
export function setContainerOption(cluster: Cluster, ct: Guest, key: string, value: string) {
  if (/^dev\d/.test(key)) checkPath(cluster.node(ct.node), parseProperties(value, 'path').path!);
  if (isDisk('lxc', key)) setMount(cluster, ct, key, value);
  else if (/^net\d/.test(key))
    ct.config[key] = printProperties({ hwaddr: newMac(cluster), type: 'veth', ...parseProperties(value) }, '', [
      'name',
    ]);
  else if (value) ct.config[key] = value;
}

function setMount(cluster: Cluster, ct: Guest, slot: string, text: string) {
  const disk = parseDisk(text);
  const [, store, size] = NEW_DISK.exec(disk.file) ?? [];
  if (disk.file.startsWith('/')) checkPath(cluster.node(ct.node), disk.file);
  else {
    const volume = store
      ? cluster.storages.allocate(ct.node, store, { content: 'rootdir', vmid: ct.vmid, size: Number(size) * GiB })
      : cluster.storages.volume(ct.node, disk.file);
    Object.assign(disk, { file: volume.volid, size: printSize(volume.size) });
  }
  attach(cluster, ct, slot, disk);
}
