import { join } from 'node:path';
import { LinstorApi } from '../../stand-ins/linstor';
import type { Network } from '../../support/network';
import { ROOT } from '../../support/tools';

const ROLE = join(ROOT, 'ansible/roles/linstor');
const UTILITIES = `${ROLE}/module_utils:${ROLE}/../siteform/module_utils`;
const LAUNCH = `
import runpy, sys, ansible.module_utils
ansible.module_utils.__path__ += sys.argv.pop(1).split(":")
runpy.run_path(sys.argv.pop(1), run_name="__main__")`;

export const ADDRESSES = { pve1: '192.168.100.10', pve2: '192.168.100.20', pve3: '192.168.100.30' };

/** The hardware of the k3s-ha site, with a controller that knows nothing yet. */
export function newController(): LinstorApi {
  const backing = () => ({ 'linstor_vg/thinpool': 400, thick_vg: 100 });
  return new LinstorApi(ADDRESSES.pve3, {
    pve1: { address: ADDRESSES.pve1, backing: backing() },
    pve2: { address: ADDRESSES.pve2, backing: backing() },
    pve3: { address: ADDRESSES.pve3, backing: backing() },
  });
}

export interface ModuleResult {
  failed?: boolean;
  msg?: string;
  changed: boolean;
  changes: string[];
  warnings: string[];
  diff: { before: string; after: string };
}

/** Runs one of the role's modules as Ansible would, at a tenth of the cost of a playbook. */
export async function runModule(network: Network, name: string, args: object) {
  const { stdout, all } = await network.run(
    'python',
    ['-B', '-c', LAUNCH, UTILITIES, join(ROLE, 'library', `${name}.py`)],
    { input: JSON.stringify({ ANSIBLE_MODULE_ARGS: args }), reject: false },
  );
  if (!stdout.trim()) throw new Error(all);
  const result = JSON.parse(stdout);
  const warnings = (result.warnings ?? []).map((warning: any) => warning.event?.msg ?? warning);
  return { ...result, warnings } as ModuleResult;
}
