// Installs the test tools, and runs Jest with this script's arguments. Outside CI, it runs what it can without a tool.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const root = join(import.meta.dirname, '..');

/** The system tests that need no network of their own, by the program that they do need. Any other needs every tool. */
const MODEST_TESTS = {
  node: ['doctor/hetzner'],
  openssl: ['clients/proxy', 'doctor/proxmox', 'import/import'],
  chromium: ['report/page'],
  actionlint: ['workflows/actionlint'],
};

/** @returns {string | undefined} What stands in the way of a full install, if anything does. */
function installTools() {
  if (process.platform !== 'linux') return 'Run them on Linux.';
  const { status, stderr, error } = spawnSync(join(root, 'test/tools/install'), {
    stdio: ['ignore', 'inherit', 'pipe'],
    encoding: 'utf8',
  });
  return status === 0 ? undefined : (error?.message ?? stderr.trim());
}

/**
 * @param {string} program
 * @returns {boolean}
 */
function have(program) {
  const folders = [join(root, '.tools/conda/servers/bin'), ...(process.env.PATH ?? '').split(delimiter)];
  return process.platform === 'linux' && folders.some((folder) => existsSync(join(folder, program)));
}

/** @returns {string[]} The files, by their path from `test/`, that cannot run without a full install. */
function testsOutOfReach() {
  const inReach = Object.entries(MODEST_TESTS).flatMap(([program, names]) => (have(program) ? names : []));
  return readdirSync(join(root, 'test'), { recursive: true, encoding: 'utf8' })
    .map((file) => file.replaceAll('\\', '/'))
    .filter((file) => /^(system|slow)\/.*\.test\.ts$/.test(file))
    .filter((file) => !inReach.some((name) => file === `system/${name}.test.ts`))
    .sort();
}

/**
 * @param {string[]} args
 * @returns {number} The exit status.
 */
function jest(...args) {
  const command = [join(root, 'node_modules/jest/bin/jest.js'), ...process.argv.slice(2), ...args];
  return spawnSync(process.execPath, command, { cwd: root, stdio: 'inherit' }).status ?? 1;
}

await import('./ready.mjs');
const advice = installTools();
if (advice === undefined) {
  process.exitCode = jest();
} else if (process.env.CI) {
  console.error(`In CI no test is left out, and not every tool could be installed:\n${advice}`);
  process.exitCode = 1;
} else {
  const leftOut = testsOutOfReach();
  process.exitCode = jest('--testPathIgnorePatterns', ...leftOut);
  const names = leftOut.map((file) => file.replace('.test.ts', '')).join(' ');
  console.error(
    `\nLeft out ${leftOut.length} files of tests that need real tools: ${names}\n\nTo run them:\n${advice}`,
  );
}
