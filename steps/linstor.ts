import type { Linstor } from '../config/linstor/model';
import type { Site } from '../config/model';
import { groupBy } from '../lib/records';
import { hostsOf, type Step, type Work } from './step';

/** Three steps, so that a volume's size or a new guest does not run the installation again. */
export function linstorSteps({ linstor }: Site): Work {
  if (!linstor || linstor.satellites.size === 0) return {};
  const volumes = linstor.volumes.length > 0 ? [volumesStep(linstor)] : [];
  return { steps: [clusterStep(linstor), ...volumes, disksStep(linstor)] };
}

function shared({ satellites, controller, storages }: Linstor): Required<Pick<Step, 'hosts' | 'groups' | 'variables'>> {
  return {
    hosts: hostsOf(satellites.values()),
    groups: { linstor_satellites: [...satellites.keys()] },
    variables: {
      linstor_controller_address: controller.address,
      linstor_storages: [...storages.values()].map(({ name, pool, replicas, properties }) => ({
        name,
        pool,
        replicas,
        properties,
      })),
    },
  };
}

function guestNames({ disks }: Linstor): string[] {
  return [...new Set(disks.map(({ guest }) => guest.name))];
}

function clusterStep(linstor: Linstor): Step {
  const { controller, satellites, pools } = linstor;
  const { hosts, groups, variables } = shared(linstor);
  return {
    name: 'linstor',
    description: 'install DRBD and LINSTOR, and give Proxmox its replicated storages',
    playbook: 'linstor.yml',
    hosts: { ...hosts, [controller.name]: {} },
    groups: { ...groups, linstor_controllers: [controller.name] },
    variables: {
      ...variables,
      linstor_controller: controller.name,
      linstor_satellites: [...satellites.values()].map(({ name, address }) => ({ name, address })),
      linstor_pools: [...pools.values()].map(({ name, driver, backing, sizeGb, nodes }) => ({
        name,
        driver,
        backing,
        size_gb: sizeGb,
        nodes,
      })),
    },
    after: ['pve-prepare'],
    beforeMachines: guestNames(linstor),
  };
}

function volumesStep(linstor: Linstor): Step {
  const common = shared(linstor);
  const volumes = linstor.volumes.map(({ name, storage, sizeGb, node }) => ({ name, storage, size_gb: sizeGb, node }));
  return {
    ...common,
    name: 'linstor-volumes',
    description: 'create and grow the named LINSTOR volumes',
    playbook: 'linstor-volumes.yml',
    variables: { ...common.variables, linstor_volumes: volumes },
    after: ['linstor'],
  };
}

function disksStep(linstor: Linstor): Step {
  const common = shared(linstor);
  // Proxmox makes a cloud-init drive anew whenever it likes, so there is nothing in one to verify.
  const lasting = linstor.disks.filter(({ kind }) => kind !== 'cloud-init');
  const guests = [...groupBy(lasting, ({ guest }) => guest.name)].map(([name, disks]) => ({
    name,
    vmid: disks[0]?.guest.vmid,
    disks: disks.map(({ slot, storage, sizeGb }) => ({ slot, storage, size_gb: sizeGb })),
  }));
  return {
    ...common,
    name: 'linstor-disks',
    description: "verify the replicas of the guests' disks, and report orphans",
    playbook: 'linstor-disks.yml',
    variables: {
      ...common.variables,
      linstor_guests: guests,
      linstor_volume_names: linstor.volumes.map(({ name }) => name),
    },
    after: ['linstor', 'linstor-volumes'],
    afterMachines: guestNames(linstor),
  };
}
