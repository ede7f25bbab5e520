import type { Cluster } from '../cluster';
import { badParameter, die } from '../errors';
import { splitList, withNumbers } from '../properties';
import { type Request, route } from '../request';
import { checkConfigId, edited } from '../sections';

/** The list of backup jobs. None of them ever runs. */

const JOB = 'all comment compress enabled exclude mode node notes-template pool prune-backups schedule storage vmid';

/** What `purge` does. A job that is left with no guest goes too. */
export function removeFromBackupJobs({ backupJobs }: Cluster, vmid: number) {
  for (const [id, job] of backupJobs) {
    const key = job.vmid ? 'vmid' : 'exclude';
    if (!job[key]) continue;
    job[key] = splitList(job[key])
      .filter((other) => Number(other) !== vmid)
      .join(',');
    if (job[key]) continue;
    if (key === 'vmid') backupJobs.delete(id);
    else delete job.exclude;
  }
}

function jobIn(request: Request, privilege: string) {
  request.need('/', privilege);
  return request.cluster.backupJobs.get(request.path.id!) ?? badParameter('id', `No such job '${request.path.id}'`);
}

function create(request: Request) {
  const { cluster, params } = request;
  const { id = `backup-${cluster.nextSerial()}`, storage = 'local' } = params;
  request.need('/', 'Sys.Modify');
  request.need(`/storage/${storage}`, 'Datastore.Allocate');
  checkConfigId('id', id);
  if (cluster.backupJobs.has(id)) die(`Job '${id}' already exists`);
  cluster.backupJobs.set(id, edited({ id, type: 'vzdump', enabled: '1' }, params));
}

const NUMBERS = 'all enabled';

export const backupJobRoutes = [
  route('GET /cluster/backup', '', (request) => {
    request.need('/', 'Sys.Audit');
    return [...request.cluster.backupJobs.values()].map((job) => withNumbers(job, NUMBERS));
  }),
  route('POST /cluster/backup', `id ${JOB}`, create),
  route('GET /cluster/backup/{id}', '', (request) => withNumbers(jobIn(request, 'Sys.Audit'), NUMBERS)),
  route('PUT /cluster/backup/{id}', `delete ${JOB}`, (request) => {
    request.cluster.backupJobs.set(request.path.id!, edited(jobIn(request, 'Sys.Modify'), request.params));
  }),
  route('DELETE /cluster/backup/{id}', '', (request) => {
    request.cluster.backupJobs.delete(jobIn(request, 'Sys.Modify').id!);
  }),
];
