import { setTimeout } from 'node:timers/promises';
import { lock } from 'proper-lockfile';

type Release = () => Promise<void>;

/** A holder touches its lock while it lives. One that has been left alone for this long is taken over. */
const STALE_MS = 30_000;

/** Runs `work` while no other process does so with the same name, which is a path in a folder that exists. */
export async function withLock<T>(name: string, work: () => T | Promise<T>): Promise<T> {
  let release: Release | undefined;
  while (!(release = await takeInTurn(name))) await setTimeout(50 + Math.random() * 100);
  try {
    return await work();
  } finally {
    await release();
  }
}

/** Of two waiters that find one dead lock at once, the library would let the second remove the first's new one. */
async function takeInTurn(name: string): Promise<Release | undefined> {
  const endTurn = await take(`${name}.turn`);
  try {
    return endTurn && (await take(name));
  } finally {
    await endTurn?.();
  }
}

async function take(name: string): Promise<Release | undefined> {
  try {
    // Not `.lock`: earlier releases may have left a link of that name, which the library would wait on for ever.
    return await lock(name, { lockfilePath: `${name}.held`, realpath: false, stale: STALE_MS, update: STALE_MS / 10 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ELOCKED') return undefined;
    throw error;
  }
}
