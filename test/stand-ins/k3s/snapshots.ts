// `k3s etcd-snapshot save` and `k3s server --cluster-reset`, on a real etcd and a real S3 server.
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Etcd } from '../../support/etcd';
import type { Network } from '../../support/network';
import type { S3 } from '../../support/s3';
import type { Datastore } from './etcd';
import { Fatal, type Settings } from './settings';

export type Flags = Readonly<Record<string, string>>;

export class Snapshots {
  readonly etcd: Etcd;
  private readonly dir: string;

  constructor(
    network: Network,
    private readonly s3: S3,
    private readonly datastores: readonly Datastore[],
  ) {
    this.etcd = new Etcd(network);
    this.dir = mkdtempSync(join(network.dir, 'snapshots-'));
  }

  /** k3s keeps its bootstrap data in etcd, encrypted with the token. */
  async admit(datastore: Datastore, name: string) {
    if (datastore.members.size > 1) return this.etcd.join(name);
    await this.etcd.found(name);
    await this.etcd.ctl(name, 'put', `/bootstrap/${datastore.token}`, String(this.datastores.indexOf(datastore)));
  }

  /** Returns the file for the node's disk, in base64. */
  async save(
    settings: Settings,
    { save, '--name': prefix = 'on-demand', '--etcd-snapshot-compress': _, ...others }: Flags,
  ) {
    if (save === undefined || Object.keys(others).length > 0) throw new Fatal('the stand-in knows only `save --name`');
    const name = `${prefix}-${settings['node-name']}-${Math.floor(Date.now() / 1000)}`;
    const file = join(this.dir, name);
    await this.etcd.ctl(settings['node-name'], 'snapshot', 'save', file);
    const folder = [settings['etcd-s3-bucket'], settings['etcd-s3-folder'] ?? []].flat().join('/');
    if (settings['etcd-s3']) await this.s3.rclone('copy', file, `:s3:${folder}`);
    return { [`/var/lib/rancher/k3s/server/db/snapshots/${name}`]: readFileSync(file, 'base64') };
  }

  /** Returns the datastore that the snapshot is of, with no member. */
  async restore(settings: Settings, flags: Flags, snapshot: string) {
    if (settings.server) throw new Fatal('cannot perform cluster-reset while server URL is set');
    if (settings['etcd-s3'] && flags['--etcd-s3'] !== 'false') throw new Fatal('failed to download snapshot from S3');
    const [name, file] = [settings['node-name'], join(this.dir, 'restored')];
    writeFileSync(file, snapshot, 'base64');
    await this.etcd.wipe();
    await this.etcd.found(name, file);
    const index = await this.etcd.ctl(name, 'get', `/bootstrap/${settings.token}`, '--print-value-only');
    if (!index) throw new Fatal('bootstrap data already found and encrypted with different token');
    const datastore = this.datastores[Number(index)]!;
    datastore.members.clear();
    return datastore;
  }
}
