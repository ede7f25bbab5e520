// Pins a release: `node test/release/pin.mjs COMMIT`, or the folder of a built checkout. See docs/testing.md.
import { transformSync } from 'esbuild';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const [release, ...others] = process.argv.slice(2);
if (!release || others.length > 0) {
  console.error('usage: node test/release/pin.mjs COMMIT|FOLDER');
  process.exit(2);
}

// The harness is TypeScript, and finds its files from where each module lies, so it cannot be bundled.
const load = createRequire(import.meta.url);
load.extensions['.ts'] = (module, file) => {
  const tsconfigRaw = { compilerOptions: { useDefineForClassFields: false } };
  const { code } = transformSync(readFileSync(file, 'utf8'), { loader: 'ts', format: 'cjs', tsconfigRaw });
  module._compile(code, file);
};
await load('./make.ts').pin(release);
