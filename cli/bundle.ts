// `check` starts from the bytecode that the build has saved, which spares it a quarter of its time.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Script } from 'node:vm';

/** Runs a bundle, and returns a function that saves the bytecode of all that it has run so far. */
export function runBundle(filename: string): () => void {
  const cacheFile = `${filename}.cache`;
  const source = readFileSync(filename);
  // V8 compares only the length of the source, so the cache begins with all that its bytecode was made from.
  const origin = Buffer.concat([Buffer.from(`${process.version} ${process.arch} ${source.length}\n`), source]);
  const cache = existsSync(cacheFile) ? readFileSync(cacheFile) : undefined;
  const cachedData = cache?.subarray(0, origin.length).equals(origin) ? cache.subarray(origin.length) : undefined;

  const script = new Script(`(function (require) {${source}\n})`, { filename, cachedData });
  script.runInThisContext()(createRequire(filename));
  return () => writeFileSync(cacheFile, Buffer.concat([origin, script.createCachedData()]));
}
