import { join } from 'node:path';
import { type TalosCall, TalosNodes } from '../../stand-ins/talos';
import { Lab } from '../deploy/lab';

export const TALOS = 'sites/lab/talos.yaml';
export const PATCH = 'sites/lab/patch.yaml';

const HOSTS: Record<string, number> = {
  'cp-1': 61,
  'cp-2': 62,
  'cp-3': 63,
  'cp-4': 64,
  'cp-5': 65,
  'w-1': 71,
  'w-2': 72,
  'w-3': 73,
};

export const addressOf = (name: string) => `10.0.10.${HOSTS[name]}`;
export const vm = (name: string) =>
  `  ${name}: { vmid: 1${HOSTS[name]}, ip: ${addressOf(name)}/24, memory_mb: 4096 }\n`;

/** Calls as `apply cp-1`. */
export function brief(calls: readonly TalosCall[]) {
  return calls.map(({ call, node }) => `${call} ${Object.keys(HOSTS).find((name) => addressOf(name) === node)}`);
}

/** The site `lab` with a Talos cluster called `home`, not yet deployed. Its nodes wait for their configurations. */
export async function talosLab(machines: readonly string[], { steps = false } = {}) {
  const lab = await Lab.create(`vms:\n${machines.map(vm).join('')}`);
  const nodes = new TalosNodes(lab.network);
  for (const name of Object.keys(HOSTS)) nodes.set(addressOf(name), { maintenance: 'until configured' });
  Object.assign(lab.network.env, nodes.toolEnv, { TF_VAR_key: 'FIRST-secret' });

  lab.project.write('sites/lab/site.yaml', `steps: ${steps}\nsecrets: { key: { description: Opens the door } }\n`);
  lab.project.write(PATCH, 'machine:\n  env:\n    KEY: ${key}\n');
  lab.project.write(
    TALOS,
    `clusters:
  home:
    talos_version: v1.11.5
    config_version: v1.11
    kubernetes_version: v1.33.3
    endpoint: { vip: 10.0.10.60 }
    patches: [patch.yaml]
    control_planes: { machines: [cp-*], schedulable: true }
    workers:
      general: { machines: [w-*] }
`,
  );
  const saved = (cluster: string) => join(lab.network.env.HOME!, `.talos/${cluster}.yaml`);
  return { lab, nodes, saved };
}

export type TalosLab = Awaited<ReturnType<typeof talosLab>>;
