import { archivesOn, mayRead } from '../archives';
import type { Cluster } from '../cluster';
import { needVolume } from '../guest';
import { GiB, splitList } from '../properties';
import { type Request, route } from '../request';

/** What a node has on its storages. */

const STORAGE = '/nodes/{node}/storage/{storage}';
const READ = ['Datastore.Audit', 'Datastore.AllocateSpace'];

export function storageStatus(cluster: Cluster, node: string, id: string) {
  const { type, content, shared, sizeGb, options } = cluster.storages.get(id);
  const [total, used] = [sizeGb * GiB, Math.min(sizeGb * GiB, cluster.storages.used(node, id))];
  const enabled = Number(options.disable !== '1' && cluster.storages.isOn(cluster.storages.get(id), node));
  const active = Number(enabled && !cluster.storages.obstacle(node, cluster.storages.get(id)));
  const figures = active ? { total, used, avail: total - used } : { total: 0, used: 0, avail: 0 };
  return { type, content: content.join(','), shared: Number(shared), enabled, active, ...figures };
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

export const storageRoutes = [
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
      .map(({ backup: { vmid, type }, node, key, ...each }) => ({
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
      .map(({ volid, content, format, size, vmid, serial }) => ({
        volid,
        content,
        format,
        size,
        vmid,
        ctime: 1.7e9 + serial,
      }));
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
    const { nodes, storages } = request.cluster;
    const after = volume.path ? nodes.get(volume.node!)!.removeFile?.(volume.path) : undefined;
    return request.task('imgdel', undefined, { after, run: () => storages.free(volume) }, request.path.storage);
  }),
];
