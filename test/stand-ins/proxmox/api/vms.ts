import { randomUUID } from 'node:crypto';
import { cloneGuest } from '../clone';
import type { Guest } from '../cluster';
import { badParameter, die } from '../errors';
import { checkDigest, checkUnlocked, contentsOf, convertToTemplate, disksOf, newGuest, removeGuest } from '../guest';
import { interfacesOf, start } from '../power';
import { isOn, parseProperties, type Properties, splitList } from '../properties';
import { type Request, route } from '../request';
import { storageOf } from '../storages';
import { defaultBootOrder, updateVm } from '../vm-config';
import { checkVmValue, isVmOption, needVmOption, VM_CONFIG_PRIVILEGES, VM_OPTIONS } from '../vm-options';
import { restoreVm } from './restore';

const VM = '/nodes/{node}/qemu/{vmid}';

function checkOptions(request: Request, path: string, options: Properties) {
  for (const [key, value] of Object.entries(options)) {
    checkVmValue(key, value);
    needVmOption(request, path, key, value);
  }
}

function create(request: Request) {
  const { cluster } = request;
  const { vmid, pool, start: startNow, storage, archive, force, unique, ...options } = request.params;
  if (archive) {
    checkOptions(request, `/vms/${vmid}`, options);
    return restoreVm(request, options);
  }
  const vm = newGuest(request, 'qemu', vmid!, 'create');
  checkOptions(
    request,
    pool && !request.may(`/vms/${vmid}`, 'VM.Allocate') ? `/pool/${pool}` : `/vms/${vmid}`,
    options,
  );
  const imports = disksOf({ type: 'qemu', config: options }).filter(({ disk }) => disk['import-from']);
  cluster.guests.set(vm.vmid, vm);
  return request.task('qmcreate', vm.vmid, {
    after: cluster.storages.lockForCopy(
      vm.node,
      imports.map(({ disk }) => storageOf(disk.file)),
    ),
    run() {
      updateVm(cluster, vm, { smbios1: `uuid=${randomUUID()}`, vmgenid: randomUUID(), ...options });
      vm.config.boot ??= defaultBootOrder(vm);
      vm.config.meta = `creation-qemu=10.1.2,ctime=${Math.floor(Date.now() / 1000)}`;
      if (options.template === '1') convertToTemplate(cluster, vm);
      delete vm.config.lock;
      if (startNow === '1') request.task('qmstart', vm.vmid, () => start(cluster, vm));
    },
    undo: () => removeGuest(cluster, vm),
  });
}

/** Checks the call, and returns the work. */
function update(request: Request, params = request.params) {
  const vm = request.guest('qemu', ...VM_CONFIG_PRIVILEGES);
  const { delete: unset, digest, force, skiplock, background_delay, revert, ...options } = params;
  if (!unset && !revert && !Object.keys(options).length) die('no options specified');
  if (skiplock === '1' && !request.isRoot) badParameter('skiplock', 'Only root may use this option.');
  for (const key of splitList(unset)) {
    if (key in options) badParameter('delete', `you can't use '-${key}' and -delete ${key}' at the same time`);
    if (!isVmOption(key)) badParameter('delete', `unknown option '${key}'`);
    // Unsetting an option that is not set takes the right to it all the same, except for devices.
    const isDevice = /^(ide|sata|scsi|virtio|efidisk|tpmstate|unused|serial|usb|hostpci|virtiofs)\d+$/.test(key);
    if (key in vm.config || !isDevice) needVmOption(request, `/vms/${vm.vmid}`, key, vm.config[key] ?? '');
  }
  checkOptions(request, `/vms/${vm.vmid}`, options);
  checkDigest(digest, contentsOf(vm));
  if (skiplock !== '1') checkUnlocked(vm);
  const removed = splitList(unset);
  for (const key of splitList(revert)) {
    if (key in vm.config) options[key] = vm.config[key]!;
    else removed.push(key);
  }
  return () => updateVm(request.cluster, vm, options, removed, force === '1');
}

function withAgent(request: Request): Guest {
  const privileges =
    request.cluster.version === 8 ? ['VM.Monitor'] : ['VM.GuestAgent.Audit', 'VM.GuestAgent.Unrestricted'];
  const vm = request.guest('qemu', ...privileges);
  if (!isOn(parseProperties(vm.config.agent, 'enabled').enabled)) die('No QEMU guest agent configured');
  if (vm.status !== 'running') die(`VM ${vm.vmid} is not running`);
  if (!vm.hasAgent) die('QEMU guest agent is not running');
  return vm;
}

const UPDATE = `${VM_OPTIONS} delete digest force revert skiplock`;

export const vmRoutes = [
  route('POST /nodes/{node}/qemu', `${VM_OPTIONS} vmid! archive force pool start storage unique`, create),
  route(`PUT ${VM}/config`, UPDATE, (request) => update(request)()),
  route(`POST ${VM}/config`, `${UPDATE} background_delay`, (request) =>
    request.task('qmconfig', Number(request.path.vmid), update(request)),
  ),
  route(`POST ${VM}/clone`, 'newid! bwlimit description format full name pool storage target', (request) =>
    cloneGuest(request, 'qemu'),
  ),
  route(`PUT ${VM}/unlink`, 'idlist! force', (request) => {
    const { idlist, ...rest } = request.params;
    update(request, { ...rest, delete: idlist! })();
  }),
  route(`PUT ${VM}/cloudinit`, '', (request) => checkUnlocked(request.guest('qemu', 'VM.Config.Cloudinit'))),
  route(`POST ${VM}/agent/ping`, '', (request) => withAgent(request) && { result: {} }),
  route(`GET ${VM}/agent/network-get-interfaces`, '', (request) => ({
    result: interfacesOf(request.cluster, withAgent(request)),
  })),
];
