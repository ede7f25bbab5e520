import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** One folder for each pinned release, named for its commit. */
export const PINS = join(__dirname, 'pins');

export const pinnedReleases = () => readdirSync(PINS);

export const readJson = (...path: string[]) => JSON.parse(readFileSync(join(...path), 'utf8'));

export function writeJson(file: string, value: unknown) {
  writeFileSync(file, `${JSON.stringify(value, null, 1)}\n`);
}
