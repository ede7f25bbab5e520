import ts from 'typescript';
import { callsOf, inputsFor } from './inputs';
import { Library } from './library';
import { Reader } from './results';

const HEAD = `/* eslint-disable */
// Written by test/release/pin.mjs from the release's types. It is compiled, and never run.
import * as cdktf from 'cdktf';
import * as constructs from 'constructs';
import * as siteform from 'siteform';

declare function given<T>(): T;
declare function someHave<T>(value: T, key: T extends unknown ? keyof T : never): void;`;

/** A program that uses each export of a checkout in every way that its types allow. */
export function consumerOf(checkout: string): string {
  const library = new Library(checkout);
  const reader = new Reader(library);
  const uses = [...library.exports].map(([name, symbol]) => usesOf(library, reader, name, symbol).join('\n'));
  return `${[HEAD, ...uses].join('\n\n')}\n`;
}

function usesOf(library: Library, reader: Reader, name: string, symbol: ts.Symbol): string[] {
  const { checker } = library;
  const exported = `siteform.${name}`;
  if (!(symbol.flags & ts.SymbolFlags.Type)) return reader.read(exported, checker.getTypeOfSymbol(symbol));

  const type = checker.getDeclaredTypeOfSymbol(symbol);
  const variable = name[0]!.toLowerCase() + name.slice(1);
  const reads = () => [`declare const ${variable}: ${exported};`, ...reader.members(variable, type)];
  const [constructor] =
    symbol.flags & ts.SymbolFlags.Class ? checker.getTypeOfSymbol(symbol).getConstructSignatures() : [];
  if (constructor) {
    const bases = (checker.getBaseTypes(type as ts.InterfaceType) ?? []).flatMap((base) => library.nameOf(base) ?? []);
    const made = callsOf(library, constructor).map((args) => `new ${exported}(${args});`);
    return [...made, ...reads(), ...bases.map((base) => `${variable} satisfies ${base};`)];
  }

  // Props are only written, so a later release may make one optional or let it take more.
  const written = inputsFor(library, type, { spelledOut: true }).map((input) => `(${input}) satisfies ${exported};`);
  return name.endsWith('Props') ? written : [...written, ...reads()];
}
