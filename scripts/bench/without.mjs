// Synthesizes one site from the library, less a shortcut of stacks/shortcuts.ts. Usage: node without.mjs SITE_DIR [SHORTCUT]
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);
const [site, leftOut] = process.argv.slice(2);

const file = require.resolve('../../dist/stacks/shortcuts');
const shortcuts = { ...require(file) };
const plainly = { withoutStackTraces: (/** @type {() => void} */ work) => work(), renderOnce: () => {} };
for (const [name, plain] of Object.entries(plainly)) if (name === leftOut) shortcuts[name] = plain;
Object.assign(require.cache[file] ?? {}, { exports: shortcuts });

require('../../dist/stacks/synth').synthesize([require('../../dist/config/load').loadSite(site)], 'cdktf.out');
