#!/usr/bin/env node
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { runBundle } from '../bundle';

// `check` runs on every save, so it has a bundle of its own.
if (process.argv[2] === 'check') runBundle(join(__dirname, 'check.js'));
else createRequire(__filename)('./all.js');
