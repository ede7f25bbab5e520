import { join } from 'node:path';
import ts from 'typescript';
import { programOf } from './compiler';

const { TypeFlags, SymbolFlags, ModifierFlags } = ts;

/** What the compiler knows of a checkout's exports. */
export class Library {
  readonly checker: ts.TypeChecker;
  readonly exports: ReadonlyMap<string, ts.Symbol>;

  constructor(checkout: string) {
    const index = join(checkout, 'index.ts');
    const program = programOf(checkout, index);
    const checker = (this.checker = program.getTypeChecker());
    const symbols = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(index)!)!);
    const resolved = (symbol: ts.Symbol) =>
      symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
    this.exports = new Map(symbols.map((symbol) => [symbol.name, resolved(symbol)]));
  }

  /** How a consumer writes a primitive, or a type that siteform, CDKTF or `constructs` exports. */
  nameOf(type: ts.Type): string | undefined {
    const isComposite = type.flags & (TypeFlags.Object | TypeFlags.UnionOrIntersection);
    if (!isComposite || type.flags & TypeFlags.Boolean) return this.checker.typeToString(type);
    const symbol = type.aliasSymbol ?? type.symbol;
    const exported = [...this.exports].find(([, other]) => other === symbol && other.flags & SymbolFlags.Type);
    if (exported) return `siteform.${exported[0]}`;
    const from = /node_modules\/(cdktf|constructs)\//.exec(fileOf(symbol));
    return from && !symbol.name.startsWith('__') ? `${from[1]}.${symbol.name}` : undefined;
  }

  /** The public members, less those that come from a base class in another package. */
  membersOf(type: ts.Type): ts.Symbol[] {
    return this.checker.getPropertiesOfType(type).filter((member) => {
      const [declaration] = member.declarations ?? [];
      const hidden =
        declaration && ts.getCombinedModifierFlags(declaration) & ModifierFlags.NonPublicAccessibilityModifier;
      return !hidden && !/^(_|#)/.test(member.name) && !fileOf(member).includes('/node_modules/');
    });
  }

  itemOf(type: ts.Type): ts.Type | undefined {
    if (type.symbol?.name === 'Iterable') return this.checker.getTypeArguments(type as ts.TypeReference)[0];
    return this.checker.isArrayLikeType(type) ? type.getNumberIndexType() : undefined;
  }
}

export const fileOf = (symbol?: ts.Symbol) => symbol?.declarations?.[0]?.getSourceFile().fileName ?? '';
export const isClass = (type: ts.Type) => Boolean(type.symbol?.flags & SymbolFlags.Class);
export const isOptional = (member: ts.Symbol) => Boolean(member.flags & SymbolFlags.Optional);
export const casesOf = (type: ts.Type) => (type.isUnion() ? type.types : [type]);
/** A union as it is written, with `boolean` for the compiler's two cases. */
export const unionOf = (names: string[]) => [...new Set(names)].join(' | ').replace('false | true', 'boolean');
