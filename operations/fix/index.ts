import { readFileSync, realpathSync } from 'node:fs';
import { dirname, sep } from 'node:path';
import type { Diagnostic } from '../../config/diagnostics/diagnostic';
import type { FixNote, FixReport } from '../../config/diagnostics/fix';
import { findSites } from '../../config/folder/find';
import { loadSite } from '../../config/load';
import { Source } from '../../config/yaml/source';
import { groupBy } from '../../lib/records';
import { type Edit, editFile } from './edit';
import { claimsOf } from './taken-vmids';
import { chooseVmids, type Outcome } from './vmids';

interface Proposal {
  readonly diagnostic: Diagnostic;
  readonly file: string;
  readonly outcome: Outcome;
}

/** Makes the fixes that have one right answer, in the folders of these sites and nowhere else. */
export function fixSites(dirs: readonly string[]): FixReport {
  const fixer = new Fixer(dirs);
  const faulty = dirs.filter((dir) => loadSite(dir).diagnostics.some(({ fix }) => fix));
  // Spelling comes first, and again and again: a misspelt key hides all that stands under it, which may be a VMID.
  for (const propose of [respellings, vmids]) {
    for (const dir of faulty) while (fixer.apply(propose(dir)));
  }
  const skipped = faulty
    .flatMap((dir) => [...respellings(dir), ...vmids(dir)])
    .flatMap((proposal) => {
      const obstacle = fixer.obstacleTo(proposal);
      return obstacle ? noteOn(proposal.diagnostic, obstacle) : [];
    });
  return { fixed: fixer.fixed, skipped };
}

function isIn(dir: string, file: string): boolean {
  return realpathSync(file).startsWith(realpathSync(dir) + sep);
}

function noteOn({ site, rule, file, line, column }: Diagnostic, message: string): FixNote {
  return { site, rule, message, file, line, column };
}

function respellings(dir: string): Proposal[] {
  return loadSite(dir).diagnostics.flatMap((diagnostic) => {
    if (diagnostic.fix?.kind !== 'respell') return [];
    const { file, start, from, to } = diagnostic.fix;
    const edit = { start, end: start + from.length, text: to };
    return { diagnostic, file, outcome: { edit, message: `\`${from}\` is now \`${to}\`` } };
  });
}

function vmids(dir: string): Proposal[] {
  const lacking = loadSite(dir).diagnostics.filter(({ fix }) => fix?.kind === 'vmid');
  if (lacking.length === 0) return [];
  const own = claimsOf(dir);
  const all = findSites(dirname(dir)).map((other) => (other === dir ? own : claimsOf(other)));
  const guests = new Map(own.guests.map((guest) => [`${guest.at.key.source.path} ${guest.at.key.start}`, guest]));

  return [...groupBy(lacking, ({ fix }) => fix?.file ?? '')].flatMap(([file, diagnostics]): Proposal[] => {
    // The site whose file it is chooses for itself, by its own state.
    if (!isIn(dir, file)) {
      return diagnostics.map((diagnostic) => ({ diagnostic, file, outcome: { obstacle: 'this guest is inherited' } }));
    }
    const wanted = new Map(
      diagnostics.flatMap((diagnostic) => {
        const guest = guests.get(`${file} ${diagnostic.fix?.start}`);
        return guest ? [[guest, diagnostic] as const] : [];
      }),
    );
    const outcomes = chooseVmids(own, new Set(wanted.keys()), all);
    return [...wanted].flatMap(([guest, diagnostic]) => {
      const outcome = outcomes.get(guest);
      return outcome ? { diagnostic, file, outcome } : [];
    });
  });
}

class Fixer {
  fixed: FixNote[] = [];
  /** Why a file could not be written. */
  private readonly failures = new Map<string, string>();

  constructor(private readonly dirs: readonly string[]) {}

  obstacleTo({ file, outcome }: Proposal): string | undefined {
    if (!this.dirs.some((dir) => isIn(dir, file))) return 'this file lies outside the sites being checked';
    return 'obstacle' in outcome ? outcome.obstacle : this.failures.get(file);
  }

  /** Edits one file, since what is proposed for the others did not count on that. Returns whether there was one to try. */
  apply(proposals: readonly Proposal[]): boolean {
    const [[file, possible] = []] = groupBy(
      proposals.filter((proposal) => !this.obstacleTo(proposal)),
      (proposal) => proposal.file,
    );
    if (!file || !possible) return false;
    const changes = possible.flatMap(({ diagnostic, outcome }) =>
      'edit' in outcome ? { diagnostic, ...outcome } : [],
    );
    const edits = changes.map(({ edit }) => edit);
    const before = Source.decode(file, readFileSync(file));
    try {
      editFile(file, edits);
    } catch (error) {
      this.failures.set(file, `this file cannot be written: ${(error as Error).message}`);
      return true;
    }
    const notes = [...this.fixed, ...changes.map(({ diagnostic, message }) => noteOn(diagnostic, message))];
    this.fixed = shifted(notes, before, edits).sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
    return true;
  }
}

/** Keeps the notes at their lines, when edits have added lines above them. */
function shifted(notes: readonly FixNote[], before: Source, edits: readonly Edit[]): FixNote[] {
  const added = edits
    .filter(({ text }) => text.includes('\n'))
    .map(({ start, text }) => before.position(start).line + Number(text.startsWith('\n')));
  return notes.map((note) =>
    note.file === before.path ? { ...note, line: note.line + added.filter((line) => line <= note.line).length } : note,
  );
}
