// What Proxmox cannot, or should not, keep on DRBD.
import { allOf } from '../../../lib/wording';
import type { Rule, RuleInfo } from '../../diagnostics/rule';
import { possibleNodes } from '../../proxmox/model';
import type { Linstor } from '../model';

const notASatellite: Rule<Linstor> = {
  name: 'not-a-satellite',
  severity: 'error',
  why: 'Only a satellite can attach a DRBD device. A guest on another node cannot be made, and one that HA moves there cannot start.',
  *check({ disks, satellites }, { proxmox }) {
    // A misspelt satellite is the likelier mistake, and has been reported.
    if (![...satellites.keys()].every((name) => proxmox?.nodes.has(name))) return;
    for (const { guest, storage } of disks) {
      const others = guest.ha?.nodes.filter(({ name }) => name !== guest.node) ?? [];
      for (const { name, at } of [{ name: guest.node, at: guest.at.get('node') }, ...others]) {
        if (satellites.has(name) || !proxmox?.nodes.has(name)) continue;
        yield {
          at,
          message: `\`${guest.name}\` has a disk on \`${storage}\`, but \`${name}\` is no LINSTOR satellite`,
          help: "add the node to a pool's `nodes`, or to `diskless`, in linstor.yaml",
          missing: name,
        };
      }
    }
  },
};

export const NODE_WITHOUT_LINSTOR: RuleInfo = {
  name: 'node-without-linstor',
  severity: 'warning',
  why: "A node without LINSTOR's plugin does not know the type `drbd`. Any edit of any storage through that node, in its web interface too, erases every DRBD storage from the cluster's configuration.",
};

const nodeWithoutPlugin: Rule<Linstor> = {
  ...NODE_WITHOUT_LINSTOR,
  *check({ satellites, storages, disks, at }, { proxmox }) {
    if (storages.size === 0 || ![...satellites.keys()].every((name) => proxmox?.nodes.has(name))) return;
    // These are errors already.
    const needed = new Set(disks.flatMap(({ guest }) => possibleNodes(guest)));
    for (const { name, at: node } of [...(proxmox?.nodes.values() ?? [])].filter(({ endpoint }) => !endpoint)) {
      if (satellites.has(name) || needed.has(name)) continue;
      yield {
        at: node.key,
        first: at.get('diskless'),
        message: `\`${name}\` is no LINSTOR satellite, so an edit of a storage there erases ${allOf(storages.keys())}`,
        help: 'add it to `diskless` in linstor.yaml',
        missing: 'diskless',
      };
    }
  },
};

const linkedClone: Rule<Linstor> = {
  name: 'linked-clone-on-drbd',
  severity: 'error',
  why: "A linked clone shares a base image with its template, and LINSTOR's plugin has no base images.",
  *check({ disks }) {
    for (const { guest, slot, storage } of disks) {
      if (guest.kind !== 'vm' || guest.boot.kind !== 'template' || guest.boot.full || slot !== guest.bootDisk) continue;
      const message = `\`${guest.name}\` cannot be a linked clone on \`${storage}\``;
      yield { at: guest.at.get('full_clone'), message, help: 'remove `full_clone: false`' };
    }
  },
};

const cloudInit: Rule<Linstor> = {
  name: 'cloud-init-on-drbd',
  severity: 'warning',
  why: 'Proxmox writes the cloud-init drive anew at each start, so replicating it gains nothing, and each start then depends on one more DRBD device.',
  *check({ disks }) {
    for (const { at, storage } of disks.filter(({ kind }) => kind === 'cloud-init')) {
      const help = 'name a local storage in `cloud_init: { storage: ... }`, best under `defaults`';
      yield { at, message: `the cloud-init drive would be replicated on \`${storage}\``, help };
    }
  },
};

const controllerOnDrbd: Rule<Linstor> = {
  name: 'controller-on-drbd',
  severity: 'error',
  why: "Proxmox asks the controller for each disk, so the controller's own guest could never be made, and might not start after a power cut.",
  *check({ controller, disks }) {
    const disk = disks.find(({ guest }) => guest === controller.guest);
    if (!disk) return;
    yield {
      at: controller.at,
      first: disk.at,
      message: `the controller \`${controller.name}\` would live on \`${disk.storage}\`, which it manages`,
      help: 'run the controller on a node, or give the guest other storage',
    };
  },
};

export const guestRules = [notASatellite, nodeWithoutPlugin, linkedClone, cloudInit, controllerOnDrbd];
