import { allOf } from '../../../lib/wording';
import { undeclared } from '../../diagnostics/rule';
import { MISSING_FILE } from '../../folder/rules';
import type { Place } from '../../yaml/tree';
import { copiesOf, type Image, nicPlace, pciPlace, possibleNodes, type Proxmox, volumesOf } from '../model';
import { bySlot } from '../spec/guest';
import { isNode, type ProxmoxRule, storageOf } from './rule';

type Use = readonly [name: string, at: Place];

export const UNKNOWN_NODE = {
  name: 'unknown-node',
  severity: 'error',
  why: 'Once `nodes` is declared, it lists every host. Any other name is misspelt, and would fail only in the deploy.',
} as const;

function* nodeUses(proxmox: Proxmox): Iterable<Use> {
  const { cluster, storages, templates, bridges, pciMappings, usbMappings, guests } = proxmox;
  for (const { copies } of templates.values()) for (const { name, at } of copies) yield [name, at];
  for (const { node, portsAt } of bridges) yield [node, portsAt];
  for (const node of Object.keys(cluster.templates)) yield [node, cluster.at.get('templates', node)];
  for (const { nodes = [], at } of storages.values())
    yield* nodes.map((node, index): Use => [node, at.get('nodes', index)]);
  for (const { devices } of [...pciMappings.values(), ...usbMappings.values()]) {
    for (const { node, at } of devices) yield [node, at.get('node')];
  }
  for (const { node, ha, replication, at } of guests) {
    yield [node, at.get('node').items.find((item) => item.textAt() === node) ?? at.get('node')];
    for (const allowed of ha?.nodes ?? []) yield [allowed.name, allowed.at];
    yield* (replication?.to ?? []).map((target, index): Use => [target, at.get('replication', 'to', index)]);
  }
}

const unknownNode: ProxmoxRule = {
  ...UNKNOWN_NODE,
  *check(proxmox) {
    if (proxmox.nodes.size === 0) return;
    for (const [name, at] of nodeUses(proxmox)) {
      if (!proxmox.nodes.has(name)) yield undeclared(name, 'nodes', proxmox.nodes.keys(), at);
    }
  },
};

/** The storages that are to hold files: images, installers, container templates and snippets. */
export function* fileStorageUses({ cluster, images, vms, containers }: Proxmox): Iterable<Use> {
  const storagePart = (volume: string): string => volume.slice(0, volume.indexOf(':'));
  if (cluster.storageIso) yield [cluster.storageIso, cluster.at.get('storage_iso')];
  if (cluster.storageSnippets) yield [cluster.storageSnippets, cluster.at.get('storage_snippets')];
  for (const { storage, at } of images.values()) if (storage && at.has('storage')) yield [storage, at.get('storage')];
  for (const { discs, at } of vms) {
    for (const { key, image, volumeId } of discs) if (volumeId && !image) yield [storagePart(volumeId), at.get(key)];
  }
  for (const { template, at } of containers.filter(({ image }) => !image)) {
    const place = at.has('template') ? at.get('template') : cluster.at.get('lxc_template');
    if (template && storagePart(template) !== cluster.storageIso) yield [storagePart(template), place];
  }
}

const unknownStorage: ProxmoxRule = {
  name: 'unknown-storage',
  severity: 'error',
  why: 'Once `storages` is declared, it lists every storage that the site uses, beside those of `linstor.yaml`.',
  *check(proxmox, site) {
    if (proxmox.storages.size === 0) return;
    const known = [...proxmox.storages.keys(), ...(site.linstor?.storages.keys() ?? [])];
    const disks = proxmox.guests.flatMap(volumesOf).map(({ storage, at }): Use => [storage, at]);
    const others = [...proxmox.backups, ...proxmox.templates.values()].map(({ storage, at }): Use => [
      storage,
      at.get('storage'),
    ]);
    for (const [name, at] of [...fileStorageUses(proxmox), ...disks, ...others]) {
      if (!storageOf(name, site)) yield undeclared(name, 'storages', known, at);
    }
  },
};

const storageNotOnNode: ProxmoxRule = {
  name: 'storage-not-on-node',
  severity: 'error',
  why: "A guest can use only its node's storages, on every node that HA may move it to or that it is replicated to.",
  *check(proxmox) {
    for (const { name, storage, copies } of proxmox.templates.values()) {
      const { nodes } = proxmox.storages.get(storage) ?? {};
      for (const copy of copies.filter((each) => nodes && !nodes.includes(each.name) && isNode(each.name, proxmox))) {
        const message = `\`${name}\` needs \`${storage}\` on \`${copy.name}\`, where it is not`;
        yield { at: copy.at, message, help: 'choose another storage, or leave that node out' };
      }
    }
    for (const guest of proxmox.guests) {
      for (const volume of volumesOf(guest)) {
        const { storage, at } = volume;
        const { nodes } = proxmox.storages.get(storage) ?? {};
        const needed = new Set([...possibleNodes(guest), ...copiesOf(volume, guest)]);
        const without = [...needed].filter((node) => nodes && !nodes.includes(node) && isNode(node, proxmox));
        if (without.length === 0) continue;
        const message = `\`${guest.name}\` needs \`${storage}\` on ${allOf(without)}, where it is not`;
        yield { at, message, help: `choose another storage, or keep the guest to ${allOf(nodes ?? [])}` };
      }
    }
  },
};

const unknownNetwork: ProxmoxRule = {
  name: 'unknown-network',
  severity: 'error',
  why: "A guest's `network` names one of `networks`, which gives its bridge, VLAN and gateway.",
  *check({ guests, networks }) {
    for (const guest of guests) {
      for (const [slot, { network }] of bySlot(guest.nics)) {
        if (network === undefined || networks.has(network)) continue;
        yield undeclared(network, 'networks', networks.keys(), nicPlace(guest, slot, 'network'));
      }
    }
  },
};

const unknownBridge: ProxmoxRule = {
  name: 'unknown-bridge',
  severity: 'error',
  why: 'A guest does not start on a node that lacks its bridge. Under HA, that shows only when a node has failed.',
  *check({ guests, nodes, bridges }) {
    for (const guest of guests) {
      for (const [slot, { bridge, network }] of bySlot(guest.nics)) {
        const without = possibleNodes(guest).filter((node) => nodes.get(node)?.bridges?.includes(bridge) === false);
        if (without.length === 0 || bridges.some(({ name }) => name === bridge)) continue;
        yield {
          at: nicPlace(guest, slot, network === undefined ? 'bridge' : 'network'),
          message: `\`${guest.name}\` needs the bridge \`${bridge}\` on ${allOf(without)}, where it is not`,
          help: "create it, and add it to the node's `bridges`",
        };
      }
    }
  },
};

const CONTENTS = { import: 'a disk', iso: 'an ISO', vztmpl: 'a container template' };

/** Each name of an image, with what it must be. */
function* imageUses({ vms, containers, templates }: Proxmox): Iterable<readonly [...Use, Image['content']]> {
  for (const { boot, discs, at } of vms) {
    if (boot.kind === 'image') yield [boot.image, at.get('image'), 'import'];
    for (const { key, image } of discs) if (image !== undefined) yield [image, at.get(key), 'iso'];
  }
  for (const { image, at } of containers) if (image !== undefined) yield [image, at.get('image'), 'vztmpl'];
  for (const { image, at } of templates.values()) yield [image, at.get('image'), 'import'];
}

const unknownImage: ProxmoxRule = {
  name: 'unknown-image',
  severity: 'error',
  why: 'An `image` names one of `images`, which says where to download it. The ending of its URL says what it can be used for.',
  *check(proxmox) {
    const { images } = proxmox;
    for (const [name, at, content] of imageUses(proxmox)) {
      const image = images.get(name);
      if (!image) yield undeclared(name, 'images', images.keys(), at);
      else if (image.content !== content) {
        const message = `\`${name}\` is ${CONTENTS[image.content]}`;
        yield { at, first: image.at.get('url'), message, help: `name ${CONTENTS[content]}` };
      }
    }
  },
};

const unknownMapping: ProxmoxRule = {
  name: 'unknown-mapping',
  severity: 'error',
  why: 'A VM is given a device by the name of its mapping, which says where the device is on each node.',
  *check({ vms, pciMappings, usbMappings }) {
    for (const vm of vms) {
      for (const [slot, { mapping }] of bySlot(vm.pci)) {
        if (!pciMappings.has(mapping))
          yield undeclared(mapping, 'pci_mappings', pciMappings.keys(), pciPlace(vm, slot));
      }
      for (const [slot, { mapping }] of bySlot(vm.usb)) {
        if (usbMappings.has(mapping)) continue;
        yield undeclared(mapping, 'usb_mappings', usbMappings.keys(), vm.at.get('usb', slot, 'mapping'));
      }
    }
  },
};

const missingSnippet: ProxmoxRule = {
  ...MISSING_FILE,
  *check({ vms }) {
    for (const { path, source, at } of vms.flatMap(({ snippets }) => snippets)) {
      if (path === undefined || source) continue;
      const help = "give its path from the site's folder, or name a file on Proxmox as `storage:snippets/name`";
      yield { at, message: `the site has no file \`${path}\``, help };
    }
  },
};

export const referenceRules = [
  unknownNode,
  unknownStorage,
  storageNotOnNode,
  unknownNetwork,
  unknownBridge,
  unknownImage,
  unknownMapping,
  missingSnippet,
];
