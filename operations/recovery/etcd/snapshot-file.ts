// The snapshot that a cluster is restored from, in hand and found whole before anything is touched.
import { createHash } from 'node:crypto';
import { copyFileSync, createReadStream, existsSync, statSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { SiteformError } from '../../../lib/errors';
import { whenOf } from '../point';
import type { Etcd } from './etcd';

const CHECKSUM_BYTES = 32;
/** At offset 16 of a database of etcd. */
const MAGIC = 'edda0ced';

export interface SnapshotFile {
  readonly file: string;
  /** For the review. */
  readonly origin: string;
  /** A database that was copied from a member has none. */
  readonly hasChecksum: boolean;
}

/** `from` is a snapshot's id or a file. Without it, the newest that was not taken before a restore. */
export async function obtain(
  etcd: Etcd,
  from: string | undefined,
  file: string,
  advice: string,
): Promise<SnapshotFile> {
  if (from !== undefined && existsSync(from)) {
    copyFileSync(from, file);
    return { file, origin: from, hasChecksum: await verify(file, from) };
  }
  const point = (await etcd.list()).find((each) =>
    from === undefined ? each.note !== 'before-restore' && etcd.isOwn(each) : each.id === from,
  );
  if (!point)
    throw new SiteformError(`there is no snapshot ${from ? `or file \`${from}\`` : 'of this cluster'}: ${advice}`);
  await etcd.fetch(point, file);
  if (!(await verify(file, point.id))) throw new SiteformError(`${point.id} is cut short: pass another with --from`);
  return { file, origin: `${point.id}, of ${whenOf(point)}`, hasChecksum: true };
}

/** Throws if it is damaged. Returns whether it has a checksum. */
async function verify(file: string, name: string): Promise<boolean> {
  const { size } = statSync(file);
  const read = (start: number, end: number): Promise<Buffer> => buffer(createReadStream(file, { start, end: end - 1 }));
  const damaged = new SiteformError(
    `${name} is damaged, packed, or no snapshot of etcd: pass another with --from, or the unpacked file`,
  );
  if ((await read(16, 20)).toString('hex') !== MAGIC) throw damaged;
  if (size % 512 === 0) return false;
  const hash = createHash('sha256');
  await pipeline(createReadStream(file, { end: size - CHECKSUM_BYTES - 1 }), hash);
  if (!(await read(size - CHECKSUM_BYTES, size)).equals(hash.read())) throw damaged;
  return true;
}
