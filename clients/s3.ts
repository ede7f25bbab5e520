import { Client } from 'minio';
import type { S3 } from '../config/kubernetes/schema';
import { SiteformError } from '../lib/errors';

export interface S3Object {
  /** Inside the folder. */
  readonly name: string;
  readonly modified: Date;
  readonly size: number;
}

/** One folder of a bucket. */
export class S3Folder {
  readonly place: string;
  private readonly client: Client;
  private readonly prefix: string;

  constructor(private readonly s3: S3) {
    const [accessKey, secretKey] = [s3.access_key, s3.secret_key].map(({ secret }) => {
      const value = process.env[`TF_VAR_${secret}`]?.trim();
      if (value) return value;
      throw new SiteformError(`to reach the bucket \`${s3.bucket}\`, siteform needs the secret TF_VAR_${secret}`);
    });
    const { hostname, port } = new URL((s3.endpoint ?? 's3.amazonaws.com').replace(/^(https:\/\/)?/, 'https://'));
    this.client = new Client({
      endPoint: hostname,
      port: Number(port || 443),
      region: s3.region,
      accessKey,
      secretKey,
    });
    this.prefix = (s3.folder ?? '').split('/').filter(Boolean).join('/').replace(/.$/, '$&/');
    this.place = `s3://${s3.bucket}/${this.prefix}`;
  }

  list(): Promise<S3Object[]> {
    return this.trying('list', async () => {
      const found: S3Object[] = [];
      for await (const { name, lastModified, size } of this.client.listObjectsV2(this.s3.bucket, this.prefix)) {
        if (name) found.push({ name: name.slice(this.prefix.length), modified: lastModified, size });
      }
      return found;
    });
  }

  async upload(name: string, file: string): Promise<void> {
    await this.trying('write to', () => this.client.fPutObject(this.s3.bucket, this.prefix + name, file));
  }

  download(name: string, file: string): Promise<void> {
    return this.trying('read from', () => this.client.fGetObject(this.s3.bucket, this.prefix + name, file));
  }

  private trying<T>(verb: string, work: () => Promise<T>): Promise<T> {
    return work().catch(({ message, code }: NodeJS.ErrnoException) => {
      throw new SiteformError(`cannot ${verb} ${this.place}: ${message || code}`);
    });
  }
}
