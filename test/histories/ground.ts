// What the site makes beside its guests, and how its author changes that.
import { CONTROLLER } from '../support/network';
import { NODES } from './site';
import type { Move, Moves, World } from './world';

export const TEMPLATE_VMID = 8000;

export interface Ground {
  hasStorage: boolean;
  hasBridge: boolean;
  hasFirewall: boolean;
  /** Of the template's image. 0 stands for no template. */
  version: number;
}

/** Their sections of proxmox.yaml. */
export function sectionsOf({ hasStorage, hasBridge, hasFirewall, version }: Ground) {
  const storages = { local: { type: 'dir' }, 'local-zfs': { type: 'zfspool' }, vault: { type: 'pbs' } };
  const files = { type: 'nfs', create: { server: 'nas', export: '/srv' } };
  return {
    ...(hasStorage && { storages: { ...storages, files } }),
    ...(hasBridge && { networks: { dmz: { bridge: 'vmbr9', create: { ports: { pve42: ['eno2.9'] } } } } }),
    ...(version > 0 && {
      images: { base: { url: `https://example.org/base-${version}.qcow2` } },
      templates: { base: { image: 'base', storage: 'local-zfs', vmids: { pve44: TEMPLATE_VMID } } },
    }),
    ...(hasFirewall && { firewall: { admin_from: [CONTROLLER], rules: { web: { port: 443, from: ['0.0.0.0/0'] } } } }),
  };
}

export const editGround: Moves = ({ ground }) => [
  ...(['hasStorage', 'hasBridge', 'hasFirewall'] as const).map((key): Move => [
    `${key}: ${!ground[key]}`,
    () => (ground[key] = !ground[key]),
  ]),
  ['a newer template', () => ground.version++],
  ...(ground.version > 0 ? [['no template', () => (ground.version = 0)] as const] : []),
];

/** How the cluster differs, after a command that has succeeded. A state that was lost may have left things behind. */
export function* departuresOfGround({ pve, ground, machines, hasLostGround }: World, isUp: boolean) {
  if (NODES.some((node) => !pve.nodes.get(node)!.online)) return;
  const pairs = {
    storage: [pve.call('GET', '/storage').some(({ storage }: any) => storage === 'files'), ground.hasStorage],
    bridge: [pve.nodes.get('pve42')!.bridges.includes('vmbr9'), ground.hasBridge],
    template: [pve.guests.get(TEMPLATE_VMID)?.config.template === '1', ground.version > 0],
    firewall: [!pve.admits({ from: '203.0.113.9', to: { node: 'pve41' }, port: 8006 }), ground.hasFirewall],
  };
  for (const [what, [has, wanted]] of Object.entries(pairs)) {
    if (has ? !(isUp && wanted) && !hasLostGround : isUp && wanted)
      yield `the ${what} is ${has ? 'left behind' : 'missing'}`;
  }
  for (const { name, vmid } of isUp && ground.hasFirewall ? machines : []) {
    const admits = (port: number) => pve.admits({ from: '203.0.113.9', to: { vmid }, port });
    if (!admits(443) || admits(22)) yield `${name} admits the wrong ports`;
  }
}
