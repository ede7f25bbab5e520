// What stands in the way of the storages and bridges that a site makes.
import { draftAdvice, obstacleToMtu, obstacleToPort } from '../../../clients/proxmox/network';
import { targetOf } from '../../../clients/proxmox/storage-entry';
import { ownerIn } from '../../../config/proxmox/spec/guest';
import { type ClusterRule, DOES_NOT_EXIST, suggestion } from '../rule';

const storageConflict: ClusterRule = {
  name: 'storage-conflict',
  severity: 'error',
  why: "A storage bears no mark, so siteform knows its own by what lies behind it. One of the same name that leads elsewhere is someone else's, or the site has been edited.",
  async *check({ proxmox, live }) {
    for (const { name, type, create, at } of proxmox.storages.values()) {
      const entry = create && (await live.storageEntries()).find(({ storage }) => storage === name);
      if (!entry || targetOf(entry.type, entry) === targetOf(type, create)) continue;
      const help = "if it is not the site's, remove `create` to use it as it is, or choose another name";
      yield { at: at.get('create'), message: `in Proxmox, \`${name}\` is ${targetOf(entry.type, entry)}`, help };
    }
  },
};

const noSuchPool: ClusterRule = {
  ...DOES_NOT_EXIST,
  async *check({ proxmox, live }) {
    for (const { type, create, nodes, at } of proxmox.storages.values()) {
      if (!create?.pool) continue;
      const [scan, params] = type === 'zfspool' ? ['zfs'] : ['lvmthin', { vg: create.volume_group }];
      for (const node of await live.onlineNodes()) {
        if (nodes?.includes(node) === false) continue;
        const found = await live.getIfAllowed<{ pool?: string; lv?: string }[]>(`/nodes/${node}/scan/${scan}`, params);
        const known = found?.map(({ pool, lv }) => pool ?? lv ?? '');
        if (!known || known.includes(create.pool)) continue;
        const help = suggestion(create.pool, known, "make it there, or leave that node out of the storage's `nodes`");
        yield { at: at.get('create', 'pool'), message: `\`${node}\` has no pool \`${create.pool}\``, help };
      }
    }
  },
};

const bridgeConflict: ClusterRule = {
  name: 'bridge-conflict',
  severity: 'error',
  why: "siteform makes a bridge only from free ports, and never changes what carries a node's address. Each change would also apply any draft that is pending there.",
  async *check({ proxmox, live }) {
    for (const { name, node, ports, portsAt, mtu, at } of proxmox.bridges) {
      if (!(await live.isOnline(node))) continue;
      const network = await live.network(node);
      const found = network.interfaces.find(({ iface }) => iface === name);
      if (network.draft) {
        yield { at: at.key, message: `changes to the network of \`${node}\` are pending`, help: draftAdvice(node) };
      }
      if (found && ownerIn(found.comments) !== proxmox.cluster.ownerTag) {
        const help = 'remove `create` to use it as it is, or choose another `bridge`';
        yield { at: at.get('bridge'), message: `\`${node}\` has a \`${name}\` that this site has not made`, help };
        continue;
      }
      for (const message of ports.flatMap((port) => obstacleToPort(port, name, network) ?? [])) {
        yield { at: portsAt, message, help: `give \`${name}\` a port that is free` };
      }
      for (const message of ports.flatMap((port) => obstacleToMtu(port, mtu, network) ?? [])) {
        yield { at: at.get('mtu'), message, help: 'raise that in Proxmox, or lower this' };
      }
    }
  },
};

export const creationRules = [storageConflict, noSuchPool, bridgeConflict];
