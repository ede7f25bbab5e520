import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { clusters } from '../../stand-ins/proxmox';
import { ROOT } from '../../support/tools';
import { writeJson } from '../pins';
import { Deployment } from './deployment';

const SITES = join(__dirname, 'sites');
/** The id of the schematic with no extensions. */
const STOCK = '376567988ad3';

/** What must be there before a site's first deploy. */
const BEFORE: Record<string, (deployment: Deployment) => void> = {
  proxmox({ pve }) {
    pve.addFile('local:iso/windows-11.iso');
    const hardware = { cores: 2, memory: 2048, ostype: 'l26', scsi0: 'local-zfs:16', net0: 'virtio,bridge=vmbr0' };
    pve.call('POST', '/nodes/pve44/qemu', { vmid: 143, name: 'legacy', ...hardware, start: 1 });
  },
  talos({ hetzner }) {
    hetzner.addSnapshot({ architecture: 'x86', labels: { os: 'talos', version: 'v1.12.2', schematic: STOCK } });
  },
};

/** Has a release deploy each site, and keeps the site, its state and what the platforms then hold. */
export async function pinDeployments(checkout: string, dir: string) {
  for (const name of readdirSync(SITES)) {
    const deployment = await Deployment.create(checkout, join(SITES, name), clusters.gpuLab);
    try {
      BEFORE[name]?.(deployment);
      await deployment.up();
      await deployment.plan();

      cpSync(join(SITES, name), join(dir, name), { recursive: true });
      cpSync(join(deployment.dir, 'terraform.tfstate'), join(dir, name, 'terraform.tfstate'));
      writeJson(join(dir, `${name}.json`), await deployment.record());
      refuseLocalPaths(checkout, join(dir, name, 'terraform.tfstate'), join(dir, `${name}.json`));
    } finally {
      await deployment.close();
    }
  }
}

function refuseLocalPaths(checkout: string, ...files: string[]) {
  for (const file of files) {
    const text = readFileSync(file, 'utf8');
    const path = [checkout, ROOT, join(tmpdir(), 'siteform-')].find((path) => text.includes(path));
    if (path) throw new Error(`${file} holds ${path}, a path of this machine`);
  }
}
