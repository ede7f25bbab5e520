import { minorOf } from '../../lib/versions';
import { didYouMean } from '../../lib/wording';
import type { Rule } from '../diagnostics/rule';
import { secretName } from '../format/values';
import { firewallsFor } from '../hetzner/firewalls';
import type { Place } from '../yaml/tree';
import { PROXMOX_CSI, RELEASES, SYSTEM_NAMESPACE } from './addons';
import type { KubernetesCluster } from './clusters';

const controllerOffHetzner: Rule<KubernetesCluster> = {
  name: 'controller-off-hetzner',
  severity: 'error',
  why: 'The controller lifts a taint from each node that it finds in Hetzner. Any other node never takes a pod.',
  *check({ at, hcloudController, members }) {
    const vm = members.find(({ machine }) => machine.kind === 'vm')?.machine;
    if (!hcloudController || !vm) return;
    const message = `\`${vm.name}\` is not a Hetzner server`;
    yield { at: at.get('hcloud_controller'), message, help: 'remove the controller' };
  },
};

const driverOffPlatform: Rule<KubernetesCluster> = {
  name: 'csi-off-platform',
  severity: 'error',
  why: 'A CSI driver runs on every node, and never becomes ready on one that its platform does not know.',
  *check({ at, hcloudCsi, proxmoxCsi, members, pools }) {
    const machines = [...members.map(({ machine }) => machine), ...pools.map(({ template }) => template)];
    const [vm, server] = ['vm', 'server'].map((kind) => machines.find((machine) => machine.kind === kind));
    const help = 'remove the driver, or keep the cluster to one platform';
    if (hcloudCsi && vm) yield { at: at.get('hcloud_csi'), message: `\`${vm.name}\` is not a Hetzner server`, help };
    if (proxmoxCsi && server)
      yield { at: at.get('proxmox_csi'), message: `\`${server.name}\` is not a Proxmox VM`, help };
  },
};

const proxmoxDriverUnfit: Rule<KubernetesCluster> = {
  name: 'proxmox-csi-unfit',
  severity: 'error',
  why: `Proxmox's CSI driver calls the API from a pod, keeps its disks under the VMID ${PROXMOX_CSI.vmid}, and plugs them into a VirtIO SCSI controller.`,
  *check({ at, proxmoxCsi, members }, { proxmox }) {
    if (!proxmoxCsi || !proxmox) return;
    const first = at.get('proxmox_csi');
    if (!proxmox.cluster.endpoint) {
      const help = 'set `cluster.endpoint` in proxmox.yaml';
      yield { at: first, message: "the driver needs the address of Proxmox's API", help, missing: 'endpoint' };
    }
    for (const guest of proxmox.guests.filter(({ vmid }) => vmid === PROXMOX_CSI.vmid)) {
      const message = `destroying \`${guest.name}\` would destroy the driver's disks`;
      yield { at: guest.at.get('vmid'), first, message, help: 'give it another VMID' };
    }
    for (const { machine } of members) {
      if (machine.kind !== 'vm' || machine.scsiController.startsWith('virtio-scsi')) continue;
      const message = `the driver cannot plug a disk into \`${machine.name}\``;
      yield {
        at: machine.at.get('scsi_controller'),
        first,
        message,
        help: 'use `virtio-scsi-single` or `virtio-scsi-pci`',
      };
    }
  },
};

const movableNode: Rule<KubernetesCluster> = {
  name: 'proxmox-csi-with-ha',
  severity: 'warning',
  why: "The driver finds a VM's Proxmox node by a label, which is wrong once HA has moved the VM.",
  *check({ at, proxmoxCsi, members }) {
    for (const { machine } of proxmoxCsi ? members : []) {
      if (machine.kind !== 'vm' || !machine.ha) continue;
      const message = `after a failover, \`${machine.name}\` would be labelled with the wrong node`;
      yield { at: machine.at.get('ha'), first: at.get('proxmox_csi'), message, help: 'leave failover to Kubernetes' };
    }
  },
};

/** The first autoscaler that puts a server into a given subnet. Its version follows that of Kubernetes. */
const WITH_SUBNETS = 35;

const badAutoscaler: Rule<KubernetesCluster> = {
  name: 'bad-autoscaler',
  severity: 'error',
  why: `The autoscaler needs a pool, Hetzner's controller to tell it which server a node is, and Kubernetes 1.${WITH_SUBNETS} to keep to a subnet. It gives all its servers the same firewall and kinds of address.`,
  *check({ at, autoscaler, hcloudController, kubernetesVersion, pools: [pool, ...others] }, site) {
    const own = at.get('autoscaler');
    if (!autoscaler) {
      const help = 'give its cluster an `autoscaler`';
      if (pool)
        yield { at: pool.at.get('autoscale'), message: 'nothing scales this pool', help, missing: 'autoscaler' };
      return;
    }
    if (!pool || !site.hetzner) {
      const help = 'give a pool `autoscale`, and list it as `<pool>-*` among the workers';
      return yield { at: own, message: 'the cluster has no pool to scale', help, missing: 'max' };
    }
    if (!hcloudController) {
      yield {
        at: own,
        message: 'the cluster has no `hcloud_controller`',
        help: 'add it',
        missing: 'hcloud_controller',
      };
    }
    if (minorOf(kubernetesVersion) < WITH_SUBNETS) {
      const message = `the autoscaler for Kubernetes ${kubernetesVersion} would put servers into any subnet`;
      yield { at: own, message, help: `upgrade to 1.${WITH_SUBNETS} first` };
    }
    const { hetzner } = site;
    const exposure = ({ template }: typeof pool): string => {
      const rules = firewallsFor([template], hetzner, site).flatMap(({ rules }) => rules);
      return JSON.stringify([template.publicIpv4, template.publicIpv6, rules]);
    };
    for (const other of others.filter((each) => exposure(each) !== exposure(pool))) {
      const message = `\`${other.name}\` and \`${pool.name}\` differ in their public addresses or firewall rules`;
      yield {
        at: other.at,
        first: pool.at,
        message,
        help: "make them the same in all of a cluster's autoscaled pools",
      };
    }
  },
};

const ownRelease: Rule<KubernetesCluster> = {
  name: 'chart-installed-twice',
  severity: 'error',
  why: 'Two releases of one name in one namespace would replace each other at every deploy.',
  *check({ at, charts }) {
    for (const chart of charts.filter(({ namespace }) => namespace === SYSTEM_NAMESPACE)) {
      const [key] = Object.entries(RELEASES).find(([key, name]) => name === chart.name && at.has(key)) ?? [];
      if (key) yield { at: chart.at, first: at.get(key), message: `\`${key}\` installs this too`, help: 'keep one' };
    }
  },
};

function* secretsNamedIn(at: Place): Iterable<Place> {
  if (at.entries.length === 1 && secretName.safeParse(at.textAt('secret')).success) yield at.get('secret');
  for (const inner of [...at.items, ...at.entries.map(([, value]) => value)]) yield* secretsNamedIn(inner);
}

const undeclaredSecret: Rule<KubernetesCluster> = {
  name: 'undeclared-secret-in-values',
  severity: 'warning',
  why: '`{ secret: name }` in `values` is a secret if `site.yaml` declares the name. Otherwise it reaches the chart as it stands, since charts have keys called `secret` too.',
  *check({ at, charts }, { settings: { secrets } }) {
    const owners = [
      ...Object.keys(RELEASES).flatMap((key) => (at.has(key) ? at.get(key) : [])),
      ...charts.map((chart) => chart.at),
    ];
    for (const place of owners.flatMap((owner) =>
      owner.has('values') ? [...secretsNamedIn(owner.get('values'))] : [],
    )) {
      const name = place.textAt() ?? '';
      if (secrets.has(name)) continue;
      const help = didYouMean(name, secrets.keys()) ?? 'if it is a secret, declare it under `secrets` in site.yaml';
      yield { at: place, message: 'no secret has this name, so the chart gets it as text', help, missing: name };
    }
  },
};

export const addonRules = [
  controllerOffHetzner,
  driverOffPlatform,
  proxmoxDriverUnfit,
  movableNode,
  badAutoscaler,
  ownRelease,
  undeclaredSecret,
];
