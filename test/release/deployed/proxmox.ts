import type { Proxmox } from '../../stand-ins/proxmox';

/** What a cluster holds, as its API tells it. So a pin outlives any change to the stand-in's classes. */
export function recordProxmox(pve: Proxmox) {
  const get = (path: string, params = {}): any => pve.call('GET', path, params);
  const guests = get('/cluster/resources', { type: 'vm' }).map(({ vmid, type, node, status, pool }: any) => {
    const { digest, ...config } = get(`/nodes/${node}/${type}/${vmid}/config`);
    return { vmid, type, node, status, pool, agentAnswers: pve.guest(vmid).hasAgent, config };
  });
  const volumes = get('/nodes').flatMap(({ node }: any) =>
    get(`/nodes/${node}/storage`)
      .flatMap(({ storage }: any) => get(`/nodes/${node}/storage/${storage}/content`))
      .map(({ volid, content, format, size, vmid }: any) => ({ node, volid, content, format, size, vmid })),
  );
  return {
    pools: get('/pools').map(({ poolid, comment }: any) => ({ poolid, comment })),
    pciMappings: get('/cluster/mapping/pci').map(({ digest, type, ...mapping }: any) => mapping),
    guests: guests.sort((a: any, b: any) => a.vmid - b.vmid),
    volumes: volumes.sort((a: any, b: any) => `${a.node} ${a.volid}`.localeCompare(`${b.node} ${b.volid}`, 'en')),
  };
}

/** Fills a cluster that has no guests. */
export function replayProxmox(pve: Proxmox, { pools, pciMappings, guests, volumes }: ReturnType<typeof recordProxmox>) {
  for (const pool of pools) pve.call('POST', '/pools', pool);
  for (const mapping of pciMappings) pve.call('POST', '/cluster/mapping/pci', mapping);

  // No call sets a whole configuration, so each guest is made bare and then has its file written over.
  const ostemplate = volumes.find(({ content }: any) => content === 'vztmpl')?.volid;
  for (const { vmid, type, node, pool, agentAnswers, config } of guests) {
    const root = type === 'lxc' && { ostemplate, storage: config.rootfs.split(':')[0] };
    pve.call('POST', `/nodes/${node}/${type}`, { vmid, pool, ...root });
    const file = Object.fromEntries(Object.entries(config).map(([key, value]) => [key, String(value)]));
    Object.assign(pve.guest(vmid), { config: file, hasAgent: agentAnswers });
  }

  for (const volume of [...pve.storages.volumes]) pve.storages.free(volume);
  for (const { node, volid, ...details } of volumes) {
    const [storage, name] = volid.split(':');
    if (details.vmid) pve.storages.allocate(node, storage, details, undefined, name);
    else pve.storages.addFile(node, volid, details);
  }

  for (const { vmid, type, node, status } of guests) {
    if (status === 'running') pve.call('POST', `/nodes/${node}/${type}/${vmid}/status/start`);
  }
}
