// Measures the speed targets as ratios within one run. It needs the test tools: run test/tools/install first.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { generateSite } from './sites.mjs';

/** @typedef {{ ms: number, mb: number }} Cost */

const root = join(import.meta.dirname, '../..');
const scratch = mkdtempSync(join(tmpdir(), 'siteform-bench-'));
// Without NODE_EXTRA_CA_CERTS, which triples Node's start-up and would flatter every ratio.
const env = {
  PATH: `${join(root, '.tools/conda/core/bin')}:${process.env.PATH}`,
  TF_CLI_CONFIG_FILE: join(root, '.tools/mirror.tfrc'),
  CHECKPOINT_DISABLE: '1',
};

/**
 * Runs commands in turn, so that a busy moment costs them all alike, and gives each one's median time and peak memory.
 * @param {number} rounds
 * @param {string[][]} commands
 * @returns {Cost[]}
 */
function measure(rounds, ...commands) {
  const peak = join(scratch, 'peak');
  const runs = Array.from({ length: rounds }, () =>
    commands.map((command) => {
      writeFileSync(peak, '');
      const start = performance.now();
      execFileSync('/usr/bin/time', ['-f', '%M', '-o', peak, ...command], {
        cwd: scratch,
        env,
        stdio: ['ignore', 'ignore', 'inherit'],
      });
      return { ms: performance.now() - start, mb: Number(readFileSync(peak, 'utf8')) / 1024 };
    }),
  );
  const median = (/** @type {number[]} */ values) => values.sort((a, b) => a - b)[values.length >> 1] ?? NaN;
  return commands.map((_, index) => ({
    ms: median(runs.map((run) => run[index]?.ms ?? NaN)),
    mb: median(runs.map((run) => run[index]?.mb ?? NaN)),
  }));
}

/**
 * @param {string} what
 * @param {Cost | undefined} cost
 * @param {Cost | undefined} yardstick
 * @param {number} limit
 */
function report(what, cost, yardstick, limit) {
  const [ms, other] = [cost?.ms ?? NaN, yardstick?.ms ?? NaN];
  const figures = `${ms.toFixed(0)} ms / ${other.toFixed(0)} ms = ${(ms / other).toFixed(2)}`;
  console.log(`| ${what} | ${figures} | ${limit} | ${ms / other <= limit ? 'met' : 'missed'} |`);
}

/**
 * @param {string} file
 * @param {string[]} args
 * @returns {string[]}
 */
function script(file, ...args) {
  return [process.execPath, join(root, file), ...args];
}

const siteform = (/** @type {string[]} */ ...args) => script('dist/siteform.js', ...args);
/** A shortcut stays only while it saves 15%. */
const WORTHWHILE = 0.85;

try {
  console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model}\n`);
  console.log('| What | Measured | At most | Target |\n|---|---|---|---|');
  const examples = ['--sites', join(root, 'sites')];
  const tofu = (/** @type {string} */ verb) => ['tofu', '-chdir=cdktf.out/stacks/gpu-lab', verb];
  measure(1, siteform('synth', 'gpu-lab', ...examples), [...tofu('init'), '-backend=false']);

  const check = siteform('check', 'gpu-lab', ...examples);
  const [quick, node] = measure(101, check, [process.execPath, '-e', '0']);
  report('`check gpu-lab` / `node -e 0`', quick, node, 5);
  const [again, validate] = measure(11, check, tofu('validate'));
  report('`check gpu-lab` / `tofu validate`', again, validate, 0.5);

  const entries = ['siteform.js', 'check.js', 'all.js', 'cli/entries/all.js'];
  const checks = entries.map((entry) => script(`dist/${entry}`, 'check', 'gpu-lab', ...examples));
  const [cached, ownBundle, bundle, library] = measure(31, ...checks);
  report('`check gpu-lab` with bytecode / without', cached, ownBundle, WORTHWHILE);
  report('`check gpu-lab` in its own bundle / in that of all commands', ownBundle, bundle, WORTHWHILE);
  report('`check gpu-lab` from a bundle / from the library', bundle, library, WORTHWHILE);

  const medium = join(scratch, 'sites', generateSite(join(scratch, 'sites'), 200));
  const shortcuts = ['withoutStackTraces', 'renderOnce'];
  const synths = ['', ...shortcuts].map((name) => script('scripts/bench/without.mjs', medium, name));
  const [withAll, ...without] = measure(15, ...synths);
  for (const [index, name] of shortcuts.entries()) {
    report(`\`synth\`, 200 guests, with \`${name}\` / without`, withAll, without[index], WORTHWHILE);
  }

  const sizes = [10, 100, 1000, 10000];
  const sites = sizes.map((size) => generateSite(join(scratch, 'sites'), size));
  const [synth, plain] = measure(
    7,
    siteform('synth', 'guests-1000'),
    script('scripts/bench/plain.mjs', '1000', 'plain'),
  );
  report('`synth`, 1000 guests / plain CDKTF', synth, plain, 1);
  const mb = synth?.mb ?? NaN;
  console.log(`| \`synth\`, 1000 guests: peak memory | ${mb.toFixed(0)} MB | 300 | ${mb < 300 ? 'met' : 'missed'} |`);

  for (const command of ['check', 'synth']) {
    const costs = measure(3, ...sites.map((site) => siteform(command, site)));
    for (const [index, size] of sizes.entries()) {
      if (index > 0) report(`\`${command}\`, ${size} guests / ${size / 10}`, costs[index], costs[index - 1], 12);
    }
  }
} finally {
  rmSync(scratch, { recursive: true });
}
