import { NODE_WITHOUT_LINSTOR } from '../../../config/linstor/rules/guests';
import { nicPlace, possibleNodes, type Proxmox } from '../../../config/proxmox/model';
import { bySlot } from '../../../config/proxmox/spec/guest';
import type { Span } from '../../../config/yaml/source';
import { allOf } from '../../../lib/wording';
import { type ClusterRule, suggestion } from '../rule';

/** Each node that the site names, where it declares it or else first uses it. */
function namedNodes({ nodes, guests, templates, pciMappings, usbMappings }: Proxmox): Map<string, Span> {
  const devices = [...pciMappings.values(), ...usbMappings.values()].flatMap(({ devices }) => devices);
  const uses: (readonly [string, Span])[] = [
    ...[...nodes.values()].map(({ name, at }) => [name, at.key] as const),
    ...[...guests, ...devices].map(({ node, at }) => [node, at.get('node')] as const),
    ...[...templates.values()].flatMap(({ copies }) => copies.map(({ name, at }) => [name, at] as const)),
    ...guests.flatMap(({ ha }) => ha?.nodes.map(({ name, at }) => [name, at] as const) ?? []),
    ...guests.flatMap(({ replication, at }) => replication?.to.map((to) => [to, at.get('replication')] as const) ?? []),
  ];
  return new Map(uses.reverse());
}

const noSuchNode: ClusterRule = {
  name: 'no-such-node',
  severity: 'error',
  why: 'A node is known to the API by its host name, exactly as Proxmox shows it.',
  async *check({ proxmox, live }) {
    const known = (await live.nodes()).map(({ node }) => node).sort();
    for (const [name, at] of namedNodes(proxmox)) {
      if (known.includes(name)) continue;
      const help = suggestion(name, known, 'join it to the cluster');
      yield { at, message: `the cluster has no node \`${name}\``, help };
    }
  },
};

const nodeOffline: ClusterRule = {
  name: 'node-offline',
  severity: 'error',
  why: 'The provider can neither read nor change the guests of a node that is down, and steps cannot reach it.',
  async *check({ proxmox, live }) {
    const named = namedNodes(proxmox);
    for (const { node, status } of await live.nodes()) {
      const at = named.get(node);
      if (at && status !== 'online') yield { at, message: `\`${node}\` is ${status}`, help: 'start it first' };
    }
  },
};

/** The firmware and the kernel keep some of a node's memory, so Proxmox reports less than is installed. */
const HIDDEN_MEMORY = 0.1;

const nodeSmaller: ClusterRule = {
  name: 'node-is-smaller',
  severity: 'warning',
  why: '`siteform check` and `siteform report` believe what the site says of a node. With too much, they pass guests that do not fit.',
  async *check({ proxmox, live }) {
    for (const { node, maxcpu, maxmem } of await live.nodes()) {
      const { threads = 0, memoryMb = 0, at } = proxmox.nodes.get(node) ?? {};
      const actualMb = Math.floor((maxmem ?? Infinity) / 2 ** 20);
      if (at && maxcpu && threads > maxcpu) {
        const message = `\`${node}\` has ${maxcpu} threads, not ${threads}`;
        yield { at: at.get('threads'), message, help: `write \`threads: ${maxcpu}\`` };
      }
      if (at && memoryMb * (1 - HIDDEN_MEMORY) > actualMb) {
        const message = `\`${node}\` has ${actualMb} MB of memory, not ${memoryMb}`;
        yield { at: at.get('memory_mb'), message, help: `write \`memory_mb: ${actualMb}\`` };
      }
    }
  },
};

const noSuchBridge: ClusterRule = {
  name: 'no-such-bridge',
  severity: 'error',
  why: 'Proxmox creates a guest on a bridge that its node lacks, and then fails to start it.',
  async *check({ proxmox: { guests, networks, bridges, cluster }, live }) {
    for (const guest of guests) {
      for (const [slot, { bridge, network = '' }] of bySlot(guest.nics)) {
        const places = [
          nicPlace(guest, slot, 'bridge'),
          networks.get(network)?.at.get('bridge'),
          cluster.at.get('bridge'),
        ];
        const at = places.find((place) => place?.path.at(-1) === 'bridge') ?? guest.at;
        for (const node of possibleNodes(guest)) {
          if (!(await live.isOnline(node))) continue;
          const known = await live.bridges(node);
          if (known.includes(bridge) || bridges.some((each) => each.name === bridge && each.node === node)) continue;
          // Proxmox hides the bridges that a token may not use.
          if (!(await live.may(`/sdn/zones/localnetwork/${bridge}`, 'SDN.Use', 'SDN.Audit'))) continue;
          yield {
            at,
            message: `\`${node}\` has no bridge \`${bridge}\``,
            help: suggestion(bridge, known, 'make it with `create` under `networks`'),
          };
        }
      }
    }
  },
};

const nodeWithoutLinstor: ClusterRule = {
  ...NODE_WITHOUT_LINSTOR,
  async *check({ site: { linstor }, proxmox, live }) {
    if (!linstor?.storages.size || proxmox.cluster.host) return;
    // `check` has seen to those that the site declares.
    for (const { node } of (await live.nodes()).filter(({ node }) => !proxmox.nodes.has(node))) {
      yield {
        at: proxmox.at.get('nodes'),
        message: `the cluster also has \`${node}\`, where an edit of a storage may erase ${allOf(linstor.storages.keys())}`,
        help: 'declare it under `nodes`, and add it to `diskless` in linstor.yaml',
      };
    }
  },
};

export const nodeRules = [noSuchNode, nodeOffline, nodeSmaller, noSuchBridge, nodeWithoutLinstor];
