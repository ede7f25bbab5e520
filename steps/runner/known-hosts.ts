import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { MachineValues } from './late';
import { withLock } from './lock';

/**
 * Drops the host keys of the machines that Terraform has made anew. A comment in the file notes which instance of
 * a machine its key belongs to, so this also works when the machine was rebuilt from someone else's computer.
 */
export async function forgetRebuiltMachines(
  file: string,
  known: Readonly<Record<string, MachineValues>>,
): Promise<void> {
  const read = (): string => (existsSync(file) ? readFileSync(file, 'utf8') : '');
  if (withoutOldKeys(read(), known) === read()) return;
  const beside = (suffix: string): string => join(dirname(file), `.${basename(file)}.${suffix}`);
  await withLock(beside('update'), () => {
    writeFileSync(beside('new'), withoutOldKeys(read(), known));
    renameSync(beside('new'), file);
  });
}

export function withoutOldKeys(text: string, known: Readonly<Record<string, MachineValues>>): string {
  let lines = text.split('\n').filter(Boolean);
  for (const [machine, { instance }] of Object.entries(known)) {
    // ssh writes names in lower case.
    const name = machine.toLowerCase();
    const note = `# ${name} is instance `;
    if (!instance || lines.includes(note + instance)) continue;
    if (lines.some((line) => line.startsWith(note))) {
      lines = lines.filter((line) => !line.startsWith(note) && !line.startsWith(`${name} `));
    }
    lines.push(note + instance);
  }
  return lines.map((line) => `${line}\n`).join('');
}
