import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from '../../support/tools';

const dir = mkdtempSync(join(tmpdir(), 'bytecode-'));
afterAll(() => rmSync(dir, { recursive: true }));

test('a bundle that was edited after its build runs as edited, though its length is the same', () => {
  const bundle = join(dir, 'bundle.js');
  const runAndSave = (word: string) => {
    writeFileSync(bundle, `process.stdout.write('${word}')`);
    const script = 'require(process.argv[1]).runBundle(process.argv[2])()';
    return String(spawnSync(process.execPath, ['-e', script, join(ROOT, 'dist/cli/bundle'), bundle]).stdout);
  };
  expect(['old', 'old', 'new'].map(runAndSave)).toEqual(['old', 'old', 'new']);
});
