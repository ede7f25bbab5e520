// Whether the names and addresses in linstor.yaml lead somewhere.
import { nearest } from '../../../lib/wording';
import { duplicates, type Rule, undeclared } from '../../diagnostics/rule';
import type { Declared } from '../../format/file';
import { UNKNOWN_NODE } from '../../proxmox/rules/references';
import type { Linstor } from '../model';

const unknownSatellite: Rule<Linstor> = {
  ...UNKNOWN_NODE,
  *check({ satellites, addresses }, { proxmox }) {
    const nodes = [...(proxmox?.nodes.keys() ?? [])];
    for (const { name, at } of [...satellites.values(), ...addresses]) {
      if (!nodes.includes(name)) yield undeclared(name, 'nodes', nodes, at);
    }
  },
};

const unknownName: Rule<Linstor> = {
  name: 'unknown-linstor-name',
  severity: 'error',
  why: 'The controller must be a node or guest of `proxmox.yaml`, and pools and storages those of `linstor.yaml`. Any other name would fail only in the deploy.',
  *check({ controller, satellites, pools, storages, volumes }, { proxmox, machines }) {
    const nodes = [...(proxmox?.nodes.keys() ?? [])];
    if (!controller.guest && !nodes.includes(controller.name) && !satellites.has(controller.name)) {
      const meant = nearest(controller.name, [...nodes, ...machines.keys()]);
      yield {
        at: controller.at,
        message: `\`${controller.name}\` is neither a node nor a guest of proxmox.yaml`,
        help: meant && meant !== controller.name ? `did you mean \`${meant}\`?` : 'name one of the Proxmox nodes',
        missing: controller.name,
      };
    }
    for (const { pool, at } of storages.values()) {
      if (!pools.has(pool)) yield undeclared(pool, 'pools', pools.keys(), at.get('pool'));
    }
    for (const { storage, at } of volumes) {
      if (!storages.has(storage)) yield undeclared(storage, 'storages', storages.keys(), at.get('storage'));
    }
  },
};

const noAddress: Rule<Linstor> = {
  name: 'no-linstor-address',
  severity: 'error',
  why: "Ansible has to reach each node to install LINSTOR, DRBD connects by IP address alone, and the controller's address is written into Proxmox's storage configuration.",
  *check({ controller, satellites }, { proxmox, settings }) {
    if (!settings.steps) return;
    const hosts = satellites.has(controller.name) ? satellites.values() : [...satellites.values(), controller];
    for (const { name, at, address } of hosts) {
      const node = proxmox?.nodes.get(name);
      if (node && !node.address) {
        const message = `\`${name}\` has no address, so LINSTOR cannot be installed on it`;
        yield { at: node.at.key, first: at, message, help: 'give the node an `address`', missing: 'address' };
      } else if (node && !address) {
        const message = `LINSTOR needs an IPv4 address for \`${name}\`, which is reached as \`${node.address}\``;
        yield { at, message, help: 'give it one under `addresses` in linstor.yaml', missing: name };
      }
    }
    if (controller.guest && !controller.address) {
      const message = `the controller \`${controller.name}\` has no fixed address`;
      yield { at: controller.at, message, help: 'give the guest a static `ip`', missing: 'ip' };
    }
  },
};

const conflict: Rule<Linstor> = {
  name: 'linstor-conflict',
  severity: 'error',
  why: 'LINSTOR ignores the case of names and needs an address for each satellite, and Proxmox has one list of storages. Two declarations of one thing would undo each other.',
  *check({ satellites, diskless, pools, storages, volumes, at }, { proxmox }) {
    for (const things of [pools.values(), storages.values(), volumes]) {
      for (const [thing, first] of duplicates<Declared>(things, ({ name }) => name.toLowerCase())) {
        const message = `to LINSTOR, \`${thing.name}\` and \`${first.name}\` are one name`;
        yield { at: thing.at.key, first: first.at, message, help: 'rename one' };
      }
    }
    for (const [satellite, first] of duplicates(satellites.values(), ({ address }) => address)) {
      const named = [satellite, first].find(({ name }) => at.has('addresses', name));
      const message = `\`${first.name}\` and \`${satellite.name}\` both replicate over ${satellite.address}`;
      if (named) yield { at: at.get('addresses', named.name), message, help: 'give each its own address' };
    }
    for (const [index, name] of diskless.entries()) {
      const pool = [...pools.values()].find(({ nodes }) => nodes.includes(name));
      if (!pool) continue;
      const message = `\`${name}\` is diskless, and also has the pool \`${pool.name}\``;
      yield { at: at.get('diskless', index), first: pool.at, message, help: 'take it out of one of the two' };
    }
    for (const { name, at } of storages.values()) {
      const other = proxmox?.storages.get(name);
      if (!other) continue;
      const message = `the storage \`${name}\` is declared in proxmox.yaml too`;
      yield { at: at.key, first: other.at, message, help: 'keep it in linstor.yaml alone, or rename one' };
    }
  },
};

const badBacking: Rule<Linstor> = {
  name: 'bad-linstor-backing',
  severity: 'error',
  why: 'LINSTOR finds a thin pool as `group/pool`, and a thick one by its volume group alone.',
  *check({ pools }) {
    for (const { driver, backing, at } of pools.values()) {
      const parts = backing.split('/').length;
      if (driver.startsWith('zfs') || parts === (driver === 'lvm' ? 1 : 2)) continue;
      yield {
        at: at.get('backing'),
        message: `\`${backing}\` is not the name of ${driver === 'lvm' ? 'a volume group' : 'a thin pool'}`,
        help: 'write `group` for the driver `lvm`, and `group/thinpool` for `lvm_thin`',
      };
    }
  },
};

export const nameRules = [unknownSatellite, unknownName, noAddress, conflict, badBacking];
