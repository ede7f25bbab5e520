// Synthesizes one site from the library, less a shortcut of stacks/shortcuts.ts. Usage: node without.mjs SITE_DIR [SHORTCUT]
import { createRequire } from 'node:module';

const library = createRequire(new URL('../../dist/', import.meta.url));
const [site, leftOut] = process.argv.slice(2);

const file = library.resolve('./stacks/shortcuts');
const shortcuts = { ...library(file) };
const plainly = { withoutStackTraces: (/** @type {() => void} */ work) => work(), renderOnce: () => {} };
for (const [name, plain] of Object.entries(plainly)) if (name === leftOut) shortcuts[name] = plain;
Object.assign(library.cache[file] ?? {}, { exports: shortcuts });

library('./stacks/synth').synthesize([library('./config/load').loadSite(site)], 'cdktf.out');
