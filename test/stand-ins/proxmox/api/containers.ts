import { cloneGuest } from '../clone';
import type { Guest } from '../cluster';
import { normalizeContainerOption, setContainerOption } from '../container-config';
import { badParameter, die, forbid } from '../errors';
import * as guests from '../guest';
import { applyPending, stage, stageRemoval } from '../pending';
import { interfacesOf, start } from '../power';
import { checkProperties, parseProperties, type Properties, splitList } from '../properties';
import { type Request, route } from '../request';
import { storageOf } from '../storages';
import { NEW_DISK } from '../vm-options';
import { restoreContainer } from './restore';

const CT = '/nodes/{node}/lxc/{vmid}';
const OPTIONS = `arch cmode console cores cpulimit cpuunits debug description dev#256 entrypoint@9 env@9 features hookscript
  hostname lock memory mp#256 nameserver net#32 onboot ostype protection rootfs searchdomain startup swap tags template
  timezone tty unprivileged unused#256`;
export const CONTAINER_NUMBERS = 'console cores cpuunits debug memory onboot protection swap template tty unprivileged';

const ROOTFS = '*volume acl mountoptions quota replicate ro shared size';
const KEYS: Properties = {
  rootfs: ROOTFS,
  mp: `${ROOTFS} backup keepattrs mp`,
  net: 'name bridge firewall gw gw6 host-managed hwaddr ip ip6 link_down mtu rate tag trunks type',
  dev: '*path deny-write gid mode uid',
  features: 'force_rw_sys fuse keyctl mknod mount nesting',
  startup: '*order up down',
};
const PRIVILEGES: [RegExp, string][] = [
  [/^(cores|cpuunits|cpulimit)$/, 'VM.Config.CPU'],
  [/^(rootfs|mp\d+)$/, 'VM.Config.Disk'],
  [/^(memory|swap)$/, 'VM.Config.Memory'],
  [/^(net\d+|nameserver|searchdomain|hostname)$/, 'VM.Config.Network'],
  [/^/, 'VM.Config.Options'],
];

/** Checks a value, and that the caller may set it. Without a value the option is being unset. */
function checkOption(request: Request, ct: Guest, key: string, value?: string) {
  const family = key.replace(/\d+$/, '');
  if (value !== undefined && KEYS[family]) checkProperties(key, value, KEYS[family]);
  if (key === 'hostname') guests.checkName(key, value);
  if (request.isRoot) return;

  if (key !== 'features') request.need(`/vms/${ct.vmid}`, PRIVILEGES.find(([pattern]) => pattern.test(key))![1]);
  if (family === 'dev') forbid('configuring device passthrough is only allowed for root@pam');
  if (key === 'hookscript') forbid('changing the hookscript is only allowed for root@pam');
  if (family === 'net') guests.needBridge(request, value);
  if (key === 'features') {
    if (ct.config.unprivileged !== '1')
      forbid('changing feature flags for privileged container is only allowed for root@pam');
    // Even `keyctl=0` counts as a change.
    const [before, after] = [parseProperties(ct.config.features), parseProperties(value)];
    if (Object.keys({ ...before, ...after }).some((name) => name !== 'nesting' && before[name] !== after[name])) {
      forbid('changing feature flags (except nesting) is only allowed for root@pam');
    }
    if (before.nesting !== after.nesting) request.need(`/vms/${ct.vmid}`, 'VM.Allocate');
  }
  if (value && (key === 'rootfs' || family === 'mp')) {
    const { file } = guests.parseDisk(value);
    if (file.startsWith('/'))
      forbid(`mount point type ${file.startsWith('/dev/') ? 'device' : 'bind'} is only allowed for root@pam`);
    if (NEW_DISK.test(file)) request.need(`/storage/${storageOf(file)}`, 'Datastore.AllocateSpace');
    else guests.needVolume(request, file);
  }
}

function create(request: Request) {
  const { cluster } = request;
  const { vmid, ostemplate, password, pool, start: startNow, storage = 'local', ...others } = request.params;
  const { force, restore, unique, ...rest } = others;
  const { 'ssh-public-keys': sshKeys, unprivileged = cluster.version === 9 ? '1' : '0', ...options } = rest;
  if (restore === '1') {
    const blank = guests.blankGuest(cluster, 'lxc', Number(vmid), request.node.name);
    for (const [key, value] of Object.entries(options)) checkOption(request, blank, key, value);
    return restoreContainer(request, options);
  }
  const ct = guests.newGuest(request, 'lxc', vmid!, 'create');
  if (unprivileged === '1') ct.config.unprivileged = '1';
  else if (cluster.version === 9) request.need('/', 'Sys.Modify');
  options.rootfs ??= `${storage}:4`;
  for (const [key, value] of Object.entries(options)) checkOption(request, ct, key, value);
  guests.needVolume(request, ostemplate!);
  for (const { disk } of guests.disksOf({ type: 'lxc', config: options })) {
    if (NEW_DISK.test(disk.file) && !cluster.storages.on(ct.node, storageOf(disk.file)).content.includes('rootdir')) {
      badParameter('storage', `storage '${storageOf(disk.file)}' does not support container directories`);
    }
  }
  ct.createdWith = { ostemplate: ostemplate!, sshKeys, password };
  cluster.guests.set(ct.vmid, ct);
  return request.task('vzcreate', ct.vmid, {
    run() {
      cluster.storages.on(ct.node, storageOf(ostemplate!), 'vztmpl');
      cluster.storages.volume(ct.node, ostemplate!);
      const ostype = /vztmpl\/([a-z]+)/.exec(ostemplate!)?.[1] ?? 'unmanaged';
      const { rootfs, ...settings } = options;
      const defaults = { arch: 'amd64', hostname: `CT${vmid}`, memory: '512', swap: '512', ostype };
      for (const [key, value] of [['rootfs', rootfs!] as const, ...Object.entries({ ...defaults, ...settings }).sort()])
        setContainerOption(cluster, ct, key, normalizeContainerOption(key, value));
      delete ct.config.lock;
      if (startNow === '1') request.task('vzstart', ct.vmid, () => start(cluster, ct));
    },
    undo: () => guests.removeGuest(cluster, ct),
  });
}

function update(request: Request) {
  const ct = request.guest('lxc', ...PRIVILEGES.map(([, privilege]) => privilege));
  const { delete: unset, digest, revert, ...options } = request.params;
  const removed = splitList(unset);
  if (!unset && !revert && !Object.keys(options).length) die('no options specified');
  for (const key of removed) {
    if (key in options) badParameter('delete', `you can't use '-${key}' and -delete ${key}' at the same time`);
    if (['memory', 'rootfs', 'ostype'].includes(key)) die(`unable to delete required option '${key}'`);
  }
  for (const key of [...removed, ...Object.keys(options)]) {
    checkOption(request, ct, key, options[key]);
    if (key === 'unprivileged') die("unable to modify read-only option: 'unprivileged'");
    if (guests.isDisk('lxc', key) && (key in options || key in ct.config)) {
      guests.checkUnprotected(ct, `can't ${key in options ? 'update' : 'remove'} CT ${ct.vmid} drive '${key}'`);
    }
  }
  guests.checkDigest(digest, guests.contentsOf(ct));
  guests.checkUnlocked(ct);
  for (const key of splitList(revert)) stage(ct, key, ct.config[key] ?? '');
  for (const key of removed) stageRemoval(ct, key);
  for (const [key, value] of Object.entries(options)) stage(ct, key, normalizeContainerOption(key, value));
  applyPending(request.cluster, ct, [...removed, ...Object.keys(options)]);
}

export const containerRoutes = [
  route(
    'POST /nodes/{node}/lxc',
    `${OPTIONS} vmid! ostemplate! force password pool restore ssh-public-keys start storage unique`,
    create,
  ),
  route(`PUT ${CT}/config`, `${OPTIONS} delete digest revert`, update),
  route(`POST ${CT}/clone`, 'newid! bwlimit description full hostname pool storage target', (request) =>
    cloneGuest(request, 'lxc'),
  ),
  route(`GET ${CT}/interfaces`, '', (request) => {
    const ct = request.guest('lxc', 'VM.Audit');
    if (ct.status !== 'running') return null;
    return interfacesOf(request.cluster, ct).map((nic) => ({ ...nic, hwaddr: nic['hardware-address'] }));
  }),
];
