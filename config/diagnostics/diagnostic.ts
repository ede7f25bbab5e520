import type { Span } from '../yaml/source';
import type { Fix } from './fix';
import type { Problem, Severity } from './rule';

/** A problem as users and their scripts see it. Lines and columns are counted from 1. */
export interface Diagnostic {
  readonly site: string;
  readonly severity: Severity;
  readonly rule: string;
  readonly message: string;
  readonly help: string;
  readonly file: string;
  readonly line: number;
  readonly column: number;
  /** For the code frame: the line's text, how much of it to underline, and a note to put beside that. */
  readonly frame: { readonly text: string; readonly width: number; readonly note?: string };
  /** Present if there is one right answer. */
  readonly fix?: Fix;
}

/** In the order of the files and their lines. A mistake in a default is reported once, however many inherit it. */
export function toDiagnostics(site: string, problems: readonly Problem[]): Diagnostic[] {
  const unique = new Map(
    problems.map((problem) => [[problem.at.source.path, problem.at.start, problem.message].join('\n'), problem]),
  );
  return [...unique.values()]
    .map(({ rule, at, message, help, first, fix }) => ({
      site,
      severity: rule.severity,
      rule: rule.name,
      message,
      help,
      file: at.source.path,
      ...at.source.position(at.start),
      frame: { text: at.source.lineAt(at.start), width: at.end - at.start, note: first && seeAlso(first, at) },
      ...(fix && { fix }),
    }))
    .sort((a, b) => Number(a.file > b.file) - Number(a.file < b.file) || a.line - b.line || a.column - b.column);
}

function seeAlso({ source, start }: Span, from: Span): string {
  const { line } = source.position(start);
  return source === from.source ? `see also line ${line}` : `see also ${source.path}:${line}`;
}

export function hasErrors(diagnostics: readonly Diagnostic[]): boolean {
  return diagnostics.some(({ severity }) => severity === 'error');
}
