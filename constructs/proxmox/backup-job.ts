import { Construct } from 'constructs';
import { BackupJob as Resource } from '../../providers/generated/proxmox/backup-job';
import { importAs } from './adoption';
import { type OnCluster, placed } from './cluster';

export interface BackupJobProps extends OnCluster {
  /** Its id in Proxmox. @default - the construct's */
  readonly id?: string;
  readonly storage: string;
  /** A Proxmox calendar event, such as `02:00`. */
  readonly schedule: string;
  readonly vmids: readonly number[];
  /** How many backups stay, by period. @default - all; for an adopted job, as it has it */
  readonly keep?: Readonly<Partial<Record<'last' | 'hourly' | 'daily' | 'weekly' | 'monthly' | 'yearly', number>>>;
  /** @default - snapshot; for an adopted job, as it has it */
  readonly mode?: 'snapshot' | 'suspend' | 'stop';
  /** Put on each backup. @default - none */
  readonly note?: string;
  /** Take over the job of this id. @default false */
  readonly adopt?: boolean;
}

/** What there are no props for, and the provider would take from an adopted job. */
const FOREIGN = [
  ...['lockwait', 'mailto', 'maxfiles', 'notes_template', 'pbs_change_detection_mode', 'performance', 'pigz'],
  ...['starttime', 'stopwait', 'zstd'],
];

/** A job that backs up guests on a schedule. It goes by their VMIDs, so they stay in it when they are made anew. */
export class BackupJob extends Construct {
  readonly resource: Resource;

  constructor(scope: Construct, name: string, props: BackupJobProps) {
    super(scope, name);
    const { id = name, storage, schedule, adopt, mode = adopt ? undefined : 'snapshot' } = props;
    const keep = props.keep ?? (adopt ? undefined : { all: 1 });
    const counts = keep && Object.entries(keep).filter(([, number]) => number);
    this.resource = new Resource(this, 'job', {
      id,
      storage,
      schedule,
      mode,
      enabled: true,
      vmid: props.vmids.map(String),
      pruneBackups: counts && Object.fromEntries(counts.map(([period, number]) => [`keep-${period}`, String(number)])),
      ...(adopt ? { lifecycle: { ignoreChanges: FOREIGN } } : { notesTemplate: props.note, compress: 'zstd' }),
    });
    placed(this.resource, name, props);
    if (adopt) importAs(this.resource, id);
  }
}
