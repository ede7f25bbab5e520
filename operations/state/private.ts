import { chmodSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { LOCAL_FILE } from '../../config/state/model';

/** A state holds secrets, and the engines write it for all to read. This covers what they will write, and have written. */
export function keepStatePrivate(siteDir: string): void {
  process.umask(0o077);
  for (const file of readdirSync(siteDir)) if (file.startsWith(LOCAL_FILE)) chmodSync(join(siteDir, file), 0o600);
}
