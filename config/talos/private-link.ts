// Any document about a link ends Talos's default DHCP on all links. A Hetzner server has its private address from that.
import type { Server } from '../hetzner/model';
import type { TalosNode } from './node';
import { allPatches, type Setting, settingsAt } from './settings';

const LINK_KINDS = ['Link', 'DummyLink', 'VLAN', 'Bond', 'Bridge', 'VRF', 'Wireguard', 'DHCPv4', 'DHCPv6'];

export interface DarkLink {
  readonly name: string;
  /** Where a patch makes it a port of a bond or bridge. DHCP on the link itself would then do nothing. */
  readonly joined?: Setting;
}

export function privateLinkOf({ publicIpv4, publicIpv6 }: Server): string {
  return publicIpv4 || publicIpv6 ? 'eth1' : 'eth0';
}

/** The node's private link, if its patches would leave that without an address. */
export function darkLinkOf({ machine, group }: TalosNode): DarkLink | undefined {
  // Behind NAT, siteform declares the link itself.
  if (machine.kind !== 'server' || machine.gateway) return undefined;
  const patches = allPatches(group);
  if (!LINK_KINDS.some((kind) => settingsAt(patches, `${kind}Config.name`).length > 0)) return undefined;
  const name = privateLinkOf(machine);
  // Any other name than the kernel's is an alias, a bond or a bridge, which may stand for it.
  const mayBeIt = (other = name): boolean => other === name || !/^eth\d$/.test(other);
  const isKept =
    settingsAt(patches, 'DHCPv4Config').some(({ at }) => mayBeIt(at.textAt('name'))) ||
    settingsAt(patches, 'LinkConfig').some(({ at }) => at.has('addresses') && mayBeIt(at.textAt('name'))) ||
    settingsAt(patches, 'machine.network.interfaces').some(({ at }) => mayBeIt(at.textAt('interface')));
  const ports = ['Bond', 'Bridge'].flatMap((kind) => settingsAt(patches, `${kind}Config.links`));
  return isKept ? undefined : { name, joined: ports.find(({ at }) => at.textAt() === name) };
}
