// How the command is bundled. `check` runs on every save, so its bundle is cut down for a quick start.

import { join, relative } from 'node:path';

const root = join(import.meta.dirname, '..');

/**
 * The bindings are large, and `check` does not need them: the bundle loads them from the library.
 * @type {import('esbuild').Plugin}
 */
const bindingsFromLibrary = {
  name: 'bindings-from-library',
  setup: ({ onResolve }) =>
    onResolve({ filter: /providers\/generated\// }, ({ path, resolveDir }) => ({
      path: `./${relative(root, join(resolveDir, path))}`,
      external: true,
    })),
};

/** @type {import('esbuild').BuildOptions} */
const shared = {
  outdir: 'dist',
  bundle: true,
  external: ['cdktf', 'constructs', '@cdktf/*', 'undici', 'execa', 'eta'],
  // The same code as ES modules, less a look at the environment for each token.
  alias: { yaml: './node_modules/yaml/browser/index.js' },
  // The package finds its own folder by `require.resolve`, at run time.
  logOverride: { 'require-resolve-not-external': 'silent' },
};

/** @type {import('esbuild').BuildOptions[]} */
export const bundles = [
  { entryPoints: ['cli/entries/bin.ts'], outfile: 'dist/siteform.js', bundle: true },
  { entryPoints: ['steps/runner/main.ts'], outfile: 'dist/runner.js', bundle: true },
  { ...shared, entryPoints: ['cli/entries/all.ts'], plugins: [bindingsFromLibrary] },
  { ...shared, entryPoints: ['cli/entries/check.ts'], minify: true },
];
