import colors from 'picocolors';
import type { Diagnostic } from './diagnostic';

export const DIAGNOSTIC_FORMATS = ['text', 'json', 'github'] as const;
export type DiagnosticFormat = (typeof DIAGNOSTIC_FORMATS)[number];

const FRAME_WIDTH = 140;

export function renderDiagnostics(diagnostics: readonly Diagnostic[], format: DiagnosticFormat, color = false): string {
  if (format === 'json') {
    return JSON.stringify({ diagnostics: diagnostics.map(({ frame, ...rest }) => rest) }, null, 2) + '\n';
  }
  return diagnostics
    .map((diagnostic) => (format === 'text' ? asText(diagnostic, color) : asAnnotation(diagnostic)))
    .join('');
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

function asAnnotation({ severity, rule, message, help, file, line, column }: Diagnostic): string {
  const escape = (text: string, special: RegExp): string => text.replace(special, encodeURIComponent);
  const properties = `file=${escape(file, /[%\r\n:,]/g)},line=${line},col=${column},title=${rule}`;
  return `::${severity} ${properties}::${escape(`${message}\nhelp: ${help}`, /[%\r\n]/g)}\n`;
}
