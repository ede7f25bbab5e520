import { join } from 'node:path';
import type { K3sCluster } from '../../config/k3s/model';
import { kubernetesClusters } from '../../config/kubernetes/clusters';
import { SiteformError } from '../../lib/errors';
import { k3sStepName } from '../../steps/k3s';
import { machinesNamed } from '../deploy/scope';
import type { Session } from '../deploy/session';
import { deploy } from '../deploy/up';
import { etcdOf } from './etcd';
import { obtain } from './etcd/snapshot-file';
import type { Approvals, RestoreOptions } from './options';
import { isMadeAnew, type Recovery, restoreChange, saveFirst } from './recovery';
import { restoreTalos } from './restore-talos';
import { type Cluster, isTalos } from './subjects';

/** Returns what to tell the user. */
export async function restoreCluster(
  session: Session,
  cluster: Cluster,
  given: RestoreOptions,
  approvals: Approvals,
): Promise<string> {
  const { site, scratch } = session;
  const { name } = cluster;
  const voters = kubernetesClusters(site).flatMap((each) =>
    each.name === name ? each.voters.map(({ machine }) => machine.name) : [],
  );
  const stranger = machinesNamed(site, '--rebuild', given.rebuild).find((machine) => !voters.includes(machine));
  if (stranger) throw new SiteformError(`--rebuild: \`${stranger}\` is no voter of \`${name}\``, 2);
  if (!isTalos(cluster) && !site.settings.steps) {
    throw new SiteformError(
      `a k3s cluster is restored by its step, \`${k3sStepName('cluster', name)}\`: set \`steps: true\``,
    );
  }

  const advice = `\`siteform backup ${site.name} ${name} --list\` shows them`;
  const snapshot = await obtain(etcdOf(cluster, session), given.from, join(scratch, 'k3s-snapshot'), advice);
  const options = { ...given, only: voters, recovering: name };
  const progress = { hasBegun: false };
  const recovery = { session, cluster, voters, snapshot, options, approvals, progress };
  await (isTalos(cluster) ? restoreTalos({ ...recovery, cluster }) : restoreK3s({ ...recovery, cluster })).catch(
    (error: unknown) => {
      if (!(error instanceof SiteformError) || !progress.hasBegun) throw error;
      const again = `siteform restore ${site.name} ${name}${given.from ? ` --from ${given.from}` : ''} --no-backup`;
      throw new SiteformError(
        `${error.message}\nThe restore is not finished. Once that is put right, run \`${again}\`.`,
      );
    },
  );
  return `The cluster ${name} is restored from ${snapshot.origin}.`;
}

/** The cluster's own step sets etcd's data aside on each voter, founds the cluster from the snapshot, and joins the rest. */
async function restoreK3s(recovery: Recovery<K3sCluster>): Promise<void> {
  const { session, cluster, voters, snapshot, options, approvals, progress } = recovery;
  Object.assign(process.env, { SITEFORM_RESTORE_CLUSTER: cluster.name, SITEFORM_RESTORE_FILE: snapshot.file });
  const only = cluster.members.map(({ machine }) => machine.name);
  await deploy(session, { ...options, only, restored: voters }, async (review) => {
    const staying = voters.filter((voter) => !isMadeAnew(voter, review, session));
    // Without a quorum no server answers.
    const saves = options.backup !== false && 2 * staying.length > voters.length;
    const kept = staying.length > 0 ? ["each voter's present data is set aside"] : [];
    const change = restoreChange(recovery, [...kept, 'k3s restarts on every voter'], saves);
    await approvals.first({ ...review, changes: [change, ...review.changes] }, session);
    if (saves) await saveFirst(() => etcdOf(cluster, session).save('before-restore'));
    progress.hasBegun = true;
  });
}
