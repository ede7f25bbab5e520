import { appendFileSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Authority } from './authority';
import type { Network } from './network';
import { waitFor } from './tools';

/** A real SeaweedFS, by HTTPS, with one bucket and one pair of keys. */
export class S3 {
  static readonly SECRETS = { TF_VAR_s3_id: 'the-access-key', TF_VAR_s3_key: 'the-secret-key' };
  /** For a site's `snapshots`. */
  static readonly SETTINGS =
    's3: { endpoint: "127.0.0.1:8333", bucket: etcd, access_key: { secret: s3_id }, secret_key: { secret: s3_key } }';

  private constructor(private readonly network: Network) {}

  /** The network's commands then have the keys, and trust its certificate beside those that they did. */
  static async start(network: Network): Promise<S3> {
    const dir = mkdtempSync(join(network.dir, 's3-'));
    const authority = new Authority(dir);
    const [accessKey, secretKey] = Object.values(S3.SECRETS);
    const identities = [{ name: 'all', credentials: [{ accessKey, secretKey }], actions: ['Admin'] }];
    const files = {
      ...authority.issue(['127.0.0.1']),
      trusted: authority.pem,
      identities: JSON.stringify({ identities }),
    };
    for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
    const trusted = join(dir, 'trusted');
    if (network.env.SSL_CERT_FILE) appendFileSync(trusted, readFileSync(network.env.SSL_CERT_FILE));
    Object.assign(network.env, S3.SECRETS, { SSL_CERT_FILE: trusted, NODE_EXTRA_CA_CERTS: trusted });

    const flags = `server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.volumeSizeLimitMB=16 -volume.max=20
      -master.telemetry=false -s3 -s3.config=identities -s3.cert.file=cert -s3.key.file=key`;
    // Its parts find each other by sockets of fixed names in /tmp, so two servers at once need a /tmp each.
    const alone = 'mount --bind . /tmp && cd /tmp && exec weed "$@"';
    network.start('unshare', ['--mount', 'sh', '-c', alone, 'sh', ...flags.split(/\s+/)], { cwd: dir });
    const s3 = new S3(network);
    await waitFor('the bucket', () => s3.rclone('mkdir', ':s3:etcd'));
    return s3;
  }

  /** `place` begins with the bucket. */
  async list(place: string): Promise<string[]> {
    return (await this.rclone('lsf', `:s3:${place}`)).stdout.split('\n').filter(Boolean);
  }

  rclone(...args: string[]) {
    const [id, key] = Object.values(S3.SECRETS);
    const flags = `--s3-provider=Other --s3-endpoint=https://127.0.0.1:8333 --s3-access-key-id=${id} --s3-secret-access-key=${key}`;
    return this.network.run('rclone', [...args, ...flags.split(' '), '--low-level-retries=1', '--retries=1']);
  }
}
