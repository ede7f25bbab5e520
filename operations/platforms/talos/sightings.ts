import { type ClientKeys, isInMaintenance, NodeApi, writeTalosconfig } from '../../../clients/talos';
import type { Member } from './members';

/** A member, with what it has said of itself. */
export interface Sighting extends Member {
  /** `blank` is maintenance mode. A node that has other keys than its cluster's is `silent`. */
  readonly answer: 'configured' | 'blank' | 'silent';
  /** The text of its configuration, as it has told or else as it was last sent. */
  readonly running?: string;
}

/** Asks the nodes of one cluster. */
export class Lookout {
  private readonly talosconfig?: string;
  private readonly answers = new Map<string, Promise<Pick<Sighting, 'answer' | 'running'>>>();

  constructor(keys: ClientKeys | undefined, scratch: string) {
    this.talosconfig = keys && writeTalosconfig(scratch, keys);
  }

  /** Each node is asked once, however many plans there are. */
  sight(members: readonly Member[]): Promise<Sighting[]> {
    return Promise.all(
      members.map(async (member) => {
        const answer = this.answers.get(member.address) ?? this.hear(member);
        this.answers.set(member.address, answer);
        return { ...member, ...(await answer) };
      }),
    );
  }

  /** The answer from any address that the node may have by now. */
  async ask<T>({ targets }: Pick<Member, 'targets'>, question: (api: NodeApi) => Promise<T>): Promise<T | undefined> {
    const { talosconfig } = this;
    if (!talosconfig) return undefined;
    return (await Promise.all(targets.map((target) => question(new NodeApi(talosconfig, target))))).find(Boolean);
  }

  /** For an order, which goes to one address. Undefined unless the node answers. */
  async reach(member: Pick<Member, 'targets'>): Promise<NodeApi | undefined> {
    return this.ask(member, async (api) => ((await api.configuration()) ? api : undefined));
  }

  private async hear(member: Member): Promise<Pick<Sighting, 'answer' | 'running'>> {
    const { node, targets, recorded } = member;
    const [running, isBlank] = await Promise.all([
      this.ask(member, (api) => api.configuration()),
      // Through a proxy, the answer would be the proxy's own.
      node.access !== 'proxy' && targets[0] && isInMaintenance(targets[0].endpoint),
    ]);
    if (running) return { answer: 'configured', running };
    if (isBlank) return { answer: 'blank' };
    return { answer: 'silent', running: recorded?.machine_configuration as string | undefined };
  }
}
