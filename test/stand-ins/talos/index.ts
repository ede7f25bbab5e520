import { appendFileSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { parseAllDocuments } from 'yaml';
import { Etcd } from '../../support/etcd';
import type { Network } from '../../support/network';
import { toolEnvironment, toolPath } from '../../support/tools';

export interface TalosCall {
  readonly call: string;
  readonly node?: string;
  readonly endpoint?: string;
  readonly config?: string;
  readonly schematic?: string;
  readonly image?: string;
  readonly to?: string;
}

export interface StandInNode {
  talos?: string;
  schematic?: string;
  kubelet?: string;
  /** It is a control plane of a bootstrapped cluster. */
  etcd?: boolean;
  /** With `until configured`, it goes on to run the versions that its first configuration names. */
  maintenance?: boolean | 'until configured';
  /** The text of a configuration that it was given by hand. */
  config?: string;
  down?: boolean;
  unhealthy?: boolean;
  /** Its lowest address is a public one, at which the other nodes cannot call it. */
  lowestIsFirewalled?: boolean;
  /** Its cluster's URL cannot be reached from where talosctl runs. */
  privateUrl?: boolean;
  onUpgrade?: 'fails' | 'rolls back' | 'breaks';
  onReboot?: 'hangs';
}

/** The Talos nodes of a network, as the stand-in provider and the stand-in talosctl see them. */
export class TalosNodes {
  private readonly journal: string;
  private readonly state: string;

  constructor(private readonly network: Network) {
    const dir = mkdtempSync(join(network.dir, 'talos-'));
    this.journal = join(dir, 'journal');
    this.state = join(dir, 'nodes.json');
    writeFileSync(this.journal, '');
    writeFileSync(this.state, '{}');
    network.env.TALOS_STAND_IN_JOURNAL = this.journal;
  }

  /** Puts the stand-ins for talosctl and hcloud-upload-image first on PATH. */
  get toolEnv(): Record<string, string> {
    const PATH = [join(__dirname, 'bin'), toolEnvironment.PATH].join(delimiter);
    return { PATH, TALOS_STAND_IN_REAL: toolPath('talosctl') };
  }

  /** The same, with a talosctl of another version, and a kubectl that drains these nodes. */
  toolEnvAt(version: string): Record<string, string> {
    const PATH = [join(__dirname, 'kubectl'), this.toolEnv.PATH].join(delimiter);
    return { ...this.toolEnv, PATH, TALOS_STAND_IN_CLIENT: version };
  }

  get calls(): TalosCall[] {
    const lines = readFileSync(this.journal, 'utf8').split('\n').filter(Boolean);
    return lines.map((line) => JSON.parse(line));
  }

  /** The calls that were made while `action` ran. */
  async during(action: () => Promise<unknown>): Promise<TalosCall[]> {
    const before = this.calls.length;
    await action();
    return this.calls.slice(before);
  }

  /** The text of the configuration that a node got last. */
  configText(address: string): string {
    return this.calls.findLast(({ call, node }) => call === 'apply' && node === address)!.config!;
  }

  config(address: string): any {
    return parseConfig(this.configText(address));
  }

  /** Puts a real etcd behind these control planes, which have been bootstrapped. Its members go by their addresses. */
  async runEtcd([first, ...others]: readonly string[]): Promise<Etcd> {
    const etcd = new Etcd(this.network);
    const verbs: Record<string, (address: string, ...args: any[]) => Promise<unknown>> = {
      save: (address, file) => etcd.ctl(address, 'snapshot', 'save', file),
      wipe: (address) => etcd.wipe(address),
      members: (address) => etcd.members(address),
      remove: (address, member) => etcd.remove(address, member),
      async recover(address, file, skipsHash, joining) {
        await etcd.found(address, file, `--skip-hash-check=${skipsHash}`);
        for (const other of joining) await etcd.join(other);
      },
    };
    await verbs.recover!(first!, undefined, false, others);
    const server = createServer(async (request, response) => {
      const [verb, address, ...args] = (await json(request)) as [string, string];
      const reply = await verbs[verb]!(address, ...args).then(
        (result) => ({ result }),
        ({ message }) => ({ failure: message }),
      );
      response.end(JSON.stringify(reply));
    });
    await this.network.listen(server, '127.0.0.1', 23999);
    this.network.env.TALOS_STAND_IN_ETCD = 'http://127.0.0.1:23999';
    return etcd;
  }

  /** The machine at an address loses its disk, and with it its cluster's quorum. */
  blank(address: string): void {
    this.renew(address);
    appendFileSync(this.journal, `${JSON.stringify({ call: 'lost', node: address })}\n`);
  }

  /** A new machine is at an address. */
  renew(address: string): void {
    const seen = this.calls.filter(({ call, node }) => call === 'apply' && node === address).length;
    const nodes = JSON.parse(readFileSync(this.state, 'utf8'));
    writeFileSync(this.state, JSON.stringify({ ...nodes, [address]: { maintenance: 'until configured', seen } }));
  }

  /** Changes what talosctl finds at an address. */
  set(address: string, change: StandInNode): void {
    const nodes = JSON.parse(readFileSync(this.state, 'utf8'));
    writeFileSync(this.state, JSON.stringify({ ...nodes, [address]: { ...nodes[address], ...change } }));
  }
}

/** A configuration's first document, with the others added under `Kind` or `Kind/name`. */
export function parseConfig(text: string): any {
  const [first, ...others] = parseAllDocuments(text).map((document) => document.toJS());
  const entries = others.filter(Boolean).map((other) => [[other.kind, other.name].filter(Boolean).join('/'), other]);
  return { ...first, ...Object.fromEntries(entries) };
}
