import { archiveIn, configText, dump } from '../archives';
import type { Cluster } from '../cluster';
import { badParameter, die } from '../errors';
import { parseProperties, type Properties, splitList, withNumbers } from '../properties';
import { type Request, route } from '../request';
import { checkConfigId, edited } from '../sections';

/** Backup jobs, which run only when a test says so, and single backups. */

const JOB =
  'all comment compress enabled exclude mailto mode node notes-template pool prune-backups schedule storage vmid';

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

function show(job: Properties) {
  return {
    ...withNumbers(job, 'all enabled'),
    'prune-backups': job['prune-backups'] && parseProperties(job['prune-backups']),
  };
}

function vzdump(request: Request) {
  const { cluster, params, node } = request;
  const path = `/storage/${params.storage ?? 'local'}`;
  if (params['prune-backups']) request.need(path, 'Datastore.Allocate');
  const vmids = splitList(params.vmid).map(Number);
  const here = vmids.filter((vmid) => (cluster.guests.get(vmid)?.node ?? node.name) === node.name);
  if (here.length === 0) return 'OK';
  request.need(path, 'Datastore.AllocateSpace');
  const vmid = here.length === 1 ? here[0] : undefined;
  return request.task('vzdump', vmid, () => {
    for (const each of here) {
      request.need(`/vms/${each}`, 'VM.Backup');
      dump(cluster, cluster.guest(each), params);
    }
  });
}

export const backupJobRoutes = [
  route('POST /nodes/{node}/vzdump', 'compress mode notes-template prune-backups storage vmid', vzdump),
  route('GET /nodes/{node}/vzdump/extractconfig', 'volume!', (request) => {
    const { backup } = archiveIn(request, request.params.volume!);
    request.need(`/vms/${backup.vmid}`, 'VM.Backup');
    return configText(backup);
  }),
  route('GET /cluster/backup', '', (request) => {
    request.need('/', 'Sys.Audit');
    return [...request.cluster.backupJobs.values()].map(show);
  }),
  route('POST /cluster/backup', `id ${JOB}`, create),
  route('GET /cluster/backup/{id}', '', (request) => show(jobIn(request, 'Sys.Audit'))),
  route('PUT /cluster/backup/{id}', `delete ${JOB}`, (request) => {
    const job = jobIn(request, 'Sys.Modify');
    for (const { storage } of [job, request.params])
      if (storage) request.need(`/storage/${storage}`, 'Datastore.Allocate');
    request.cluster.backupJobs.set(request.path.id!, edited(job, request.params));
  }),
  route('DELETE /cluster/backup/{id}', '', (request) => {
    request.cluster.backupJobs.delete(jobIn(request, 'Sys.Modify').id!);
  }),
];
