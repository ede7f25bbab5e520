import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { Source } from '../config/yaml/source';

/** Adds the variables of a folder's `.env` to the environment. One that is set already wins. */
export function loadEnv(dir = process.cwd(), env: NodeJS.ProcessEnv = process.env): void {
  const file = join(dir, '.env');
  // A folder of this name is someone's Python environment.
  if (!existsSync(file) || statSync(file).isDirectory()) return;
  const { text } = Source.decode(file, readFileSync(file));
  for (const [name, value] of Object.entries(parseEnv(text))) env[name] ??= value;
}
