import type { Values } from '../../../../clients/engine/formats';
import { type Bridge, vlansOf } from '../../../../config/proxmox/model';
import { ownerIn } from '../../../../config/proxmox/spec/guest';
import { HARMLESS } from '../../../review/kind';
import type { ProxmoxKind, Search } from '../kind';

async function liveOf({ name, node_name: node }: Values, { list }: Search): Promise<{ comments?: string } | undefined> {
  return (await list(`/nodes/${node}/network`))?.find(({ iface }) => iface === name);
}

function interfaceKind(type: string, label: string, namesOf: (bridge: Bridge) => string[]): ProxmoxKind {
  return {
    ...HARMLESS,
    type,
    label,
    declaredIn: ({ proxmox }) =>
      proxmox?.bridges.flatMap((each) =>
        namesOf(each).map((name) => ({ name: `${name}_${each.node}`, at: each.at })),
      ) ?? [],
    keysFor: (attribute) => [attribute, `create.${attribute}`],
    async find(planned, search) {
      const isOurs = ownerIn((await liveOf(planned, search))?.comments) === search.ownerTag;
      return isOurs ? { id: `${planned.node_name}:${planned.name}` } : undefined;
    },
    // One that has lost the site's note has been made anew by someone else.
    async isGone(recorded, search) {
      const live = await liveOf(recorded, search);
      return live !== undefined && ownerIn(live.comments) !== ownerIn(recorded.comment);
    },
  };
}

export const bridge = interfaceKind('proxmox_network_linux_bridge', 'bridge', ({ name }) => [name]);
export const vlan = interfaceKind('proxmox_network_linux_vlan', 'VLAN interface', vlansOf);
