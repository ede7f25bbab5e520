import { byName } from '../config/format/file';
import { kubernetesClusters } from '../config/kubernetes/clusters';
import type { Site } from '../config/model';
import { type Guest, possibleNodes, type Proxmox, type ProxmoxNode, volumesOf } from '../config/proxmox/model';
import { haId } from '../config/proxmox/spec/guest';
import { csiGrants, grantsFor, imageStoragesOf } from './proxmox-privileges';
import { hostsOf, type Removal, type Step, type Variables, type Work } from './step';

/** What is done on the nodes themselves, as root over SSH. A node without an address is left alone. */
export function proxmoxSteps(site: Site): Work {
  const { proxmox } = site;
  const nodes = [...(proxmox?.nodes.values() ?? [])].filter(({ address }) => address).sort(byName);
  if (!proxmox || nodes.length === 0) return {};

  const guests = proxmox.guests.toSorted((a, b) => a.vmid - b.vmid);
  const movable = guests.filter(({ ha, replication, adopt }) => (ha ?? replication) && !adopt?.readOnly);
  const csiStorages = kubernetesClusters(site).flatMap(({ proxmoxCsi }) => proxmoxCsi?.storages ?? []);
  const steps = [
    prepare(site, proxmox, nodes, guests),
    ...(movable.length > 0 ? [highAvailability(nodes, movable)] : []),
    ...(proxmox.cluster.auth === 'token' ? [token(proxmox, nodes)] : []),
    ...(csiStorages.length > 0 ? [csiToken(csiStorages, nodes)] : []),
  ];
  const owner = { pve_host_owner: proxmox.cluster.ownerTag };
  return {
    steps: steps.map((step) => ({ ...step, variables: { ...owner, ...step.variables } })),
    removals: proxmox.nodes.size > 1 ? [release(nodes, movable, owner)] : [],
  };
}

function prepare(site: Site, proxmox: Proxmox, nodes: ProxmoxNode[], guests: Guest[]): Step {
  const vms = guests.filter((guest) => guest.kind === 'vm');
  const containers = guests.filter((guest) => guest.kind === 'container');
  const snippets = vms
    .flatMap((vm) => vm.snippets)
    .flatMap(({ volumeId, source, installsAgent }) =>
      volumeId ? { volume: volumeId, text: source?.text, agent: installsAgent } : [],
    );
  const vmTemplates = madeFrom(vms, ({ boot }) => (boot.kind === 'template' ? String(boot.template) : undefined));

  return {
    name: 'pve-prepare',
    description: 'Prepare the nodes: passthrough, storage content, snippets and templates',
    playbook: 'pve-prepare.yml',
    hosts: hostsOf(nodes, ({ name }) => {
      const templates = madeFrom(containers, ({ node, template }) => (node === name ? template : undefined));
      return {
        pve_host_cards: cardsOn(name, proxmox),
        pve_host_container_templates: templates.map(([volume, vmids]) => ({ volume, vmids })),
      };
    }),
    variables: {
      pve_host_storage_content: storageContent(site, proxmox),
      pve_host_snippets: snippets,
      // For the release, which reads the present inventory when every other step may be gone.
      pve_host_vmids: guests.map(({ vmid }) => vmid),
      pve_host_vm_templates: vmTemplates.map(([template, vmids]) => ({ template, vmids })),
    },
    beforeMachines: guests.map(({ name }) => name),
    beforeResources: ['proxmox_download_file.*'],
  };
}

/** Each template, with the VMIDs of the guests that are made from it. */
function madeFrom<T extends Guest>(guests: T[], templateOf: (guest: T) => string | undefined): [string, number[]][] {
  // An adopted container has an empty one.
  const templates = new Set(guests.flatMap((guest) => templateOf(guest) || []));
  return [...templates].map((template) => [
    template,
    guests.filter((guest) => templateOf(guest) === template).map(({ vmid }) => vmid),
  ]);
}

function cardsOn(node: string, { pciMappings, vms }: Proxmox): Variables[] {
  const local = vms.filter((vm) => possibleNodes(vm).includes(node));
  const used = new Set(local.flatMap(({ pci }) => Object.values(pci).map(({ mapping }) => mapping)));
  return [...pciMappings.values()].sort(byName).flatMap(({ name, mdev, devices }) =>
    devices
      .filter((device) => device.node === node)
      .map(({ path, id, subsystemId, iommuGroup }) => ({
        mapping: name,
        path,
        id,
        subsystem_id: subsystemId,
        iommu_group: iommuGroup,
        mdev,
        // A card that no VM here can take stays the node's own.
        reserve: used.has(name),
      })),
  );
}

/** LINSTOR's storages are left out: its own step creates them. */
function storageContent({ linstor }: Site, proxmox: Proxmox): Record<string, string[]> {
  const files = [
    ...proxmox.containers.map(({ template }) => template),
    ...proxmox.vms.flatMap(({ iso, snippets }) => [iso, ...snippets.map(({ volumeId }) => volumeId)]),
  ];
  const uses = [
    ...files.flatMap((volume) => volume?.split('/')[0] || []),
    ...imageStoragesOf(proxmox).map((storage) => `${storage}:import`),
    ...proxmox.guests.flatMap((guest) =>
      volumesOf(guest).map(({ storage }) => `${storage}:${guest.kind === 'vm' ? 'images' : 'rootdir'}`),
    ),
  ];
  const content = new Map<string, string[]>();
  for (const use of [...new Set(uses)].sort()) {
    const [storage = '', type = ''] = use.split(':');
    if (!linstor?.storages.has(storage)) content.set(storage, [...(content.get(storage) ?? []), type]);
  }
  return Object.fromEntries(content);
}

function highAvailability(nodes: ProxmoxNode[], guests: Guest[]): Step {
  return {
    name: 'pve-ha',
    description: 'Set up HA resources, their rules, and replication jobs',
    playbook: 'pve-ha.yml',
    hosts: hostsOf(nodes),
    variables: {
      pve_host_ha_guests: guests.flatMap((guest) => {
        const { ha, started } = guest;
        if (!ha) return [];
        return {
          sid: haId(guest),
          nodes: Object.fromEntries(ha.nodes.map(({ name, priority }) => [name, priority])),
          apart_from: guests.filter(({ name }) => ha.apartFrom.includes(name)).map(haId),
          state: started ? 'started' : 'stopped',
          failback: ha.failback,
          max_restart: ha.maxRestart,
          max_relocate: ha.maxRelocate,
        };
      }),
      pve_host_replicated_guests: guests.flatMap(({ vmid, node, replication }) => {
        if (!replication) return [];
        const { to, schedule, rateMbS } = replication;
        return { vmid, nodes: [node, ...to.toSorted()], schedule, rate_mb_s: rateMbS };
      }),
    },
    after: ['pve-prepare'],
    afterMachines: guests.map(({ name }) => name),
  };
}

function release(nodes: ProxmoxNode[], guests: Guest[], owner: Variables): Removal {
  return {
    name: 'pve-release',
    playbook: 'pve-release.yml',
    machines: hostsOf(guests, ({ vmid }) => ({ ...owner, pve_host_leaving_vmid: vmid })),
    hosts: nodes.map(({ name }) => name),
    when: 'destroyed',
    undoes: ['pve-ha'],
  };
}

function token(proxmox: Proxmox, nodes: ProxmoxNode[]): Step {
  return {
    name: 'pve-token',
    description: 'Create a Proxmox user and token with the least privileges that this site needs',
    playbook: 'pve-token.yml',
    hosts: hostsOf(nodes),
    variables: { pve_host_token_grants: grantsFor(proxmox).map(({ purpose, isNeededOn, ...grant }) => grant) },
    manual: true,
  };
}

function csiToken(storages: readonly string[], nodes: ProxmoxNode[]): Step {
  return {
    name: 'pve-csi-token',
    description: 'Create a Proxmox user and token with the least privileges that the CSI driver needs',
    playbook: 'pve-csi-token.yml',
    hosts: hostsOf(nodes),
    variables: { pve_host_csi_grants: csiGrants(storages).map(({ purpose, ...grant }) => grant) },
    manual: true,
  };
}
