import { randomBytes } from 'node:crypto';
import { posix } from 'node:path';
import { type Cluster, newFingerprint } from '../cluster';
import { ApiError, badParameter, die } from '../errors';
import { checkDigest, digestOf } from '../guest';
import { GiB, type Properties, splitList, withNumbers, words } from '../properties';
import { type Request, route } from '../request';
import { DRBD_OPTIONS, SECRET_OPTIONS, STORAGE_TYPES } from '../storage-types';
import { datasetsOf, newStorage, type Storage } from '../storages';

/** The entries of storage.cfg, after pve-storage's API2/Storage/Config.pm, and the search for what they can lie on. */

const CHANGEABLE = `blocksize bwlimit content create-base-path create-subdirs disable domain encryption-key fingerprint format
  is_mountpoint master-pubkey max-protected-backups mkdir mountpoint namespace nodes options password pool port
  preallocation prune-backups saferemove server shared smbversion snapshot-as-volume-chain@9 sparse subdir username
  ${DRBD_OPTIONS}`;
const NUMBERS = `create-base-path create-subdirs disable max-protected-backups mkdir port saferemove
  snapshot-as-volume-chain sparse`;

/** The digest is that of the whole file. */
const fileOf = ({ storages }: Cluster) => [...storages.byId.values()].map(({ secrets, ...entry }) => entry);

function show(cluster: Cluster, { id, type, content, nodes, shared, options }: Storage) {
  return {
    ...withNumbers(options, NUMBERS),
    ...{ storage: id, type, content: content.join(','), nodes: nodes?.join(','), digest: digestOf(fileOf(cluster)) },
    shared: shared ? 1 : options.shared && 0,
    disable: options.disable === '1' ? 1 : undefined,
  };
}

function optionsOf(type: string) {
  const { options } = STORAGE_TYPES[type] ?? badParameter('type', `unknown storage type '${type}'`);
  const marked = words(`${options} content disable nodes`).map((word) => {
    const rules = { required: word.endsWith('!'), fixed: /[!=]$/.test(word) };
    return [word.replace(/[!=]$/, ''), rules] as const;
  });
  return new Map(marked);
}

/** What the type cannot hold is dropped without an error, unless nothing is left. */
function contentOf(type: string, list: string) {
  const unknown = splitList(list).find((name) => !words(STORAGE_TYPES.dir!.content).includes(name));
  if (unknown) badParameter('content', `invalid format - invalid content type '${unknown}'`);
  const allowed = words(STORAGE_TYPES[type]!.content);
  const content = [...new Set(splitList(list))].filter((name) => allowed.includes(name));
  if (content.includes('none') && content.length > 1) die("unable to combine 'none' with other content types");
  if (!content.length && !allowed.includes('none')) die("storage does not support content type 'none'");
  return content.length ? content : ['none'];
}

function parseKey(text: string): { data?: string; fingerprint?: string } {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}

function newKey() {
  const [created, data] = [new Date().toISOString(), randomBytes(32).toString('base64')];
  return JSON.stringify({ kdf: null, created, modified: created, data, fingerprint: newFingerprint().toLowerCase() });
}

/** A new key takes the old one's place without a word. The entry shows its fingerprint. */
function setSecret(storage: Storage, key: string, value: string) {
  storage.secrets[key] = key === 'encryption-key' && value === 'autogen' ? newKey() : value;
  if (key === 'master-pubkey') storage.options[key] = '1';
  if (key !== 'encryption-key') return;
  const { data, fingerprint = '1' } = parseKey(storage.secrets[key]);
  if (data === undefined) die('Value does not seems like a valid, JSON formatted encryption key!');
  storage.options[key] = fingerprint;
}

function configure(storage: Storage, params: Properties) {
  for (const [key, value] of Object.entries(params)) {
    if (!optionsOf(storage.type).has(key)) die(`unexpected property '${key}'`);
    if (SECRET_OPTIONS.includes(key)) setSecret(storage, key, value);
    else if (key === 'content') storage.content = contentOf(storage.type, value);
    else if (key === 'nodes') storage.nodes = value && storage.id !== 'local' ? splitList(value) : undefined;
    else storage.options[key] = value;
    if (key === 'shared') storage.shared = value === '1';
  }
  const key = params['encryption-key'] && storage.secrets['encryption-key'];
  const config = storage.type === 'pbs' ? { 'encryption-key': key } : undefined;
  return { storage: storage.id, type: storage.type, config };
}

function unsetOption(storage: Storage, key: string, params: Properties) {
  const { required, fixed } = optionsOf(storage.type).get(key) ?? die(`no such option '${key}'`);
  if (fixed) die(`unable to delete ${required ? 'required' : 'fixed'} option '${key}'`);
  if (key in params) die(`cannot set and delete property '${key}' at the same time!`);
  for (const place of [storage.options, storage.secrets]) Reflect.deleteProperty(place, key);
  if (key === 'nodes') storage.nodes = undefined;
  if (key === 'shared') storage.shared = false;
  if (key === 'content') storage.content = words(STORAGE_TYPES[storage.type]!.defaultContent);
}

function writing<T>(request: Request, verb: string, work: () => T) {
  request.need('/storage', 'Datastore.Allocate');
  try {
    return work();
  } catch (error) {
    throw error instanceof ApiError && error.status === 500
      ? new ApiError(500, `${verb} storage failed: ${error.message}`)
      : error;
  }
}

/** It is tried on the node that answers, which here is the first, and only if it is meant for that node. */
function create({ cluster, params: { storage: id = '', type = '', ...params } }: Request) {
  const { storages } = cluster;
  if (!/^[a-z][a-z0-9_.-]*[a-z0-9]$/i.test(id))
    badParameter('storage', `invalid format - storage ID '${id}' contains illegal characters`);
  if (['nfs', 'cifs', 'cephfs'].includes(type)) params.path ??= `/mnt/pve/${id}`;
  for (const [key, { required }] of optionsOf(type))
    if ((required || key === 'resourcegroup') && !params[key]) die(`missing value for required option '${key}'`);
  if (type === 'dir') {
    if (!/^\/[-/\w.@]+$/.test(params.path!)) die(`illegal path for directory storage: ${params.path}`);
    params.path = posix.normalize(params.path!).replace(/(.)\/$/, '$1');
  }
  if (storages.byId.has(id)) die(`storage ID '${id}' already defined`);

  const storage = newStorage(id, type, words(STORAGE_TYPES[type]!.defaultContent));
  const answer = configure(storage, params);
  const [local] = cluster.nodes.values();
  if (type === 'zfspool' && datasetsOf(local!).includes(params.pool!)) storage.options.mountpoint ??= `/${params.pool}`;
  if (params.disable !== '1' && storages.isOn(storage, local!.name)) {
    const problem = storages.obstacle(local!.name, storage);
    if (problem) die(problem);
    if (type === 'pbs' && !(params.username && params.password))
      die(`${id}: error fetching datastores - 401 Unauthorized`);
  }
  storages.define(storage);
  return answer;
}

function update({ cluster, path, params: { delete: unset, digest, ...params } }: Request) {
  checkDigest(digest, fileOf(cluster));
  const old = cluster.storages.get(path.storage!);
  const fixed = Object.keys(params).find((key) => optionsOf(old.type).get(key)?.fixed);
  if (fixed) die(`can't change value of fixed parameter '${fixed}'`);
  const next = { ...old, options: { ...old.options }, secrets: { ...old.secrets } };
  for (const key of splitList(unset)) unsetOption(next, key, params);
  const answer = configure(next, params);
  // Another namespace or subfolder holds other data.
  cluster.storages.release(old);
  cluster.storages.define(Object.assign(old, next));
  return answer;
}

/** Nothing asks whether a guest uses it. `local` is back at once, with Proxmox's built-in settings. */
function remove({ cluster: { storages, access }, path }: Request) {
  const storage = storages.get(path.storage!);
  storages.release(storage);
  storages.byId.delete(storage.id);
  access.acl = access.acl.filter((entry) => entry.path !== `/storage/${storage.id}`);
  if (storage.id === 'local')
    storages.add('local', { type: 'dir', content: words('backup images iso rootdir snippets vztmpl') });
}

function scanned(request: Request) {
  request.need('/storage', 'Datastore.Allocate');
  const thinPools = request.node.thinPools.map((name) => name.split('/') as [string, string]);
  return { datasets: datasetsOf(request.node), thinPools };
}

const SPACE = { size: 2000 * GiB, free: 2000 * GiB };

export const storageDefinitionRoutes = [
  route('GET /storage', 'type', (request) =>
    [...request.cluster.storages.byId.values()]
      .filter(({ id }) => request.may(`/storage/${id}`, 'Datastore.Audit', 'Datastore.AllocateSpace'))
      .filter(({ type }) => type === (request.params.type ?? type))
      .map((storage) => show(request.cluster, storage)),
  ),
  route('GET /storage/{storage}', '', (request) => {
    request.need(`/storage/${request.path.storage}`, 'Datastore.Allocate');
    return show(request.cluster, request.cluster.storages.get(request.path.storage!));
  }),
  route('POST /storage', `storage! type! datastore export path share thinpool vgname ${CHANGEABLE}`, (request) =>
    writing(request, 'create', () => create(request)),
  ),
  route('PUT /storage/{storage}', `delete digest ${CHANGEABLE}`, (request) =>
    writing(request, 'update', () => update(request)),
  ),
  route('DELETE /storage/{storage}', '', (request) => writing(request, 'delete', () => remove(request))),
  route('GET /nodes/{node}/scan/zfs', '', (request) => scanned(request).datasets.map((pool) => ({ pool, ...SPACE }))),
  route('GET /nodes/{node}/scan/lvm', '', (request) =>
    [...new Set(scanned(request).thinPools.map(([vg]) => vg))].map((vg) => ({ vg, ...SPACE })),
  ),
  route('GET /nodes/{node}/scan/lvmthin', 'vg!', (request) => {
    const pools = scanned(request).thinPools.filter(([vg]) => vg === request.params.vg);
    if (!pools.length) die(`command '/sbin/lvs ${request.params.vg}' failed: exit code 5`);
    return pools.map(([vg, lv]) => ({ vg, lv, lv_type: 't', lv_size: SPACE.size }));
  }),
  route('GET /nodes/{node}/disks/zfs', '', (request) => {
    request.need('/', 'Sys.Audit');
    const pools = datasetsOf(request.node).filter((name) => !name.includes('/'));
    return pools.map((name) => ({ name, ...SPACE, alloc: 0, frag: 0, dedup: 1, health: 'ONLINE' }));
  }),
];
