// Which of a cluster's backups are a guest's. Proxmox files them by VMID alone, and a VMID may have been another's.
import { instancesIn, type State } from '../../../clients/engine/state';
import { ApiError, type ProxmoxApi } from '../../../clients/proxmox/api';
import {
  type Archive,
  type Catalog,
  catalogOf,
  type Contents,
  contentsOf,
  covers,
} from '../../../clients/proxmox/catalog';
import { LiveCluster } from '../../../clients/proxmox/cluster';
import { jobsOf, type Proxmox } from '../../../config/proxmox/model';
import { adoptedNames } from '../../../config/proxmox/spec/adoption';
import { ownerIn } from '../../../config/proxmox/spec/guest';
import { moment } from '../../../lib/time';
import { allOf } from '../../../lib/wording';
import { traitsOf } from './identity';
import { backupJob } from './kinds/backup-job';
import type { Member, Present } from './roster';
import type { Volume } from './volumes';

/** In the note of a backup that holds what a restore has overwritten, which is seldom what is wanted back. */
export const BEFORE_RESTORE = 'before a restore';

export interface Backup extends Archive, Contents {}

export class Archives {
  readonly live: LiveCluster;
  private listed?: Promise<Catalog>;

  constructor(
    api: ProxmoxApi,
    private readonly proxmox: Proxmox,
    private readonly state: State,
  ) {
    this.live = new LiveCluster(api);
  }

  get catalog(): Promise<Catalog> {
    return (this.listed ??= catalogOf(this.live));
  }

  /** Those under a VMID that it has or had, the newest first. */
  async filedFor({ live, recorded, declared }: Member): Promise<Archive[]> {
    const vmids = [live?.vmid, recorded?.vmid, declared?.vmid];
    return (await this.catalog).archives.filter(({ vmid }) => vmids.includes(vmid));
  }

  async open(archive: Archive): Promise<Backup> {
    return { ...archive, ...(await contentsOf(this.live, archive)) };
  }

  /** What to restore it from, be that of this very guest or of one that the site made under its name before. */
  best(member: Member): Promise<Backup | undefined> {
    return this.newest(
      member,
      (backup) =>
        !backup.notes?.includes(BEFORE_RESTORE) && (isOfSame(backup, member) || this.isOfNamesake(backup, member)),
    );
  }

  /** Its newest backup, if a restore took that. The restore may not have ended. */
  async beforeRestore(member: Member): Promise<Backup | undefined> {
    const last = await this.newest(member, (backup) => isOfSame(backup, member));
    return last?.notes?.includes(BEFORE_RESTORE) ? last : undefined;
  }

  /** When these volumes of a guest were last backed up, in words. */
  async lastOf(member: Present, volumes: readonly Volume[]): Promise<string> {
    const last = await this.newest(member, (backup) => isOfSame(backup, member));
    if (!last) return this.whyNone(member);
    const lacking = volumes.filter(({ slot = '' }) => !last.slots.includes(slot)).map(({ name }) => name);
    return `last backed up ${moment(last.ctime)}${lacking.length > 0 ? `, without ${lacking.join(', ')}` : ''}`;
  }

  /** Where the site's jobs put its backups. That goes by the last deploy too, since a guest leaves its jobs with the site. */
  async storageFor({ name, live }: Present): Promise<string | undefined> {
    const { backups } = this.proxmox;
    const recorded = [...instancesIn(this.state)].flatMap(([address, { attributes }]) =>
      address.startsWith(`${backupJob.type}.`) && [attributes.vmid].flat().includes(String(live.vmid))
        ? String(attributes.storage)
        : [],
    );
    const readOnly = backups.filter(({ adopt }) => adopt?.readOnly).map(({ id }) => id);
    const others = (readOnly.length > 0 && (await this.live.backupJobs())) || [];
    const names = [
      ...jobsOf({ name }, backups).map(({ storage }) => storage),
      ...recorded,
      ...others.filter((job) => readOnly.includes(job.id) && covers(job, live)).map(({ storage = 'local' }) => storage),
    ];
    const shared = (await this.live.storages(live.node)).filter(({ shared, active }) => shared && active);
    return names.find((each) => shared.some(({ storage }) => storage === each)) ?? names[0];
  }

  private async newest(member: Member, fits: (backup: Backup) => boolean): Promise<Backup | undefined> {
    for (const archive of await this.filedFor(member)) {
      if (archive.verification?.state === 'failed') continue;
      // One that cannot be opened is no backup.
      const backup = await this.open(archive).catch((error: unknown) => {
        if (!(error instanceof ApiError && error.status)) throw error;
      });
      if (backup && backup.type === member.type && fits(backup)) return backup;
    }
    return undefined;
  }

  private isOfNamesake({ config }: Backup, { declared }: Member): boolean {
    if (!declared) return false;
    const owner = ownerIn(config.description);
    const names = declared.adopt ? adoptedNames(declared) : [declared.name, declared.renamedFrom];
    const isOwn = owner === this.proxmox.cluster.ownerTag || (declared.adopt !== undefined && owner === undefined);
    return isOwn && names.includes(String(config.name ?? config.hostname));
  }

  private async whyNone({ live }: Present): Promise<string> {
    const { unread } = await this.catalog;
    if (!(await this.live.may(`/vms/${live.vmid}`, 'VM.Backup'))) return 'the token may not see its backups';
    return unread.length > 0 ? `no backup found, but ${allOf(new Set(unread))} cannot be read` : 'no backup found';
  }
}

function isOfSame({ config }: Backup, { live, entry }: Member): boolean {
  const saved = traitsOf(config);
  return [live && traitsOf(live.config), entry].some((known) =>
    saved.uuid ? saved.uuid === known?.uuid : saved.macs.some((mac) => known?.macs.includes(mac)),
  );
}
