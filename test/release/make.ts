import execa from 'execa';
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import { ROOT } from '../support/tools';
import { consumerOf } from './consumer';
import { pinDeployments } from './deployed/make';
import { PINS, writeJson } from './pins';
import { SURFACES } from './surface';
import { copySites } from './surface/checkout';

/** Writes the fixtures of a release, given as a commit or as the folder of a built checkout. */
export async function pin(release: string) {
  const scratch = mkdtempSync(join(tmpdir(), 'siteform-pin-'));
  try {
    const isBuilt = existsSync(join(release, 'dist/siteform.js'));
    const checkout = isBuilt ? resolve(release) : await build(release, join(scratch, 'checkout'));
    const { stdout: commit } = await execa('git', ['rev-parse', '--short=7', 'HEAD'], { cwd: checkout });

    // A pin that fails half way leaves the earlier one as it was.
    const draft = join(scratch, 'pin');
    await pinSurface(checkout, draft);
    await pinDeployments(checkout, join(draft, 'deployed'));
    rmSync(join(PINS, commit), { recursive: true, force: true });
    cpSync(draft, join(PINS, commit), { recursive: true });
    console.log(`Wrote ${relative('.', join(PINS, commit))}`);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function build(commit: string, dir: string) {
  await execa('git', ['clone', '--quiet', '--no-checkout', ROOT, dir]);
  await execa('git', ['checkout', '--quiet', '--detach', commit], { cwd: dir });
  await execa(process.execPath, ['scripts/ready.mjs'], { cwd: dir, stdio: 'inherit' });
  return dir;
}

async function pinSurface(checkout: string, dir: string) {
  const examples = join(dir, 'examples');
  copySites(join(checkout, 'sites'), examples);
  mkdirSync(join(dir, 'surface'));
  for (const [part, read] of Object.entries(SURFACES)) {
    writeJson(join(dir, 'surface', `${part}.json`), read(checkout, examples));
  }
  const options = { cwd: ROOT, preferLocal: true, input: consumerOf(checkout), stripFinalNewline: false };
  const { stdout } = await execa('prettier', ['--stdin-filepath', 'consumer.ts'], options);
  writeFileSync(join(dir, 'consumer.ts'), stdout);
}
