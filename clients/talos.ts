import execa from 'execa';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';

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

/** Reads from one Talos node. An answer is undefined if the node gives none, or if there is no talosctl to ask with. */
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

  /** talosctl prints one indented JSON document after another. */
  private async specs<Spec>(...resource: string[]): Promise<Spec[] | undefined> {
    const text = await this.call('get', ...resource, '--output=json');
    return text?.split(/^(?=\{)/m).flatMap((document) => (document.trim() ? [JSON.parse(document).spec] : []));
  }

  private call(...args: string[]): Promise<string | undefined> {
    const { address, endpoint } = this.target;
    return talosctl([...args, `--talosconfig=${this.talosconfig}`, `--nodes=${address}`, `--endpoints=${endpoint}`]);
  }
}

async function talosctl(args: readonly string[]): Promise<string | undefined> {
  const { failed, stdout } = await execa('talosctl', args, { reject: false, timeout: PATIENCE_MS });
  return failed ? undefined : stdout;
}
