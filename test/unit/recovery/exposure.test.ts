import { reportOf } from '../../../operations/report/report';
import { reportAsText } from '../../../operations/report/terminal';
import { siteOf } from '../../support/sites';

const PROXMOX = `
  cluster: { templates: { a: 9000 } }
  nodes: { a: {}, b: {} }
  storages: { tank: { type: zfspool }, ceph: { type: rbd }, local: { type: dir }, vault: { type: pbs } }
  backups:
    nightly: { storage: vault, schedule: "mon..fri 02:00", guests: [saved, both, models] }
    near: { storage: local, schedule: hourly, guests: [near] }
  defaults: { vms: { node: a, storage: tank } }
  vms:
    saved: { vmid: 101 }
    both: { vmid: 102, replication: { to: [b] } }
    models: { vmid: 103, models_disk_gb: 50 }
    near: { vmid: 104 }
    shared: { vmid: 105, storage: ceph }
`;

test('the report says what each guest would lose with its node, and what no backup holds', () => {
  const report = reportOf(siteOf({ 'proxmox.yaml': PROXMOX }));
  expect(
    reportAsText(report, false)
      .split('with its disks\n')[1]!
      .replace(/\n {6,}/g, ' ')
      .trimEnd()
      .split('\n'),
  ).toEqual([
    '  ✓ Data     saved would lose up to 3 days of writes, by backup',
    '  ✓ Data     both would lose up to 15 minutes of writes, by replication',
    '  ! Data     models would lose up to 3 days of writes, by backup, and all of scsi1; no backup holds scsi1',
    '  ✗ Data     near would lose everything',
    '  ! Data     shared would lose nothing, on shared storage; no backup holds scsi0',
  ]);
});
