import { setTimeout as sleep } from 'node:timers/promises';

/** Asks every second, and at least once. */
export async function comesTrue(condition: () => Promise<boolean>, withinS: number): Promise<boolean> {
  const deadline = Date.now() + withinS * 1000;
  while (!(await condition())) {
    if (Date.now() >= deadline) return false;
    await sleep(1000);
  }
  return true;
}
