import colors from 'picocolors';
import type { Diagnostic } from './diagnostic';
import type { FixNote, FixReport } from './fix';

export const DIAGNOSTIC_FORMATS = ['text', 'json', 'github'] as const;
export type DiagnosticFormat = (typeof DIAGNOSTIC_FORMATS)[number];

const FRAME_WIDTH = 140;

export function renderDiagnostics(
  diagnostics: readonly Diagnostic[],
  format: DiagnosticFormat,
  color = false,
  report?: FixReport,
): string {
  if (format === 'json') {
    const shown = diagnostics.map(({ frame, fix, ...rest }) => ({ ...rest, fixable: fix && true }));
    return JSON.stringify({ diagnostics: shown, ...report }, null, 2) + '\n';
  }
  const problems = diagnostics.map((each) => (format === 'text' ? asText(each, color) : asAnnotation(each)));
  return [report ? renderFixes(report, format) : '', ...problems].join('');
}

function renderFixes({ fixed, skipped }: FixReport, format: 'text' | 'github'): string {
  const render = (outcome: string, note: FixNote): string =>
    format === 'text'
      ? `${outcome} ${note.file}:${note.line}: ${note.message}\n`
      : annotation('notice', note, `${outcome}: ${note.message}`);
  const lines = [...fixed.map((note) => render('Fixed', note)), ...skipped.map((note) => render('Skipped', note))];
  return lines.join('') + (format === 'text' && lines.length > 0 ? '\n' : '');
}

function asText({ severity, rule, message, help, file, line, column, frame }: Diagnostic, color: boolean): string {
  const { bold, cyan, dim, red, yellow } = colors.createColors(color);
  const accent = severity === 'error' ? red : yellow;
  const skipped = column > FRAME_WIDTH - 20 ? column - FRAME_WIDTH / 2 : 0;
  const text = frame.text.slice(skipped, skipped + FRAME_WIDTH);
  const indent = column - 1 - skipped;
  const carets = '^'.repeat(Math.max(1, Math.min(frame.width, text.length - indent)));
  return [
    `${accent(bold(`${severity}[${rule}]`))}: ${bold(message)}`,
    `  ${file}:${line}:${column}`,
    `  ${dim(`${line} |`)} ${text}`,
    `  ${dim(`${' '.repeat(String(line).length)} |`)} ${' '.repeat(indent)}${accent([carets, frame.note].join(' ').trimEnd())}`,
    `  ${cyan('help')}: ${help}`,
    '\n',
  ].join('\n');
}

function asAnnotation(diagnostic: Diagnostic): string {
  return annotation(diagnostic.severity, diagnostic, `${diagnostic.message}\nhelp: ${diagnostic.help}`);
}

function annotation(level: string, { rule, file, line, column }: FixNote, message: string): string {
  const escape = (text: string, special: RegExp): string => text.replace(special, encodeURIComponent);
  const properties = `file=${escape(file, /[%\r\n:,]/g)},line=${line},col=${column},title=${rule}`;
  return `::${level} ${properties}::${escape(message, /[%\r\n]/g)}\n`;
}
