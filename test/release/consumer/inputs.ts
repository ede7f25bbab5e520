import type ts from 'typescript';
import { casesOf, isClass, isOptional, type Library, unionOf } from './library';

/**
 * Expressions that between them pass all that a type takes: each key, each case of a union, and each object with its
 * required keys alone. They are literals, so the compiler refuses a key that has gone.
 * There are none if only siteform can make such a value.
 */
export function inputsFor(library: Library, type: ts.Type, { spelledOut = false } = {}): string[] {
  const name = library.nameOf(type);
  if (name && !spelledOut) return [`given<${name}>()`];
  if (type.isUnion()) return unionInputs(library, type);
  if (isClass(type) || type.getCallSignatures().length > 0) return [];

  const item = library.itemOf(type);
  if (item) return inputsFor(library, item).map((input) => `[${input}] as const`);
  const value = type.getStringIndexType();
  if (value) return inputsFor(library, value).map((input) => `{ key: ${input} }`);
  return objectInputs(library, type);
}

function unionInputs(library: Library, type: ts.Type) {
  const cases = casesOf(type).filter((each) => library.nameOf(each) !== 'undefined');
  const named = cases.flatMap((each) => library.nameOf(each) ?? []);
  return [
    ...(named.length > 0 ? [`given<${unionOf(named)}>()`] : []),
    ...cases.filter((each) => !library.nameOf(each)).flatMap((each) => inputsFor(library, each)),
  ];
}

function objectInputs(library: Library, type: ts.Type) {
  const keys = library.membersOf(type).map((member) => ({
    name: JSON.stringify(member.name),
    required: !isOptional(member),
    inputs: inputsFor(library, library.checker.getTypeOfSymbol(member)),
  }));
  if (keys.some(({ required, inputs }) => required && inputs.length === 0)) return [];

  /** With each key's input of this number, or else its first if it is required. */
  const literal = (index: number) => {
    const entries = keys
      .filter(({ required, inputs }) => required || index in inputs)
      .map(({ name, inputs }) => `${name}: ${inputs[index] ?? inputs[0]}`);
    return `{ ${entries.join(', ')} }`;
  };
  const most = Math.max(0, ...keys.map(({ inputs }) => inputs.length));
  return [...new Set(Array.from({ length: most + 1 }, (_, index) => literal(index)))];
}

/** The arguments of calls that between them pass all that a function takes. */
export function callsOf(library: Library, signature: ts.Signature): string[] {
  const parameters = signature.parameters.map((parameter) => ({
    required: !library.checker.isOptionalParameter(parameter.valueDeclaration as ts.ParameterDeclaration),
    inputs: inputsFor(library, library.checker.getTypeOfSymbol(parameter)),
  }));
  const call = (given: typeof parameters, index: number) =>
    given.map(({ inputs }) => inputs[index] ?? inputs[0] ?? 'given<never>()').join(', ');
  const most = Math.max(1, ...parameters.map(({ inputs }) => inputs.length));
  const full = Array.from({ length: most }, (_, index) => call(parameters, index));
  const required = parameters.filter((parameter) => parameter.required);
  return [...new Set([...full, call(required, 0)])];
}
