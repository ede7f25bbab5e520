import type { Cluster, Guest, GuestType } from '../cluster';
import { die } from '../errors';
import * as guests from '../guest';
import { cutPower } from '../power';
import { type Request, route } from '../request';
import { checkConfigId } from '../sections';
import { storageOf } from '../storages';

/** After PVE::AbstractConfig. None has the guest's memory. */

const TAKES_SNAPSHOTS = ['zfspool', 'lvmthin', 'rbd', 'drbd'];

const typeOf = ({ storages }: Cluster, volid: string) => storages.get(storageOf(volid)).type;
const attached = (guest: Guest) =>
  guests.disksOf(guest).filter(({ slot, disk }) => !slot.startsWith('unused') && disk.media !== 'cdrom');

function hasFeature(cluster: Cluster, guest: Guest) {
  return attached(guest).every(
    ({ disk: { file } }) =>
      !file.startsWith('/') && (file.endsWith('.qcow2') || TAKES_SNAPSHOTS.includes(typeOf(cluster, file))),
  );
}

function snapshotIn({ path }: Request, guest: Guest) {
  return (
    guest.snapshots.find(({ name }) => name === path.snapname) ?? die(`snapshot '${path.snapname}' does not exist`)
  );
}

function take({ cluster, params: { snapname: name = '', description } }: Request, guest: Guest) {
  guests.checkUnlocked(guest);
  if (guest.snapshots.some((each) => each.name === name)) die(`snapshot name '${name}' already used`);
  if (!hasFeature(cluster, guest)) die('snapshot feature is not available');
  const config = Object.fromEntries(
    Object.entries(guest.config).filter(([key]) => !/^(description|unused\d+)$/.test(key)),
  );
  const data = Object.fromEntries(
    attached(guest).map(({ disk }) => [disk.file, cluster.storages.volume(guest.node, disk.file).data]),
  );
  const snaptime = Math.max(Math.floor(Date.now() / 1000), (guest.snapshots.at(-1)?.snaptime ?? 0) + 1);
  guest.snapshots.push({ name, description, snaptime, config, data });
  guest.config.parent = name;
}

function rollBack(request: Request, guest: Guest) {
  const { cluster } = request;
  const snapshot = snapshotIn(request, guest);
  guests.checkUnlocked(guest);
  const onZfs = Object.keys(snapshot.data).find((volid) => typeOf(cluster, volid) === 'zfspool');
  if (onZfs && snapshot !== guest.snapshots.at(-1))
    die(`can't rollback, '${snapshot.name}' is not most recent snapshot on '${onZfs}'`);
  cutPower(cluster, guest);
  const [volumes, { description }] = [guests.ownDisks(cluster, guest), guest.config];
  guest.config = { ...snapshot.config, ...(description && { description }), parent: snapshot.name };
  for (const { volume } of volumes) guests.keepAsUnused(guest, volume.volid);
  for (const [volid, data] of Object.entries(snapshot.data)) cluster.storages.volume(guest.node, volid).data = data;
}

function remove(request: Request, guest: Guest) {
  const snapshot = snapshotIn(request, guest);
  guests.checkUnlocked(guest);
  guest.snapshots = guest.snapshots.filter((each) => each !== snapshot);
  for (const { config } of [guest, ...guest.snapshots].filter(({ config }) => config.parent === snapshot.name)) {
    if (snapshot.config.parent) config.parent = snapshot.config.parent;
    else delete config.parent;
  }
}

function routesFor(type: GuestType) {
  const path = `/nodes/{node}/${type}/{vmid}`;
  const task = (verb: string, work: typeof take) => (request: Request) => {
    const guest = request.guest(type, 'VM.Snapshot');
    checkConfigId('snapname', request.path.snapname ?? request.params.snapname!);
    return request.task(guests.taskName(guest, verb), guest.vmid, () => work(request, guest));
  };
  return [
    route(`GET ${path}/feature`, 'feature!', (request) => ({
      hasFeature: Number(hasFeature(request.cluster, request.guest(type, 'VM.Audit'))),
    })),
    route(`GET ${path}/snapshot`, '', (request) => [
      ...request
        .guest(type, 'VM.Audit')
        .snapshots.map(({ name, description = '', snaptime }) => ({ name, description, snaptime })),
      { name: 'current', description: 'You are here!' },
    ]),
    route(`POST ${path}/snapshot`, 'snapname! description', task('snapshot', take)),
    route(
      `GET ${path}/snapshot/{snapname}/config`,
      '',
      (request) => snapshotIn(request, request.guest(type, 'VM.Snapshot', 'VM.Snapshot.Rollback', 'VM.Audit')).config,
    ),
    route(`POST ${path}/snapshot/{snapname}/rollback`, '', task('rollback', rollBack)),
    route(`DELETE ${path}/snapshot/{snapname}`, '', task('delsnapshot', remove)),
  ];
}

export const snapshotRoutes = [...routesFor('qemu'), ...routesFor('lxc')];
