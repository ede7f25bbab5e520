import execa from 'execa';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { SiteformError } from '../lib/errors';

/** A client's keys, as the provider keeps them. */
export interface ClientKeys {
  readonly ca_certificate: string;
  readonly client_certificate: string;
  readonly client_key: string;
}

/** A node's own address, and the one that is called to reach it. */
export interface Target {
  readonly address: string;
  readonly endpoint: string;
}

export interface EtcdMember {
  readonly id: string;
  /** Absent until it has started. */
  readonly hostname?: string;
  readonly addresses: readonly string[];
  readonly isLearner: boolean;
}

export interface Image {
  readonly version: string;
  readonly schematic?: string;
}

/** A node that is up answers at once, and one that is down must hold nothing up. */
const PATIENCE_MS = 15_000;

/** Whether the node at an endpoint waits for its first configuration. It then has no keys, and answers anyone. */
export async function isInMaintenance(endpoint: string): Promise<boolean> {
  return (await talosctl(['get', 'machinestatus', '--insecure', `--nodes=${endpoint}`])) !== undefined;
}

/** Writes a talosconfig into a folder that must be private, and returns its path. */
export function writeTalosconfig(dir: string, keys: ClientKeys): string {
  const file = join(mkdtempSync(join(dir, 'talos-')), 'talosconfig');
  const cluster = { ca: keys.ca_certificate, crt: keys.client_certificate, key: keys.client_key };
  writeFileSync(file, JSON.stringify({ context: 'cluster', contexts: { cluster } }), { mode: 0o600 });
  return file;
}

/** A new administrator's keys, from a cluster's own in the form of `talosctl gen secrets`. */
export async function issueClientKeys(bundle: string): Promise<ClientKeys> {
  const flags = ['--with-secrets=/dev/stdin', '--output-types=talosconfig', '--output=-'];
  const { ca, crt, key } = parse(await demand(['gen', 'config', 'any', 'https://any:6443', ...flags], bundle)).contexts
    .any;
  return { ca_certificate: ca, client_certificate: crt, client_key: key };
}

/** The keys in a control plane's configuration, in the form of `talosctl gen secrets`. */
export async function bundleIn(configuration: string): Promise<string> {
  // Before 1.12, talosctl would take `-` for the name of a file, and leave the keys in the working folder.
  const flags = ['--from-controlplane-config=/dev/stdin', '--output-file=/dev/stdout', '--force'];
  return `${await demand(['gen', 'secrets', ...flags], configuration)}\n`;
}

/** Calls one Talos node. The answer to a question is undefined if the node gives none, or if there is no talosctl. */
export class NodeApi {
  constructor(
    private readonly talosconfig: string,
    private readonly target: Target,
  ) {}

  /** The text of the configuration that it runs. */
  async configuration(): Promise<string | undefined> {
    const [text] = (await this.specs<string>('machineconfig', 'v1alpha1')) ?? [];
    // A talosctl before 1.12 leaves a later node's text wrapped as one YAML string.
    return text?.startsWith('|') ? parse(text) : text;
  }

  async image(): Promise<Image | undefined> {
    const [version, extensions] = await Promise.all([
      this.call('version', '--json'),
      this.specs<{ metadata: { name: string; version: string } }>('extensions'),
    ]);
    if (version === undefined || !extensions) return undefined;
    const schematic = extensions.find(({ metadata }) => metadata.name === 'schematic')?.metadata.version;
    return { version: JSON.parse(version).version.tag, schematic };
  }

  /** The id of its boot, if it is neither on its way up nor on its way down. */
  async boot(): Promise<string | undefined> {
    const [status] = (await this.specs<{ stage: string }>('machinestatus')) ?? [];
    return status?.stage === 'running' ? this.call('read', '/proc/sys/kernel/random/boot_id') : undefined;
  }

  async hasHealthyEtcd(): Promise<boolean> {
    const [etcd] = (await this.specs<{ running: boolean; healthy: boolean }>('services', 'etcd')) ?? [];
    return Boolean(etcd?.running && etcd.healthy);
  }

  /** Whether it is, or has been, a member of an etcd. */
  async hasEtcdData(): Promise<boolean> {
    return (await this.call('list', '/var/lib/etcd/member')) !== undefined;
  }

  /** Whether its etcd has no data, and waits for a cluster to join. */
  async awaitsEtcd(): Promise<boolean> {
    return /^STATE +Preparing/m.test((await this.call('service', 'etcd')) ?? '') && !(await this.hasEtcdData());
  }

  /** After half an hour of waiting for a cluster, its etcd gives up until the next boot. */
  async hasGivenUp(): Promise<boolean> {
    return /^STATE +Failed/m.test((await this.call('service', 'etcd')) ?? '');
  }

  async etcdMembers(): Promise<EtcdMember[] | undefined> {
    const rows = (await this.call('etcd', 'members'))?.trim().split('\n').slice(1);
    // NODE, ID, HOSTNAME, PEER URLS, CLIENT URLS and LEARNER. A member that has not started lacks two of them.
    return rows?.map((row) => {
      const [, id = '', ...rest] = row.trim().split(/\s+/);
      const urls = rest.flatMap((cell) => cell.split(',')).filter((cell) => cell.includes('://'));
      const hostname = rest[0]?.includes('://') ? undefined : rest[0];
      return { id, hostname, addresses: urls.map((url) => new URL(url).hostname), isLearner: rest.at(-1) === 'true' };
    });
  }

  /** It also stops its etcd, and deletes that member's data. */
  async leaveEtcd(): Promise<void> {
    await demand(['etcd', 'leave', ...this.flags]);
  }

  async removeEtcdMember(id: string): Promise<void> {
    await demand(['etcd', 'remove-member', id, ...this.flags]);
  }

  async reboot(): Promise<void> {
    await demand(['reboot', '--wait=false', ...this.flags]);
  }

  async saveEtcd(file: string): Promise<void> {
    await demand(['etcd', 'snapshot', file, ...this.flags]);
  }

  /** Begins to wipe all that it has written since it was installed, but for its configuration. */
  async wipe(): Promise<void> {
    const flags = ['--graceful=false', '--reboot', '--system-labels-to-wipe=EPHEMERAL', '--wait=false'];
    await demand(['reset', ...flags, ...this.flags]);
  }

  async bootstrapFrom(file: string, hasChecksum: boolean): Promise<void> {
    const flags = [`--recover-from=${file}`, ...(hasChecksum ? [] : ['--recover-skip-hash-check'])];
    await demand(['bootstrap', ...flags, ...this.flags]);
  }

  /** talosctl prints one indented JSON document after another. */
  private async specs<Spec>(...resource: string[]): Promise<Spec[] | undefined> {
    const text = await this.call('get', ...resource, '--output=json');
    return text?.split(/^(?=\{)/m).flatMap((document) => (document.trim() ? [JSON.parse(document).spec] : []));
  }

  private call(...args: string[]): Promise<string | undefined> {
    return talosctl([...args, ...this.flags]);
  }

  private get flags(): string[] {
    const { address, endpoint } = this.target;
    return [`--talosconfig=${this.talosconfig}`, `--nodes=${address}`, `--endpoints=${endpoint}`];
  }
}

async function talosctl(args: readonly string[]): Promise<string | undefined> {
  const { failed, stdout } = await execa('talosctl', args, { reject: false, timeout: PATIENCE_MS });
  return failed ? undefined : stdout;
}

/** Throws if it fails. Node's pipes are sockets, which cannot be opened as /dev/stdin or /dev/stdout, so `cat` stands between. */
async function demand(args: readonly string[], input = ''): Promise<string> {
  const script = ['-c', 'set -o pipefail; cat | talosctl "$@" | cat', 'bash', ...args];
  const { failed, exitCode, stdout, stderr } = await execa('bash', script, { input, reject: false });
  if (exitCode === 127) throw new SiteformError('for this, siteform needs the program talosctl, on PATH');
  if (failed) throw new SiteformError(`talosctl ${args[0]} failed: ${stderr}`);
  return stdout;
}
