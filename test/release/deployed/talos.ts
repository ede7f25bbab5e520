import { writeFileSync } from 'node:fs';
import { parseConfig, type TalosCall, type TalosNodes } from '../../stand-ins/talos';
import type { Network } from '../../support/network';

/** Gives the nodes the calls that they had accepted, and has each run what its configuration names. */
export function replayTalos(net: Network, nodes: TalosNodes, calls: readonly TalosCall[]) {
  writeFileSync(net.env.TALOS_STAND_IN_JOURNAL!, calls.map((call) => `${JSON.stringify(call)}\n`).join(''));
  for (const { node, config } of calls.filter(({ call }) => call === 'apply')) {
    const { type, install, kubelet } = parseConfig(config!).machine;
    const [schematic, talos] = install.image.split('/').at(-1).split(':');
    nodes.set(node!, { talos, schematic, kubelet: kubelet.image.split(':')[1], etcd: type === 'controlplane' });
  }
}
