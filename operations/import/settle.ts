// Proxmox holds more than the format accepts. `check` knows best what that is, so it is asked until it has no error.
import { isMap, isScalar, LineCounter, parseDocument, stringify } from 'yaml';
import { loadDraft } from '../../config/load';
import { poolId } from '../../config/proxmox/schema/values';
import { type Part, PARTS } from '../../config/proxmox/spec/adoption';
import type { Draft } from './draft';
import { fileOf, MAPPING_SECTIONS, type Sketch } from './sketch';

interface Objection {
  /** The section, the name in it, and that thing's key. */
  readonly path: readonly string[];
  readonly message: string;
}

/** Takes out of a sketch whatever `check` refuses, and notes why. */
export function settle(sketch: Sketch): void {
  for (const draft of sketch.drafts) {
    const { pool } = draft.guest;
    if (pool && !poolId.safeParse(pool).success) leaveOut(draft, 'pool', `Proxmox no longer takes a name like ${pool}`);
  }
  for (let hasChanged = true; hasChanged;) {
    // One objection to a thing may follow from another.
    const first = new Map(
      objections(sketch)
        .toReversed()
        .map((each) => [each.path.slice(0, 2).join(), each]),
    );
    hasChanged = [...first.values()].map((objection) => concede(sketch, objection)).includes(true);
  }
}

function objections(sketch: Sketch): Objection[] {
  const text = stringify(fileOf(sketch), { aliasDuplicateObjects: false });
  const lineCounter = new LineCounter();
  const { contents } = parseDocument(text, { lineCounter });
  const pathTo = (line: number, node: unknown): string[] => {
    const pair = (isMap(node) ? node.items : []).findLast(
      ({ key }) => isScalar(key) && lineCounter.linePos(key.range?.[0] ?? 0).line <= line,
    );
    return pair ? [String(pair.key), ...pathTo(line, pair.value)] : [];
  };

  return loadDraft('draft', new Map([['proxmox.yaml', text]]))
    .diagnostics.filter(({ severity }) => severity === 'error')
    .map(({ line, message }) => ({ path: pathTo(line, contents), message }));
}

/** Gives up as little as it can, and says whether it found anything to give up. */
function concede(sketch: Sketch, { path: [section, name = '', key = ''], message }: Objection): boolean {
  const mappings = MAPPING_SECTIONS.find((each) => each === section);
  if (mappings) {
    sketch.notes.push(`the mapping ${name} is not imported: ${message}`);
    return sketch.mappings[mappings].delete(name);
  }
  const job = [...sketch.jobs].find(({ id }) => section === 'backups' && id === name);
  if (job) {
    sketch.notes.push(`the backup job ${name} is not imported: ${message}`);
    return sketch.jobs.delete(job);
  }
  const draft = [...sketch.drafts].find((each) => each.section === section && each.name === name);
  if (!draft) return false;

  const parts = (Object.keys(PARTS) as Part[]).filter((part) => (PARTS[part] as readonly string[]).includes(key));
  const part = parts.reverse().find((each) => !draft.ignores(each));
  const optional = ['ha', 'replication'].filter((each) => draft.has(each));
  if (part) draft.ignore(part, message);
  else if (optional[0]) leaveOut(draft, optional.includes(key) ? key : optional[0], message);
  else {
    sketch.drafts.delete(draft);
    sketch.notes.push(`${draft.guest.vmid} (${name}) is not imported: ${message}`);
  }
  return true;
}

function leaveOut(draft: Draft, key: string, reason: string): void {
  draft.set({ [key]: undefined });
  draft.notes.push(`\`${key}\` is left out: ${reason}`);
}
