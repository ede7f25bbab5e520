import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ClusterNodes } from '../../clients/kubernetes';
import { kubernetesClusters } from '../../config/kubernetes/clusters';
import type { Site } from '../../config/model';
import { count } from '../../lib/wording';
import type { Review } from '../review/review';
import { fetchKubeconfig, fetchTalosconfig } from './credentials';
import { propose } from './prepare';
import { applyInTurn } from './rolling';
import { saveCredentials } from './saved-credentials';
import { Session, type SessionOptions } from './session';

/** Shows a review to the user. It throws unless the review is to be applied. */
export type Approval = (review: Review, session: Session) => Promise<void>;

export interface UpOptions extends SessionOptions {
  readonly allowDestroy: readonly string[];
  /** How long to wait for a cluster's nodes. */
  readonly timeoutS: number;
}

export function up(site: Site, options: UpOptions, approve: Approval): Promise<void> {
  return Session.run(site, 'up', options, async (session) => {
    const proposal = await propose(session, 'up', { allowDestroy: options.allowDestroy, oneAtATime: true });
    await approve(proposal.review, session);

    // Without steps, siteform has installed neither k3s nor a CNI, and cannot expect a node to be ready.
    const verifies = options.verify && site.settings.steps;
    const nodesWith = (cluster: string, kubeconfig: string): ClusterNodes => {
      const file = join(session.scratch, `${cluster}.yaml`);
      writeFileSync(file, kubeconfig, { mode: 0o600 });
      return new ClusterNodes(cluster, file, options.timeoutS);
    };
    // Even a plan with no changes is applied: that records outputs, and writes the state under a new passphrase.
    await applyInTurn(session, proposal, async (cluster) =>
      verifies ? nodesWith(cluster, await fetchKubeconfig(site, cluster, await session.engine.outputs())) : undefined,
    );
    await proposal.editMounts();

    const outputs = await session.engine.outputs();
    for (const { name, members } of kubernetesClusters(site)) {
      const isTalos = site.talos?.clusters.some((cluster) => cluster.name === name);
      if (isTalos) console.log(saveCredentials(site, 'talosconfig', name, await fetchTalosconfig(site, name, outputs)));
      if (!isTalos && !site.settings.steps) continue;
      const kubeconfig = await fetchKubeconfig(site, name, outputs);
      console.log(saveCredentials(site, 'kubeconfig', name, kubeconfig));
      if (!verifies) continue;
      await nodesWith(name, kubeconfig).ready(members.map(({ machine }) => machine));
      console.log(`The cluster ${name} has ${count(members.length, 'node')} ready.`);
    }

    console.log(`\n${site.name} is up.`);
    const addresses = Object.entries((outputs.addresses ?? {}) as Record<string, string | null>);
    const width = Math.max(0, ...addresses.map(([name]) => name.length));
    for (const [name, address] of addresses) console.log(`  ${name.padEnd(width)}  ${address ?? '(no address yet)'}`);
  });
}
