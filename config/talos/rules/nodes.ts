import type { Finding, Rule } from '../../diagnostics/rule';
import type { Member } from '../../kubernetes/clusters';
import type { TalosCluster } from '../model';
import { allPatches, isTrue, settingsAt } from '../settings';

function misfit({ machine, at }: Member): Finding | undefined {
  const { name } = machine;
  if (machine.kind === 'container') {
    return { at, message: `\`${name}\` is a container, and cannot run Talos`, help: 'list VMs or Hetzner servers' };
  }
  if (machine.kind === 'server') return undefined;
  if (!machine.nics.net0?.ip) {
    return { at: machine.at.get('network'), message: `\`${name}\` has no network`, help: 'give it one, as `net0`' };
  }
  if (!machine.started) {
    const message = `\`${name}\` is stopped, and so cannot take its configuration`;
    return { at: machine.at.get('started'), message, help: 'start it, or take it out of the cluster' };
  }
  if (machine.address && !machine.cloudInit) {
    const message = `\`${name}\` would never learn its address: Talos reads it from the cloud-init drive`;
    return { at: machine.at.get('cloud_init'), message, help: 'remove `cloud_init: false`, or use DHCP' };
  }
  return undefined;
}

const unfitMachine: Rule<TalosCluster> = {
  name: 'unfit-talos-machine',
  severity: 'error',
  why: 'A Talos node is a running VM or server whose address is known before it has a configuration, since that is sent there.',
  *check({ groups, nodes }) {
    yield* groups.flatMap(({ members }) => members.flatMap((member) => misfit(member) ?? []));
    for (const { name, machine, agent } of nodes) {
      if (machine.kind !== 'vm' || machine.nics.net0?.ip !== 'dhcp' || agent) continue;
      yield {
        at: machine.at.get(machine.at.has('agent') ? 'agent' : 'ip'),
        message: `nothing would tell the address that DHCP gives to \`${name}\``,
        help: 'give it a static `ip`, or set `agent: true`, for which a `schematic_id` must include the guest agent',
      };
    }
  },
};

const noImageStorage: Rule<TalosCluster> = {
  name: 'no-talos-image-storage',
  severity: 'error',
  why: 'Proxmox downloads the Talos image to a storage, and copies each boot disk from there.',
  *check({ nodes }, { proxmox }) {
    if (!proxmox || proxmox.cluster.storageIso || !nodes.some(({ machine }) => machine.kind === 'vm')) return;
    const help = 'set `storage_iso` to a storage that allows the content type `import`';
    yield { at: proxmox.cluster.at, message: 'no storage is named for the Talos image', help, missing: 'storage_iso' };
  },
};

const dhcpControlPlane: Rule<TalosCluster> = {
  name: 'dhcp-control-plane',
  severity: 'warning',
  why: 'etcd members, certificates and the kubeconfig all hold the address of a control plane. A new lease breaks them.',
  *check({ controlPlanes }) {
    for (const { name, machine } of controlPlanes) {
      if (machine.kind !== 'vm' || machine.nics.net0?.ip !== 'dhcp' || machine.nics.net0.mac) continue;
      const help = 'give it a static `ip`, or a `mac` that your DHCP server has a reservation for';
      yield { at: machine.at.get('ip'), message: `the control plane \`${name}\` takes its address from DHCP`, help };
    }
  },
};

const nothingSchedulable: Rule<TalosCluster> = {
  name: 'nothing-schedulable',
  severity: 'warning',
  why: 'Control planes are tainted, so a cluster without workers runs none of your pods.',
  *check({ name, at, groups, schedulable }) {
    if (schedulable || groups.length > 1 || at.has('workers')) return;
    if (settingsAt(groups.flatMap(allPatches), 'cluster.allowSchedulingOnControlPlanes').some(isTrue)) return;
    const help = 'add `workers`, or set `schedulable: true`';
    yield { at: at.get('control_planes'), message: `no node of \`${name}\` takes ordinary pods`, help };
  },
};

const twoSchematics: Rule<TalosCluster> = {
  name: 'extensions-with-schematic',
  severity: 'error',
  why: 'A schematic id stands for a finished list of extensions, to which none can be added.',
  *check({ groups }) {
    for (const { at } of groups.filter(({ extensions, schematicId }) => extensions && schematicId)) {
      const message = 'the group has both `extensions` and `schematic_id`';
      yield { at: at.get('extensions'), first: at.get('schematic_id'), message, help: 'keep one of them' };
    }
  },
};

/** The labels under Kubernetes's own domains that a kubelet may set. */
const SELF_LABELS =
  /^(([^/]+\.)?(kubelet|node)\.kubernetes\.io\/|(beta\.)?kubernetes\.io\/(hostname|arch|os|instance-type)$|(topology|failure-domain\.beta)\.kubernetes\.io\/(region|zone)$)/;

const restrictedLabel: Rule<TalosCluster> = {
  name: 'restricted-worker-label',
  severity: 'error',
  why: "Kubernetes does not let a worker give itself most labels under `kubernetes.io` and `k8s.io`. Talos accepts the configuration, and then sets none of the node's labels.",
  *check({ groups }) {
    for (const { at, labels } of groups.filter(({ role }) => role === 'worker')) {
      for (const key of Object.keys(labels)) {
        if (!/^([^/]+\.)?(kubernetes|k8s)\.io\//.test(key) || SELF_LABELS.test(key)) continue;
        const help = 'use `node.kubernetes.io/` or a domain of your own, or set it with `kubectl label`';
        yield { at: at.get('labels', key).key, message: `a worker may not give itself the label \`${key}\``, help };
      }
    }
  },
};

export const nodeRules = [
  unfitMachine,
  noImageStorage,
  dhcpControlPlane,
  nothingSchedulable,
  twoSchematics,
  restrictedLabel,
];
