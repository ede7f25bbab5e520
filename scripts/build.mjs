// Compiles the project into dist/: the library file by file, and the command as one bundle, which starts sooner.
import { build } from 'esbuild';
import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { generateBindings } from '../providers/generate.mjs';
import { bundles } from './bundles.mjs';

const root = join(import.meta.dirname, '..');
const notLibrary = new Set(['node_modules', 'dist', 'test', 'docs', 'sites', 'templates', 'cdktf.out']);

/** @type {import('esbuild').BuildOptions} */
const shared = {
  absWorkingDir: root,
  platform: 'node',
  format: 'cjs',
  target: 'node20',
  logLevel: 'warning',
  supported: { 'dynamic-import': false },
};

/** @returns {string[]} */
function libraryFiles() {
  return readdirSync(root, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('.') && !notLibrary.has(name))
    .flatMap((entry) =>
      entry.isDirectory()
        ? readdirSync(join(root, entry.name), { recursive: true }).map((file) => join(entry.name, String(file)))
        : [entry.name],
    )
    .filter((file) => file.endsWith('.ts') && !file.endsWith('lazy-index.ts'));
}

await generateBindings();
const library = libraryFiles();
// An old `rules.js` would hide a new `rules/index.js`, and V8 would take an old cache for a new bundle of the same length.
const current = new Set([
  'siteform.js',
  'all.js',
  'check.js',
  'runner.js',
  ...library.map((file) => file.replace(/ts$/, 'js')),
]);
mkdirSync(join(root, 'dist'), { recursive: true });
for (const file of readdirSync(join(root, 'dist'), { recursive: true, encoding: 'utf8' })) {
  if (/\.(js|cache)$/.test(file) && !current.has(file)) rmSync(join(root, 'dist', file));
}
await Promise.all([
  build({ ...shared, entryPoints: library, outbase: '.', outdir: 'dist' }),
  ...bundles.map((options) => build({ ...shared, ...options })),
]);
// Whether the sites pass is no concern of the build's.
for (const bundle of ['all', 'check']) {
  spawnSync(process.execPath, ['scripts/warm-up.mjs', 'check', '--sites', 'sites'], {
    cwd: root,
    env: { BUNDLE: bundle },
    stdio: 'ignore',
  });
}
