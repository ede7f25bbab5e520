import { allOf } from '../../../lib/wording';
import type { Finding } from '../../diagnostics/rule';
import type { Site } from '../../model';
import { type Guest, type Ha, hostOf, possibleNodes, type Proxmox, volumesOf } from '../model';
import { bySlot } from '../spec/guest';
import { isNode, type ProxmoxRule, storageOf } from './rule';

function haGuests({ guests }: Proxmox): (Guest & { readonly ha: Ha })[] {
  return guests.filter((guest): guest is Guest & { ha: Ha } => guest.ha !== undefined);
}

const haWithoutQuorum: ProxmoxRule = {
  name: 'ha-without-quorum',
  severity: 'error',
  why: 'HA needs three votes. With two, the loss of one node takes the quorum, and the node that is left fences itself.',
  *check(proxmox) {
    const [guest] = haGuests(proxmox).filter(({ node }) => !hostOf(node, proxmox));
    const members = [...proxmox.nodes.values()].filter(({ endpoint }) => !endpoint);
    const votes = members.length + Number(proxmox.cluster.qdevice);
    if (!guest || proxmox.nodes.size === 0 || votes >= 3) return;
    yield {
      at: guest.at.get('ha'),
      message: `\`${guest.name}\` asks for HA, but the cluster has ${votes} of the 3 votes that it needs`,
      help: 'declare all the nodes, or add a QDevice and set `cluster.qdevice: true`',
      missing: 'qdevice',
    };
  },
};

const haExcludesOwnNode: ProxmoxRule = {
  name: 'ha-excludes-own-node',
  severity: 'error',
  why: 'A guest is created on its `node`. If its HA rule does not allow that node, HA moves it away at once.',
  *check(proxmox) {
    for (const { name, node, ha, at } of haGuests(proxmox)) {
      const allowed = ha.nodes.map((other) => other.name);
      if (allowed.includes(node) || ![node, ...allowed].every((other) => isNode(other, proxmox))) continue;
      const message = `\`${name}\` is on \`${node}\`, which its HA nodes leave out`;
      yield { at: at.get('ha', 'nodes'), message, help: `add \`${node}\` to them` };
    }
  },
};

/** What would keep a guest from starting on the other nodes that HA may choose. */
function* missingData(guest: Guest, others: readonly string[], site: Site): Iterable<Omit<Finding, 'at'>> {
  const uncopied = others.filter((node) => !guest.replication?.to.includes(node));
  for (const { slot, kind, storage, replicate } of volumesOf(guest)) {
    // A storage that is not declared may be shared, unless replication says otherwise. Cloud-init drives are made anew.
    const isLocal = storageOf(storage, site)?.shared === false || (!storageOf(storage, site) && guest.replication);
    const without = replicate ? uncopied : others;
    if (!isLocal || kind === 'cloud-init' || without.length === 0) continue;
    const help = replicate ? 'add the node to `replication.to`, or use a shared storage' : 'put it on a shared storage';
    yield { message: `${allOf(without)} would lack ${slot}, which is on \`${storage}\``, help };
  }
  const bound =
    guest.kind === 'vm'
      ? bySlot(guest.disks).filter(([, { device }]) => device)
      : bySlot(guest.mounts).filter(([, { hostPath, shared }]) => hostPath && !shared);
  for (const [slot] of bound) {
    const help = guest.kind === 'vm' ? 'remove `ha`' : 'set `shared: true` on the mount if every node has that folder';
    yield { message: `${slot} belongs to \`${guest.node}\` alone`, help };
  }
}

const haWithoutDisks: ProxmoxRule = {
  name: 'ha-without-disks',
  severity: 'error',
  why: 'Proxmox puts any guest under HA without looking at its disks. A node that has no copy of them fails to start it, just when it is needed.',
  *check(proxmox, site) {
    for (const guest of haGuests(proxmox)) {
      const others = possibleNodes(guest).filter((node) => node !== guest.node && isNode(node, proxmox));
      if (
        others.length === 0 ||
        !isNode(guest.node, proxmox) ||
        guest.replication?.to.some((node) => !isNode(node, proxmox))
      )
        continue;
      const [first] = missingData(guest, others, site);
      if (first)
        yield {
          ...first,
          at: guest.at.get('ha', 'nodes'),
          message: `HA may move \`${guest.name}\`, but ${first.message}`,
          missing: 'replication',
        };
    }
  },
};

function whyNotApart(guest: Guest, other: Guest | undefined, name: string): Omit<Finding, 'at'> | undefined {
  if (!other?.ha || other === guest)
    return { message: `\`${name}\` is not another guest with \`ha\``, help: 'name one that is', missing: name };
  const picky = [guest, other].find(({ ha }) => new Set(ha?.nodes.map(({ priority }) => priority)).size > 1);
  if (picky)
    return { message: `\`${picky.name}\` prefers some nodes to others`, help: 'write its `ha.nodes` as a list' };
  if (new Set([guest, other].flatMap(possibleNodes)).size < 2) {
    return { message: `\`${guest.name}\` and \`${name}\` have one node between them`, help: 'allow them more nodes' };
  }
  return undefined;
}

const badApart: ProxmoxRule = {
  name: 'cannot-keep-apart',
  severity: 'error',
  why: 'Proxmox 9 keeps HA guests apart only if they have enough nodes, and prefer none of them. Proxmox 8 has no such rule.',
  *check(proxmox) {
    const byName = new Map(proxmox.guests.map((guest) => [guest.name, guest]));
    for (const guest of haGuests(proxmox)) {
      for (const [index, name] of guest.ha.apartFrom.entries()) {
        const reason =
          proxmox.cluster.version === 8
            ? { message: 'Proxmox 8 cannot keep guests apart', help: 'give the two `ha.nodes` that do not overlap' }
            : whyNotApart(guest, byName.get(name), name);
        if (reason) yield { ...reason, at: guest.at.get('ha', 'apart_from', index) };
      }
    }
  },
};

const movesAtOnce: ProxmoxRule = {
  name: 'ha-moves-at-once',
  severity: 'warning',
  why: "HA does not wait for a failure to follow its rules. A guest that it moves after the deploy is not where the site's checks and report take it to be.",
  *check(proxmox) {
    const guests = haGuests(proxmox).filter(({ started }) => started);
    for (const guest of guests) {
      const { name, node, ha, at } = guest;
      const own = ha.nodes.find((allowed) => allowed.name === node);
      const better =
        own && ha.failback && ha.nodes.find((other) => other.priority > own.priority && isNode(other.name, proxmox));
      const isApart = guests.some((other) => other.ha.apartFrom.includes(name)) || ha.apartFrom.length > 0;
      if (better && !isApart) {
        const message = `\`${name}\` is on \`${node}\`, but prefers \`${better.name}\``;
        yield {
          at: better.at,
          first: at.get('node'),
          message,
          help: 'make that its `node`, or set `ha.failback: false`',
        };
      }
      for (const [index, otherName] of proxmox.cluster.version === 8 ? [] : ha.apartFrom.entries()) {
        const other = guests.find((each) => each.name === otherName && each.node === node);
        const isMutual = other?.ha.apartFrom.includes(name) && other.at.start < at.start;
        if (!other || isMutual || whyNotApart(guest, other, otherName)) continue;
        yield {
          at: at.get('ha', 'apart_from', index),
          first: other.at.get('node'),
          message: `\`${name}\` and \`${otherName}\` are to be kept apart, but both are on \`${node}\``,
          help: 'give one of them another `node`',
        };
      }
    }
  },
};

const cannotFailBack: ProxmoxRule = {
  name: 'ha-cannot-fail-back',
  severity: 'warning',
  why: 'HA moves a running VM back by a live migration, which a device of the node rules out. It tries again for ever.',
  *check(proxmox) {
    for (const guest of haGuests(proxmox)) {
      const { name, ha, at } = guest;
      const hasDevice = guest.kind === 'vm' && Object.keys({ ...guest.pci, ...guest.usb }).length > 0;
      if (!hasDevice || !ha.failback || new Set(ha.nodes.map(({ priority }) => priority)).size < 2) continue;
      const message = `\`${name}\` has a device of its node, and cannot be moved back while it runs`;
      yield { at: at.get('ha', 'failback'), message, help: 'set `ha.failback: false`' };
    }
  },
};

export const haRules = [haWithoutQuorum, haExcludesOwnNode, haWithoutDisks, badApart, movesAtOnce, cannotFailBack];
