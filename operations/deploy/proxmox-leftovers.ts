import type { ResourceChange, Values } from '../../clients/engine/formats';
import { ApiError, type ProxmoxApi } from '../../clients/proxmox/api';
import type { Proxmox } from '../../config/proxmox/model';
import { ownerNote } from '../../config/proxmox/spec/guest';
import type { Sighting } from './survey';

/** The pools, memberships, mappings and downloads that a plan would create, but that an interrupted deploy has made. */
export async function findProxmoxLeftovers(
  api: ProxmoxApi,
  proxmox: Proxmox,
  sightings: readonly Sighting[],
  changes: readonly ResourceChange[],
): Promise<Map<string, Values>> {
  const guests = new Map(
    sightings.filter(({ recorded, isOrphan }) => recorded ?? isOrphan).map(({ live }) => [live.vmid, live]),
  );
  const destroyed = new Set(
    changes
      .filter(({ change }) => change.actions.includes('delete'))
      .map(({ type, change }) => `${type} ${change.before?.id}`),
  );
  const found = new Map<string, Values>();
  for (const { address, type, change } of changes.filter(({ change }) => change.actions.join() === 'create')) {
    const values = change.after ?? {};
    const isMember = type === 'proxmox_pool_membership' && guests.get(Number(values.vm_id))?.pool === values.pool_id;
    const id = isMember ? `${values.pool_id}/vm/${values.vm_id}` : await findOurs(api, proxmox, type, values);
    // What the state has under another address is not lost.
    if (id && !destroyed.has(`${type} ${id}`)) found.set(address, isMember ? { id, type: 'vm' } : { id });
  }
  return found;
}

/** The id of a pool, mapping or download that exists already with the site's mark. */
async function findOurs(
  api: ProxmoxApi,
  { cluster }: Proxmox,
  type: string,
  values: Values,
): Promise<string | undefined> {
  const isOurs = (comment = ''): boolean => comment.includes(ownerNote(cluster.ownerTag));
  // A storage that a step has yet to prepare may refuse the question. What is really in the way fails the apply.
  const list = (path: string): Promise<Record<string, string | undefined>[]> =>
    api
      .get<Record<string, string>[]>(path)
      .catch((error) => (error instanceof ApiError && error.status ? [] : Promise.reject(error)));

  if (type === 'proxmox_virtual_environment_pool') {
    return (await list('/pools')).find(({ poolid, comment }) => poolid === values.pool_id && isOurs(comment))?.poolid;
  }
  if (type.startsWith('proxmox_hardware_mapping_')) {
    const mappings = await list(`/cluster/mapping/${type.slice(-3)}`);
    return mappings.find(({ id, description }) => id === values.name && isOurs(description))?.id;
  }
  if (type === 'proxmox_download_file' && String(values.file_name).startsWith(`${cluster.ownerTag}-`)) {
    const files = await list(`/nodes/${values.node_name}/storage/${values.datastore_id}/content`);
    return files.find(({ volid }) => volid === `${values.datastore_id}:${values.content_type}/${values.file_name}`)
      ?.volid;
  }
  return undefined;
}
