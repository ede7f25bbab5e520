// Storages and bridges that siteform makes.
import { allOf, oneOf } from '../../../lib/wording';
import { duplicates } from '../../diagnostics/rule';
import { nicPlace, possibleNodes } from '../model';
import { storageNeeds } from '../model/needs';
import { bySlot } from '../spec/guest';
import { CREATABLE, creatable } from '../spec/storage';
import { isNode, type ProxmoxRule } from './rule';

const badStorage: ProxmoxRule = {
  name: 'cannot-create-storage',
  severity: 'error',
  why: 'siteform adds six types of storage to Proxmox, and each has keys and content types of its own.',
  *check({ storages }) {
    for (const { name, type, create, at: own } of storages.values()) {
      if (!create) continue;
      const [known, at] = [creatable(type), own.get('create')];
      if (!known) {
        const help = `add it in Proxmox and remove \`create\`, or use ${oneOf(Object.keys(CREATABLE))}`;
        yield { at, message: `siteform makes no storage of the type ${type}`, help };
        continue;
      }
      const keys = [...known.needs, ...known.takes, 'content'];
      for (const key of Object.keys(create).filter((key) => !keys.includes(key))) {
        yield { at: at.get(key).key, message: `\`${key}\` is not for the type ${type}`, help: `use ${oneOf(keys)}` };
      }
      for (const key of known.needs.filter((key) => !(key in create))) {
        yield { at, message: `to be made, \`${name}\` needs \`${key}\``, help: `give it a \`${key}\``, missing: key };
      }
      for (const [index, content] of create.content?.entries() ?? []) {
        if (known.content.includes(content)) continue;
        yield {
          at: at.get('content', index),
          message: `${type} holds no ${content}`,
          help: `use ${oneOf(known.content)}`,
        };
      }
    }
  },
};

const badBridge: ProxmoxRule = {
  name: 'cannot-create-bridge',
  severity: 'error',
  why: 'A bridge that siteform makes has a name of at most ten characters, is made by one network, and shares no port with another.',
  *check({ networks, bridges }) {
    const creating = [...networks.values()].filter(({ create }) => create);
    for (const { name, bridge, at } of creating) {
      if (bridge && /^[a-z]\w{0,9}$/i.test(bridge)) continue;
      const message = `\`${name}\` has no name for its bridge that Proxmox takes`;
      const help = 'give it a `bridge` of up to ten letters and digits, such as `vmbr1`';
      yield { at: at.get('bridge'), message, help, missing: 'bridge' };
    }
    for (const [{ bridge, at }, first] of duplicates(creating, ({ bridge }) => bridge)) {
      const message = `\`${first.name}\` makes \`${bridge}\` already`;
      yield { at: at.get('create'), first: first.at.get('create'), message, help: 'remove one `create`' };
    }
    const uses = bridges.flatMap((bridge) => bridge.ports.map((port) => ({ ...bridge, port })));
    for (const [{ name, port, portsAt }, first] of duplicates(uses, ({ node, port }) => `${node} ${port}`)) {
      if (name === first.name) continue;
      const help = `give each bridge a VLAN of its own, such as \`${port.replace(/\..*/, '')}.20\``;
      yield { at: portsAt, first: first.portsAt, message: `\`${port}\` is a port of \`${first.name}\` already`, help };
    }
    for (const { port, portsAt } of uses.filter(({ port }) => Number(port.split('.')[1]) > 4094)) {
      yield { at: portsAt, message: `\`${port}\` names no VLAN`, help: 'use a tag from 1 to 4094' };
    }
  },
};

const unfitBridge: ProxmoxRule = {
  name: 'bridge-unfit',
  severity: 'error',
  why: 'A guest needs its bridge on each node that it may run on. Only a bridge that filters VLANs can limit a NIC to some.',
  *check(proxmox) {
    for (const guest of proxmox.guests) {
      for (const [slot, { bridge, trunks }] of bySlot<{ bridge: string; trunks?: readonly number[] }>(guest.nics)) {
        const made = proxmox.bridges.filter(({ name }) => name === bridge);
        const [first] = made;
        if (!first) continue;
        const without = possibleNodes(guest).filter(
          (node) => isNode(node, proxmox) && !made.some((each) => each.node === node),
        );
        if (without.length > 0) {
          const message = `\`${guest.name}\` needs \`${bridge}\` on ${allOf(without)}, where it is not made`;
          yield {
            at: nicPlace(guest, slot, 'network'),
            first: first.portsAt,
            message,
            help: 'add that node to `ports`',
          };
        }
        if (trunks?.length && !first.vlanAware) {
          const [message, help] = [`\`${bridge}\` does not filter VLANs`, 'give its `create` a `vlan_aware: true`'];
          yield { at: nicPlace(guest, slot, 'trunks'), first: first.at.get('create'), message, help };
        }
      }
    }
  },
};

const lacksContent: ProxmoxRule = {
  name: 'storage-lacks-content',
  severity: 'error',
  why: 'A storage takes only the kinds of content that are turned on for it.',
  *check(proxmox) {
    for (const { storage, content, at } of storageNeeds(proxmox)) {
      const { create, at: declared } = proxmox.storages.get(storage) ?? {};
      if (!create?.content || create.content.some((each) => each === content)) continue;
      const first = declared?.get('create', 'content');
      yield { at, first, message: `\`${storage}\` does not take \`${content}\``, help: 'add that to its `content`' };
    }
  },
};

export const creationRules = [badStorage, lacksContent, badBridge, unfitBridge];
