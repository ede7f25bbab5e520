import { archivesOn, mayRead } from '../archives';
import type { Cluster } from '../cluster';
import type { StorageDescription } from '../description';
import { badParameter, die, forbid } from '../errors';
import { digestOf, needVolume } from '../guest';
import { GiB, MiB, type Properties, splitList, words } from '../properties';
import { type Request, route } from '../request';
import { DRBD_OPTIONS, FILE_CONTENT, isFileBased, type Storage } from '../storages';

const STORAGE = '/nodes/{node}/storage/{storage}';
const READ = ['Datastore.Audit', 'Datastore.AllocateSpace'];
const EXTENSIONS: Record<string, RegExp> = {
  iso: /\.(iso|img)$/i,
  vztmpl: /\.tar(\.(gz|xz|zst|bz2))?$/i,
  import: /\.(qcow2|raw|vmdk|ova)$/,
};

export function storageStatus(cluster: Cluster, node: string, id: string) {
  const { type, content, shared, sizeGb, options } = cluster.storages.get(id);
  const [total, used] = [sizeGb * GiB, Math.min(sizeGb * GiB, cluster.storages.used(node, id))];
  const enabled = Number(options.disable !== '1' && cluster.storages.isOn(cluster.storages.get(id), node));
  const figures = enabled ? { total, used, avail: total - used } : { total: 0, used: 0, avail: 0 };
  return { type, content: content.join(','), shared: Number(shared), enabled, active: enabled, ...figures };
}

function storageConfig({ id, type, content, nodes, shared, options }: Storage) {
  const config = { ...options, storage: id, type, content: content.join(','), nodes: nodes?.join(',') };
  return {
    ...config,
    shared: shared ? 1 : undefined,
    disable: options.disable === '1' ? 1 : undefined,
    digest: digestOf(config),
  };
}

function configure(storage: Storage, { content, nodes, shared, delete: unset, digest, ...options }: Properties) {
  const allowed = ['images', 'rootdir', ...(isFileBased(storage) ? FILE_CONTENT : [])];
  const refused = splitList(content).find((type) => !allowed.includes(type));
  if (refused) die(`storage does not support content type '${refused}'`);
  const foreign = words(DRBD_OPTIONS).find((key) => key in options);
  if (foreign && storage.type !== 'drbd') die(`unexpected property '${foreign}'`);
  if (content !== undefined) storage.content = splitList(content);
  if (nodes !== undefined) storage.nodes = splitList(nodes);
  if (shared !== undefined) storage.shared = shared === '1';
  Object.assign(storage.options, options);
  for (const key of splitList(unset)) Reflect.deleteProperty(key === 'nodes' ? storage : storage.options, key);
  return { storage: storage.id, type: storage.type };
}

function readable(request: Request) {
  request.need(`/storage/${request.path.storage}`, ...READ);
  return request.cluster.storages.on(request.node.name, request.path.storage!);
}

function volumeIn({ cluster, node, path }: Request) {
  return cluster.storages.volume(
    node.name,
    path.volume!.includes(':') ? path.volume! : `${path.storage}:${path.volume}`,
  );
}

function needNetwork(request: Request) {
  if (request.may(`/nodes/${request.node.name}`, 'Sys.AccessNetwork')) return;
  // Before that privilege existed, it took both of these.
  if (!request.may('/', 'Sys.Audit') || !request.may('/', 'Sys.Modify'))
    forbid(`/nodes/${request.node.name}, Sys.AccessNetwork`);
}

function download(request: Request) {
  const { cluster, node, path } = request;
  const { content, filename, url, compression } = request.params as Record<'content' | 'filename' | 'url', string> &
    Properties;
  request.need(`/storage/${path.storage}`, 'Datastore.AllocateTemplate');
  needNetwork(request);
  const storage = cluster.storages.on(node.name, path.storage!);
  if (!isFileBased(storage)) die(`can't upload to storage type '${storage.type}', not a file based storage!`);
  if (!storage.content.includes(content))
    die(`storage '${storage.id}' is not configured for content-type '${content}'`);
  if (!EXTENSIONS[content]?.test(filename)) badParameter('filename', 'wrong file extension');
  if (compression && content !== 'iso') die(`decompression not supported for ${content}`);
  if (compression && !['gz', 'lzo', 'zst', 'bz2'].includes(compression)) die('no decompression method found');
  const volid = `${storage.id}:${content}/${filename}`;
  const run = () => {
    if (cluster.storages.find(node.name, volid)) die(`refusing to override existing file '${filename}'`);
    cluster.storages.addFile(node.name, volid, { source: url });
  };
  return request.task('download', undefined, run, filename);
}

export const storageRoutes = [
  route('GET /storage', 'type', (request) =>
    [...request.cluster.storages.byId.values()]
      .filter(({ id, type }) => request.may(`/storage/${id}`, ...READ) && type === (request.params.type ?? type))
      .map(storageConfig),
  ),
  route('GET /storage/{storage}', '', (request) => {
    request.need(`/storage/${request.path.storage}`, 'Datastore.Allocate');
    return storageConfig(request.cluster.storages.get(request.path.storage!));
  }),
  route(
    'POST /storage',
    `storage! type! content disable nodes path pool shared thinpool vgname ${DRBD_OPTIONS}`,
    (request) => {
      request.need('/storage', 'Datastore.Allocate');
      const { storages } = request.cluster;
      const { storage: id, type, ...options } = request.params;
      if (storages.byId.has(id!)) die(`create storage failed: storage ID '${id}' already defined`);
      if (type === 'drbd' && !options.resourcegroup) die("missing value for required option 'resourcegroup'");
      return configure(storages.add(id!, { type } as StorageDescription), options);
    },
  ),
  route('PUT /storage/{storage}', `content delete digest disable nodes shared ${DRBD_OPTIONS}`, (request) => {
    request.need('/storage', 'Datastore.Allocate');
    return configure(request.cluster.storages.get(request.path.storage!), request.params);
  }),
  route('DELETE /storage/{storage}', '', (request) => {
    request.need('/storage', 'Datastore.Allocate');
    const { storages } = request.cluster;
    storages.byId.delete(storages.get(request.path.storage!).id);
  }),
  route('GET /nodes/{node}/storage', 'content enabled storage', (request) => {
    const { cluster, node, params } = request;
    return [...cluster.storages.byId.values()]
      .filter(({ id }) => request.may(`/storage/${id}`, ...READ) && id === (params.storage ?? id))
      .filter(({ content }) => splitList(params.content).every((type) => content.includes(type)))
      .map(({ id }) => ({ storage: id, ...storageStatus(cluster, node.name, id) }))
      .filter(({ enabled }) => enabled || params.enabled !== '1');
  }),
  route(`GET ${STORAGE}/status`, '', (request) =>
    storageStatus(request.cluster, request.node.name, readable(request).id),
  ),
  route(`GET ${STORAGE}/content`, 'content vmid', (request) => {
    const { id, content: enabled } = readable(request);
    const { content: wanted, vmid: owner } = request.params;
    const archives = archivesOn(request.cluster, request.node.name, id)
      .filter((each) => (wanted ?? 'backup') === 'backup' && mayRead(request, each))
      .map(({ backup: { vmid, type }, node, ...each }) => ({
        ...each,
        vmid,
        subtype: type,
        content: 'backup',
        size: GiB,
      }))
      .filter(({ vmid }) => !owner || vmid === +owner);
    const others = request.cluster.storages
      .list(request.node.name, id)
      .filter(
        ({ content, vmid }) =>
          enabled.includes(content) && content === (wanted ?? content) && (!owner || vmid === +owner),
      )
      .filter(
        ({ vmid }) =>
          !vmid || request.may(`/storage/${id}`, 'Datastore.Allocate') || request.may(`/vms/${vmid}`, 'VM.Config.Disk'),
      )
      .filter(({ content }) => content !== 'snippets' || request.may(`/storage/${id}`, 'Datastore.Allocate'))
      .map(({ volid, content, format, size, vmid }) => ({ volid, content, format, size, vmid }));
    return [...others, ...archives];
  }),
  route(`GET ${STORAGE}/content/{volume}`, '', (request) => {
    const { volid, format, size } = volumeIn(request);
    needVolume(request, volid);
    return { path: `/dev/${volid.replace(':', '/')}`, format, size, used: 0 };
  }),
  route(`DELETE ${STORAGE}/content/{volume}`, 'delay', (request) => {
    request.need(`/storage/${request.path.storage}`, 'Datastore.Allocate');
    const volume = volumeIn(request);
    return request.task('imgdel', undefined, () => request.cluster.storages.free(volume), request.path.storage);
  }),
  route(
    `POST ${STORAGE}/download-url`,
    'content! filename! url! checksum checksum-algorithm compression verify-certificates',
    download,
  ),
  route('GET /nodes/{node}/query-url-metadata', 'url! verify-certificates', (request) => {
    needNetwork(request);
    const filename = new URL(request.params.url!).pathname.split('/').at(-1);
    return { filename, mimetype: 'application/octet-stream', size: 300 * MiB };
  }),
];
