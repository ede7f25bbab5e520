import execa from 'execa';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Machine } from '../config/machines/model';
import { SiteformError } from '../lib/errors';
import { allOf } from '../lib/wording';

interface NodeList {
  readonly items: readonly {
    readonly metadata: { readonly name: string };
    readonly status: {
      readonly conditions?: readonly { readonly type: string; readonly status: string }[];
      readonly nodeInfo?: { readonly bootID?: string };
    };
  }[];
}

/** For a while after it has gone down, Kubernetes still calls a node ready. This is longer than that while. */
const STALE_MS = 60_000;

/** The nodes of a Kubernetes cluster, as its API sees them. */
export class ClusterNodes {
  constructor(
    private readonly cluster: string,
    private readonly kubeconfig: string,
    private readonly timeoutS: number,
  ) {}

  /** Waits until the machines are ready, and returns for each the id of its present boot. */
  ready(machines: readonly Machine[]): Promise<ReadonlyMap<string, string>> {
    return this.waitFor(machines, () => true);
  }

  /** Waits until the machines are ready, after one of them has been restarted since it had the given boot ids. */
  async readyAgain(
    machines: readonly Machine[],
    restarted: Machine,
    before: ReadonlyMap<string, string>,
  ): Promise<void> {
    const [name, since] = [nodeName(restarted), Date.now()];
    await this.waitFor(machines, (boots) => boots.get(name) !== before.get(name) || Date.now() - since > STALE_MS);
  }

  private async waitFor(
    machines: readonly Machine[],
    isFresh: (boots: ReadonlyMap<string, string>) => boolean,
  ): Promise<ReadonlyMap<string, string>> {
    const deadline = Date.now() + this.timeoutS * 1000;
    for (;;) {
      const args = ['--kubeconfig', this.kubeconfig, '--request-timeout=10s', 'get', '--raw', '/api/v1/nodes'];
      const { failed, stdout, stderr } = await execa('kubectl', args, { reject: false });
      const nodes = failed ? [] : (JSON.parse(stdout) as NodeList).items;
      const ready = nodes.filter(({ status }) =>
        status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True'),
      );
      const boots = new Map(ready.map(({ metadata, status }) => [metadata.name, status.nodeInfo?.bootID ?? '']));
      const late = machines.map(nodeName).filter((name) => !boots.has(name));
      if (late.length === 0 && isFresh(boots)) return boots;
      if (late.length > 0 && Date.now() > deadline) {
        const reason = failed ? `its API does not answer: ${stderr}` : `these nodes are not ready: ${allOf(late)}`;
        throw new SiteformError(
          `the cluster \`${this.cluster}\` is not healthy after ${this.timeoutS} s, as ${reason}`,
        );
      }
      await sleep(2000);
    }
  }
}

function nodeName(machine: Machine): string {
  return (machine.kind === 'server' ? machine.hostname : machine.name).toLowerCase();
}
