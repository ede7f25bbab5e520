import { parse } from 'yaml';
import { loadSite } from '../../../config/load';
import { grantsFor } from '../../../steps/proxmox-privileges';
import { describeAsRoot } from '../../support/network';
import { dataOf, labWithVault, write } from './office';

describeAsRoot('the backup jobs of a running cluster', () => {
  test('are imported and adopted as they are, and the least token can change, take and restore backups', async () => {
    const lab = await labWithVault('');
    const { pve, project } = lab;
    try {
      for (const [vmid, name] of [
        [101, 'db'],
        [102, 'web'],
      ] as const)
        pve.makeGuest(vmid, { name, config: { scsihw: 'virtio-scsi-single' } });
      const common = {
        storage: 'vault',
        schedule: 'daily',
        'notes-template': '{{guestname}}',
        mailto: 'ops@example.org',
      };
      pve.call('POST', '/cluster/backup', { ...common, id: 'own', vmid: '102,101', 'prune-backups': 'keep-last=3' });
      pve.call('POST', '/cluster/backup', {
        ...common,
        id: 'everything',
        all: 1,
        exclude: 101,
        'prune-backups': 'keep-last=3',
      });
      pve.call('POST', '/cluster/backup', { ...common, id: 'off', vmid: 101, enabled: 0 });
      const before = structuredClone(Object.fromEntries(pve.backupJobs));

      expect((await project.siteform(['import', 'old'])).stdout).toContain(
        'the backup job off is not imported: it is disabled',
      );
      expect(parse(project.read('sites/old/proxmox.yaml')).backups).toEqual({
        own: { adopt: true, storage: 'vault', schedule: 'daily', guests: ['web', 'db'], keep: { last: 3 } },
        everything: {
          adopt: { read_only: true },
          storage: 'vault',
          schedule: 'daily',
          guests: ['web'],
          keep: { last: 3 },
        },
      });
      const held: Record<string, string[]> = {};
      for (const { paths, privileges, version } of grantsFor(loadSite(project.path('sites/old')).site!.proxmox!)) {
        for (const path of version === 8 ? [] : paths) (held[path] ??= []).push(...privileges);
      }
      const env = pve.env(pve.access.addToken(held));
      await project.siteform(['up', 'old', '--yes'], { env });
      expect([pve.writes(), Object.fromEntries(pve.backupJobs)]).toEqual([[], before]);

      project.edit('sites/old/proxmox.yaml', 'schedule: daily', 'schedule: hourly');
      await project.siteform(['up', 'old', '--yes'], { env });
      expect(pve.backupJobs.get('own')).toMatchObject({ ...before.own, schedule: 'hourly' });
      write(lab, 'db', 'good');
      await project.siteform(['backup', 'old', 'db'], { env });
      write(lab, 'db', 'ruined');
      await project.siteform(['restore', 'old', 'db', '--yes'], { env });
      expect(dataOf(lab, 'db')).toEqual({ scsi0: 'good scsi0' });
      await project.siteform(['plan', 'old', '--detailed-exitcode'], { env });
    } finally {
      await lab.close();
    }
  });
});
