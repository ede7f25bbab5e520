// Runs the bundle of `check` with this script's arguments, and saves the bytecode of all that it ran.
import { createRequire } from 'node:module';
import { join } from 'node:path';

const dist = join(import.meta.dirname, '../dist');
const { runBundle } = createRequire(import.meta.url)(join(dist, 'cli/bundle'));
process.on('exit', runBundle(join(dist, 'check.js')));
