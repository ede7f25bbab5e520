import type ts from 'typescript';
import { callsOf } from './inputs';
import { casesOf, fileOf, isClass, type Library, unionOf } from './library';

/** Writes statements that read all that a value holds. Each type is gone through once, where it is first met. */
export class Reader {
  private readonly seen = new Set<ts.Type>();

  constructor(private readonly library: Library) {}

  read(value: string, type: ts.Type): string[] {
    const { library } = this;
    const { checker } = library;
    // A later release may add a case to a set of words, so only their type is held.
    const names = casesOf(type).map((each) => library.nameOf(checker.getBaseTypeOfLiteralType(each)));
    if (names.every((name) => name !== undefined)) return [`${value} satisfies ${unionOf(names)};`];

    const present = checker.getNonNullableType(type);
    if (present !== type) return this.read(`${value}!`, present);
    const item = library.itemOf(type);
    if (item) return this.read(`${value}[0]`, item);
    if (/^(Readonly)?Map$/.test(type.symbol?.name)) {
      const [key, entry] = checker.getTypeArguments(type as ts.TypeReference);
      return this.read(`${value}.get(given<${library.nameOf(key!) ?? 'never'}>())!`, entry!);
    }
    const entry = type.getStringIndexType();
    if (entry) return this.read(`${value}['key']`, entry);
    const [signature] = type.getCallSignatures();
    if (signature) return this.call(value, signature);
    // A provider's own resource follows the provider's version.
    if (fileOf(type.symbol).includes('/providers/generated/'))
      return [`${value} satisfies cdktf.ITerraformAddressable;`];
    // The other classes that are not exported say where in a file something was written.
    const members = isClass(type) ? [] : this.members(value, type);
    return members.length > 0 ? members : [`${value};`];
  }

  members(value: string, type: ts.Type): string[] {
    if (this.seen.has(type)) return [];
    this.seen.add(type);
    const { library } = this;
    const { checker } = library;
    const common = library.membersOf(type);
    const lines = common.flatMap((member) => this.read(`${value}.${member.name}`, checker.getTypeOfSymbol(member)));
    // What only some cases of a union have, as a VM has cards and a container has none.
    const known = new Set(common.map(({ name }) => name));
    for (const member of casesOf(type).flatMap((each) => library.membersOf(each))) {
      if (known.has(member.name)) continue;
      known.add(member.name);
      lines.push(`someHave(${value}, '${member.name}');`);
    }
    return lines;
  }

  call(callee: string, signature: ts.Signature): string[] {
    const [first, ...others] = callsOf(this.library, signature).map((args) => `${callee}(${args})`);
    return [...this.read(first!, signature.getReturnType()), ...others.map((call) => `${call};`)];
  }
}
