// What VMs and containers share.
import { isOn, parseProperties, type Properties, splitList } from '../../clients/proxmox/properties';
import { type Draft, type Settings, slotted, toNumber, unlessEmpty } from './draft';

export function readIdentity(draft: Draft): void {
  draft.take(draft.section === 'vms' ? 'name' : 'hostname');
  const notes = draft.take('description');
  const description = notes?.trim().replaceAll('\r\n', '\n') || undefined;
  // The provider compares the notes with its own spelling of them, which for a container ends in a line break.
  if (notes && notes !== `${description}${draft.section === 'vms' ? '' : '\n'}`) {
    draft.ignore('description', 'the provider would change its white space');
  }
  const tags = draft.take('tags');
  if (/[ ,]/.test(tags?.trim() ?? '')) draft.ignore('tags', 'they are not separated by semicolons');
  draft.set({ description, tags: unlessEmpty(splitList(tags)), pool: draft.guest.pool });
}

export function readPower(draft: Draft): void {
  const { order, up, down } = parseProperties(draft.take('startup'), 'order');
  const startup = { order: toNumber(order), up_delay_s: toNumber(up), down_delay_s: toNumber(down) };
  draft.set({
    started: draft.guest.status !== 'stopped',
    on_boot: isOn(draft.take('onboot')),
    startup: (order ?? up ?? down) && startup,
    protect: isOn(draft.take('protection')),
  });
}

export function readDns(draft: Draft): void {
  draft.set({ dns: unlessEmpty(splitList(draft.take('nameserver'))), search_domain: draft.take('searchdomain') });
}

/** A NIC's keys, from the options that both kinds of guest spell alike. */
export function nicSettings({ bridge, tag, mtu, firewall, ip, gw, ip6, gw6 }: Properties, mac?: string): Settings {
  const link = { bridge, vlan: toNumber(tag), mtu: toNumber(mtu), mac, firewall: isOn(firewall) || undefined };
  return { ...link, ip, gateway: gw, ipv6: ip6, gateway6: gw6 };
}

/** Writes `net0` as the guest's own keys, and the rest under `nics`. */
export function setNics(draft: Draft, nics: readonly (readonly [string, Settings])[], hasAddresses: boolean): void {
  draft.mindGap(nics);
  for (const [slot, { bridge, ipv6, gateway6 }] of nics) {
    if (!bridge) draft.ignore('nics', `${slot} is on no bridge`);
    if (gateway6 && !String(ipv6).includes('/')) draft.ignore('addresses', `${slot} has a gateway but no address`);
  }
  const [first, ...others] = nics;
  if (first?.[0] !== 'net0') return draft.set({ network: false, nics: slotted(nics) });

  const { model, queues, trunks, ...own } = first[1];
  if (hasAddresses && !own.ip) draft.ignore('addresses', 'net0 has no IPv4 setting, which here would mean DHCP');
  draft.set({
    ...own,
    nics: slotted((model ?? queues ?? trunks) ? [['net0', { model, queues, trunks }], ...others] : others),
  });
}

/** The storage in a volume id. A path on the node has none. */
export function storageIn(volume = ''): string | undefined {
  return /^([\w.-]+):/.exec(volume)?.[1];
}
