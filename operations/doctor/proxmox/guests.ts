import { isOn, parseProperties, splitList } from '../../../clients/proxmox/properties';
import type { LiveGuest, LiveMapping } from '../../../clients/proxmox/types';
import type { Guest, PciMapping, UsbMapping } from '../../../config/proxmox/model';
import { adoptedNames } from '../../../config/proxmox/spec/adoption';
import { guestNote, ownerNote } from '../../../config/proxmox/spec/guest';
import { type ClusterRule, DOES_NOT_EXIST, type ProxmoxSubject, suggestion } from '../rule';

const KINDS = { qemu: 'vm', lxc: 'container' } as const;

async function isOurs(guest: Guest, holder: LiveGuest, { proxmox, live }: ProxmoxSubject): Promise<boolean> {
  const { ownerTag } = proxmox.cluster;
  // `up` deals with a guest of the site's own that has another name or kind, and with one whose making was cut short.
  if (splitList(holder.tags).includes(ownerTag)) return true;
  if (guest.adopt) {
    return !holder.template && KINDS[holder.type] === guest.kind && adoptedNames(guest).includes(holder.name ?? '');
  }
  return String((await live.config(holder)).description).includes(ownerNote(ownerTag));
}

const vmidTaken: ClusterRule = {
  name: 'vmid-taken',
  severity: 'error',
  why: 'Asked to create a guest whose VMID is in use, the provider would take over the one that is there. siteform stops the plan instead.',
  async *check(subject) {
    const { proxmox, live } = subject;
    for (const guest of proxmox.guests) {
      const holder = await live.guest(guest.vmid);
      if (!holder || !(await live.isOnline(holder.node)) || (await isOurs(guest, holder, subject))) continue;
      const kind = holder.template ? 'template' : holder.type === 'qemu' ? 'VM' : 'container';
      yield {
        at: guest.at.get('vmid'),
        message: `VMID ${guest.vmid} is held by the ${kind} \`${holder.name}\` on \`${holder.node}\``,
        help: guest.adopt
          ? `correct the VMID or, if that is \`${guest.name}\`, give it the same name in both places`
          : `give \`${guest.name}\` a free VMID, or adopt that guest with \`siteform import\``,
      };
    }
    for (const { name, vmid, at } of [...proxmox.templates.values()].flatMap(({ name, copies }) =>
      copies.map((copy) => ({ ...copy, name })),
    )) {
      const holder = await live.guest(vmid);
      if (!holder || !(await live.isOnline(holder.node))) continue;
      if (String((await live.config(holder)).description).includes(guestNote(proxmox.cluster.ownerTag, vmid))) continue;
      yield {
        at,
        message: `VMID ${vmid} is held by \`${holder.name}\` on \`${holder.node}\``,
        help: `give \`${name}\` a free VMID`,
      };
    }
  },
};

/** The site's mappings, each with what the cluster has by that name. Those that cannot be seen are left out. */
async function* mappingsOf({
  proxmox,
  live,
}: ProxmoxSubject): AsyncIterable<{ mapping: PciMapping | UsbMapping; found?: LiveMapping }> {
  for (const kind of ['pci', 'usb'] as const) {
    for (const mapping of proxmox[`${kind}Mappings`].values()) {
      if (!(await live.may(`/mapping/${kind}/${mapping.name}`, 'Mapping.Audit', 'Mapping.Use', 'Mapping.Modify')))
        continue;
      yield { mapping, found: (await live.mappings(kind)).find(({ id }) => id === mapping.name) };
    }
  }
}

const nameTaken: ClusterRule = {
  name: 'name-taken',
  severity: 'error',
  why: 'siteform creates the pools and mappings that a site names. Proxmox refuses that if one of the name is there already.',
  async *check(subject) {
    const { proxmox, live } = subject;
    const note = ownerNote(proxmox.cluster.ownerTag);
    for await (const { mapping, found } of mappingsOf(subject)) {
      if (!found || mapping.adopt || found.description?.includes(note)) continue;
      const message = `the cluster has a mapping \`${mapping.name}\` that this site did not make`;
      yield { at: mapping.at.key, message, help: 'give it `adopt: true`, or another name' };
    }
    for (const { poolid, comment } of proxmox.pools.length > 0 ? await live.pools() : []) {
      const user = proxmox.guests.find(({ pool }) => `${pool}/`.startsWith(`${poolid}/`));
      if (!user || !proxmox.pools.includes(poolid) || comment?.includes(note)) continue;
      const message = `the cluster has a pool \`${poolid}\` that this site did not make`;
      yield { at: user.at.get('pool'), message, help: 'add it to `cluster.existing_pools`' };
    }
  },
};

const nothingToAdopt: ClusterRule = {
  ...DOES_NOT_EXIST,
  async *check(subject) {
    const { proxmox, live } = subject;
    const help = 'remove it from the site, or remove `adopt` to have a new one made';
    for (const { name, vmid, at } of proxmox.guests.filter(({ adopt }) => adopt)) {
      if ((await live.guest(vmid)) || !(await live.may(`/vms/${vmid}`, 'VM.Audit'))) continue;
      yield { at: at.get('vmid'), message: `\`${name}\` is adopted, but no guest has VMID ${vmid}`, help };
    }
    for await (const { mapping, found } of mappingsOf(subject)) {
      if (found || !mapping.adopt) continue;
      yield { at: mapping.at.key, message: `\`${mapping.name}\` is adopted, but there is no such mapping`, help };
    }
    for (const [index, pool] of proxmox.cluster.existingPools.entries()) {
      const known = (await live.pools()).map(({ poolid }) => poolid);
      if (known.includes(pool) || !(await live.may(`/pool/${pool}`, 'Pool.Audit'))) continue;
      const at = proxmox.cluster.at.get('existing_pools', index);
      yield { at, message: `the cluster has no pool \`${pool}\``, help: suggestion(pool, known, 'remove it here') };
    }
  },
};

const silentAgent: ClusterRule = {
  name: 'silent-agent',
  severity: 'warning',
  why: 'Where a VM has the guest agent turned on, the provider asks it for addresses in every plan, and waits 15 minutes for an answer.',
  async *check({ proxmox, live }) {
    for (const { name, vmid, at } of proxmox.vms.filter(({ adopt, nics }) => adopt ?? nics.net0?.ip === 'dhcp')) {
      const vm = await live.guest(vmid);
      if (vm?.type !== 'qemu' || vm.status !== 'running') continue;
      const { enabled } = parseProperties((await live.config(vm)).agent, 'enabled');
      if (!isOn(enabled) || !(await live.hasSilentAgent(vm))) continue;
      yield {
        at: at.get('agent'),
        message: `the guest agent of \`${name}\` does not answer, so a plan would wait 15 minutes for it`,
        help: `start qemu-guest-agent in it, or run \`qm set ${vmid} --agent 0\` and write \`agent: false\``,
      };
    }
  },
};

export const guestRules = [vmidTaken, nameTaken, nothingToAdopt, silentAgent];
