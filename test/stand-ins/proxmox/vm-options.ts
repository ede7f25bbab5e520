import { badParameter, die } from './errors';
import { checkName, isDisk, needBridge, needVolume, parseDisk } from './guest';
import { checkProperties, parseProperties, type Properties, words } from './properties';
import type { Request } from './request';
import { storageOf } from './storages';

/** A VM's options: which exist, what they may hold, and who may set them. */

const BY_PRIVILEGE = {
  'VM.Config.CPU': 'cores cpu cpulimit cpuunits numa numa#8 smp sockets vcpus',
  'VM.Config.Memory': 'memory balloon shares allow-ksm@9',
  'VM.Config.HWType': `acpi hotplug kvm machine scsihw smbios1 tablet vga watchdog audio0 rng0
    serial#4 usb#14 hostpci#16 virtiofs#10`,
  'VM.Config.Options': `agent autostart bios description keyboard localtime migrate_downtime migrate_speed name onboot
    ostype protection reboot startdate startup tags tdf template`,
  'VM.PowerMgmt': 'freeze',
  'VM.Config.Disk': 'boot bootdisk vmstatestorage',
  'VM.Config.Network': 'net#32',
  'VM.Config.Cloudinit': 'cicustom cipassword citype ciuser ciupgrade nameserver searchdomain sshkeys ipconfig#32',
};
const ROOT_ONLY = `affinity amd-sev arch args hookscript hugepages intel-tdx@9 ivshmem keephugepages lock parallel#3
  spice_enhancements vmgenid`;
const DRIVES = 'ide#4 sata#6 scsi#31 virtio#16 efidisk0 tpmstate0 unused#256';

export const VM_OPTIONS = [...Object.values(BY_PRIVILEGE), ROOT_ONLY, DRIVES].join(' ');
export const VM_NUMBERS = `acpi autostart balloon ciupgrade cores cpuunits freeze keephugepages kvm localtime
  migrate_downtime migrate_speed numa onboot protection reboot shares sockets tablet tdf template vcpus`;
export const VM_CONFIG_PRIVILEGES = words('Disk CDROM CPU Memory Network HWType Options Cloudinit').map(
  (name) => `VM.Config.${name}`,
);
export const NIC_MODELS = words('virtio e1000 e1000e rtl8139 vmxnet3');
/** `storage:32` asks for a new disk of 32 GiB. */
export const NEW_DISK = /^([^/:\s]+):(\d+(?:\.\d+)?)$/;

const LIMITS = words('iops mbps').flatMap((unit) => words('_rd _wr _rd_max _wr_max').map((suffix) => unit + suffix));
const DRIVE = `*file volume aio backup cache detect_zeroes discard format import-from media replicate rerror serial shared
  size snapshot werror ${LIMITS.join(' ')}`;
const KEYS: Properties = {
  ide: `${DRIVE} model ssd wwn`,
  sata: `${DRIVE} ssd wwn`,
  scsi: `${DRIVE} iothread product queues ro scsiblock ssd vendor wwn`,
  virtio: `${DRIVE} iothread ro`,
  efidisk: '*file volume efitype format import-from ms-cert pre-enrolled-keys size',
  tpmstate: '*file volume format import-from size version',
  net: `*model ${NIC_MODELS.join(' ')} bridge firewall link_down macaddr mtu queues rate tag trunks`,
  hostpci:
    '*host mapping device-id driver legacy-igd mdev pcie rombar romfile sub-device-id sub-vendor-id vendor-id x-vga',
  usb: '*host mapping usb3',
  ipconfig: 'ip gw ip6 gw6',
  cicustom: 'meta network user vendor',
  cpu: '*cputype flags hidden hv-vendor-id phys-bits reported-model',
  startup: '*order up down',
};

const family = (key: string) => key.replace(/\d+$/, '');
const listed = (names: string, key: string) =>
  words(names).some((name) =>
    name.includes('#') ? key !== family(key) && name.startsWith(`${family(key)}#`) : name.split('@')[0] === key,
  );

export const isVmOption = (key: string) => listed(VM_OPTIONS, key);

export function checkVmValue(key: string, value: string) {
  const keys = KEYS[family(key)];
  if (keys) checkProperties(key, value, keys);
  if (key === 'name') checkName(key, value);
  if (key === 'sshkeys' && !/^[-%a-zA-Z0-9_.!~*'()]*$/.test(value)) {
    badParameter(key, `invalid format - invalid urlencoded string: ${value}`);
  }
  if (family(key) === 'ipconfig') {
    const { ip, gw } = parseProperties(value);
    if (gw && (ip ?? 'dhcp') === 'dhcp')
      badParameter(key, 'gateway specified together with DHCP, or without an address');
  }
}

/** Checks that the caller may set, or unset, this option. */
export function needVmOption(request: Request, path: string, key: string, value: string) {
  if (isDisk('qemu', key)) return needDrive(request, path, key, value);
  if (request.isRoot) return;
  const privilege = Object.entries(BY_PRIVILEGE).find(([, names]) => listed(names, key))?.[0];
  if (!privilege) die(`only root can set '${key}' config`);
  request.need(path, privilege, ...(privilege === 'VM.Config.Cloudinit' ? ['VM.Config.Network'] : []));

  if (key === 'startup') request.need('/', 'Sys.Modify');
  if (key === 'cpu') needCpuModel(request, value);
  if (family(key) === 'net') needBridge(request, value);
  if (family(key) === 'serial' && value !== 'socket') die(`only root can set '${key}' config for real devices`);
  if (family(key) === 'hostpci' || family(key) === 'usb') {
    const { host, mapping, romfile } = parseProperties(value, 'host');
    if (host && host !== 'spice') die(`only root can set '${key}' config for non-mapped devices`);
    if (romfile) badParameter(key, "only root@pam can set 'romfile' option");
    if (mapping) request.need(`/mapping/${family(key) === 'usb' ? 'usb' : 'pci'}/${mapping}`, 'Mapping.Use');
  }
}

function needCpuModel(request: Request, value: string) {
  const name = /^custom-(.+)/.exec(parseProperties(value, 'cputype').cputype ?? '')?.[1];
  if (!name) return;
  const { version, minor } = request.cluster;
  if (version === 9 && minor >= 2) request.need(`/mapping/cpu/${name}`, 'Mapping.Use');
  else request.need('/nodes', 'Sys.Audit');
}

function needDrive(request: Request, path: string, key: string, value: string) {
  const { file, media, 'import-from': source } = parseDisk(value);
  const cloudInit = file.includes('cloudinit');
  if (cloudInit) request.need(path, 'VM.Config.Cloudinit');
  request.need(path, cloudInit || media === 'cdrom' ? 'VM.Config.CDROM' : 'VM.Config.Disk');

  if (file === 'cdrom') request.need('/', 'Sys.Console');
  else if (NEW_DISK.test(file)) {
    request.need(`/storage/${storageOf(file)}`, 'Datastore.AllocateSpace');
    if (!request.cluster.storages.get(storageOf(file)).content.includes('images')) {
      badParameter('storage', `storage '${storageOf(file)}' does not support vm images`);
    }
  } else if (file !== 'none' && !cloudInit) needVolume(request, file);

  if (!source) return;
  needVolume(request, source);
  const type = /:(iso|vztmpl|snippets)\//.exec(source)?.[1];
  if (type) badParameter(key, `${source} has wrong type '${type}' - needs to be 'images' or 'import'`);
  if (!file.endsWith(':0'))
    badParameter(key, "'import-from' requires special syntax - use <storage ID>:0,import-from=<source>");
}
