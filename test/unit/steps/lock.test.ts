import { mkdirSync, mkdtempSync, readdirSync, rmSync, utimesSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { withLock } from '../../../steps/runner/lock';

// The second waiter to remove anything is held up, as the scheduler may do to a process.
let mockRemovals = 0;
jest.mock('graceful-fs', () => {
  const real = jest.requireActual('graceful-fs');
  const rmdir = (path: string, done: () => void) =>
    global.setTimeout(() => real.rmdir(path, done), ++mockRemovals === 2 ? 100 : 10);
  return { ...real, rmdir };
});

let dir: string;
beforeEach(() => {
  dir = mkdtempSync(join(tmpdir(), 'lock-'));
  mockRemovals = 0;
});
afterEach(() => rmSync(dir, { recursive: true }));

test('of the waiters that find one dead lock, one at a time takes over', async () => {
  mkdirSync(join(dir, 'step.held'));
  utimesSync(join(dir, 'step.held'), 0, 0);
  let holders = 0;
  const work = async () => {
    const together = ++holders;
    await setTimeout(200);
    holders--;
    return together;
  };
  expect(await Promise.all([1, 2, 3].map(() => withLock(join(dir, 'step'), work)))).toEqual([1, 1, 1]);
  expect(readdirSync(dir)).toEqual([]);
});

test('work that fails leaves no lock', async () => {
  await expect(withLock(join(dir, 'step'), () => Promise.reject(new Error('failed')))).rejects.toThrow('failed');
  expect(readdirSync(dir)).toEqual([]);
});

test('a lock that cannot be made is an error, and no endless wait', async () => {
  await expect(withLock(join(dir, 'absent/step'), () => {})).rejects.toMatchObject({ code: 'ENOENT' });
});
