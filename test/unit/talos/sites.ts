import { exampleText, testRule } from '../../support/sites';

/** A reference site with some of its text replaced: `[file, from, to]`. An empty `from` appends. */
export function variant(example: string, edits: [string, string, string][], added: Record<string, string> = {}) {
  const files = { ...added };
  for (const [file, from, to] of edits) {
    const text = files[file] ?? exampleText(example, file);
    if (!text.includes(from)) throw new Error(`${file} does not hold ${from}`);
    files[file] = from ? text.replace(from, () => to) : text + to;
  }
  return [files, { example }] as const;
}

export type Edits = [string, string, string][];
export const onProxmox = (rule: string, title: string, edits: Edits, added?: Record<string, string>) =>
  testRule(rule, title, ...variant('proxmox-talos', edits, added));
export const onHetzner = (rule: string, title: string, edits: Edits, added?: Record<string, string>) =>
  testRule(rule, title, ...variant('hetzner-talos', edits, added));
export const talos = (from: string, to: string): Edits[number] => ['talos.yaml', from, to];
export const proxmox = (from: string, to: string): Edits[number] => ['proxmox.yaml', from, to];
export const hetzner = (from: string, to: string): Edits[number] => ['hetzner.yaml', from, to];
export const inCluster = (line: string) => talos('    control_planes:', `    ${line}\n    control_planes:`);
export const inWorkers = (line: string) => talos('[talos-worker-*]', `[talos-worker-*]\n        ${line}`);
