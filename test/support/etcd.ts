import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Network } from './network';
import { waitFor } from './tools';

/** One real etcd cluster inside a network, whose members come and go by name. */
export class Etcd {
  private readonly dir: string;
  private readonly running = new Map<string, ReturnType<Network['start']>>();
  private readonly ports: string[] = [];

  constructor(private readonly network: Network) {
    this.dir = mkdtempSync(join(network.dir, 'etcd-'));
  }

  /** Starts a cluster of one, empty or from a snapshot. */
  async found(name: string, snapshot?: string, ...flags: string[]) {
    if (this.running.size > 0) throw new Error(`a second etcd would be founded beside ${[...this.running.keys()]}`);
    const own = [
      `--name=${name}`,
      `--data-dir=${join(this.dir, name)}`,
      `--initial-advertise-peer-urls=${this.url(name, 1)}`,
    ];
    const cluster = `--initial-cluster=${name}=${this.url(name, 1)}`;
    if (snapshot) await this.network.run('etcdctl', ['snapshot', 'restore', snapshot, ...own, cluster, ...flags]);
    await this.start(name, cluster);
  }

  async join(name: string) {
    const [first] = this.running.keys();
    const added = await waitFor('etcd to take a member', () =>
      this.ctl(first!, 'member', 'add', name, `--peer-urls=${this.url(name, 1)}`),
    );
    await this.start(
      name,
      `--initial-cluster=${/INITIAL_CLUSTER="(.*)"/.exec(added)![1]}`,
      '--initial-cluster-state=existing',
    );
  }

  /** Ends these members, and removes their data. With no name, all. */
  async wipe(...names: string[]) {
    for (const name of names.length > 0 ? names : [...this.running.keys()]) {
      await this.running.get(name)?.stop();
      this.running.delete(name);
      rmSync(join(this.dir, name), { recursive: true, force: true });
    }
  }

  /** Each member's id, by its name. One that has not started has none. */
  async members(asked: string): Promise<Record<string, string>> {
    const rows = (await this.ctl(asked, 'member', 'list')).split('\n').map((row) => row.split(', '));
    return Object.fromEntries(rows.flatMap(([id, , name]) => (name ? [[name, id]] : [])));
  }

  /** etcd refuses this without a quorum. */
  async remove(asked: string, name: string) {
    await this.ctl(asked, 'member', 'remove', (await this.members(asked))[name]!);
    await this.wipe(name);
  }

  async ctl(name: string, ...args: string[]) {
    return (await this.network.run('etcdctl', [`--endpoints=${this.url(name, 0)}`, ...args])).stdout;
  }

  /** A key's value, by each member's own copy. */
  async read(key: string) {
    const values = [...this.running.keys()].map(async (name) => [
      name,
      await this.ctl(name, 'get', key, '--print-value-only').then(() =>
        this.ctl(name, 'get', key, '--print-value-only', '--consistency=s'),
      ),
    ]);
    return Object.fromEntries(await Promise.all(values));
  }

  private async start(name: string, ...flags: string[]) {
    const [client, peer] = [this.url(name, 0), this.url(name, 1)];
    const urls = `--listen-client-urls=${client} --advertise-client-urls=${client} --listen-peer-urls=${peer} --initial-advertise-peer-urls=${peer}`;
    const quick = ['--unsafe-no-fsync', '--strict-reconfig-check=false'];
    this.running.set(
      name,
      this.network.start('etcd', [
        `--name=${name}`,
        `--data-dir=${join(this.dir, name)}`,
        ...urls.split(' '),
        ...quick,
        ...flags,
      ]),
    );
    await waitFor(`the etcd of ${name}`, () => this.ctl(name, 'endpoint', 'health').then(() => true));
  }

  private url(name: string, offset: number) {
    if (!this.ports.includes(name)) this.ports.push(name);
    return `http://127.0.0.1:${24000 + 2 * this.ports.indexOf(name) + offset}`;
  }
}
