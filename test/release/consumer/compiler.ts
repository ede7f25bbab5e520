import { join } from 'node:path';
import ts from 'typescript';

/** A strict program in which `siteform` is this checkout. */
export function programOf(checkout: string, file: string) {
  const packages = join(checkout, 'node_modules');
  return ts.createProgram([file], {
    target: ts.ScriptTarget.ES2023,
    lib: ['lib.es2023.d.ts'],
    module: ts.ModuleKind.Preserve,
    strict: true,
    types: ['node'],
    typeRoots: [join(packages, '@types')],
    paths: { siteform: [join(checkout, 'index.ts')] },
  });
}

/** The compiler's errors in one file, each with the line that it is about. */
export function compile(checkout: string, file: string): string[] {
  const program = programOf(checkout, file);
  const source = program.getSourceFile(file)!;
  const lines = source.text.split('\n');
  const errors = [...program.getSyntacticDiagnostics(source), ...program.getSemanticDiagnostics(source)];
  return errors.map(({ start = 0, messageText }) => {
    const { line } = source.getLineAndCharacterOfPosition(start);
    return `${line + 1}: ${lines[line]!.trim()}\n${ts.flattenDiagnosticMessageText(messageText, '\n')}`;
  });
}
