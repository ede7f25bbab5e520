import { Lab } from '../deploy/lab';

export const JOB = 'siteform-lab-nightly';

/** The site `lab` with a Proxmox Backup Server called `vault`, whose own retention keeps one backup of each guest. */
export async function labWithVault(text: string) {
  const lab = await Lab.create(text);
  lab.pve.storages.add('vault', { type: 'pbs', content: ['backup'] }).options['prune-backups'] = 'keep-last=1';
  return lab;
}

/** Has each volume of a guest hold a text that tells its slot. */
export function write({ pve }: Lab, guest: string | number, text: string) {
  for (const [slot, volume] of Object.entries(pve.disks(guest))) volume.data = `${text} ${slot}`;
}

/** What each volume of a guest holds, but for its cloud-init drive. */
export function dataOf({ pve }: Lab, guest: string | number) {
  const volumes = Object.entries(pve.disks(guest)).filter(([, { volid }]) => !volid.includes('cloudinit'));
  return Object.fromEntries(volumes.map(([slot, { data }]) => [slot, data]));
}
