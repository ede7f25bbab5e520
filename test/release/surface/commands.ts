import type { Argument, Command, Option } from 'commander';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { type Surface, terms } from './terms';

/** Every command of a built checkout, with its arguments and flags. */
export function commandsOf(checkout: string): Surface {
  const built = createRequire(join(checkout, 'dist/'));
  const program = built('./cli/program').createProgram(built('./cli/commands').COMMANDS);
  return Object.fromEntries(describeCommand(program, program.name()));
}

function describeCommand(command: Command, name: string): [string, Surface[string]][] {
  const { registeredArguments: args, options } = command;
  const own = terms(
    [...args.flatMap(argumentOffers), ...options.flatMap(flagOffers)],
    [...args.flatMap(argumentNeeds), ...options.flatMap(flagNeeds)],
  );
  const below = command.commands.flatMap((inner) =>
    [inner.name(), ...inner.aliases()].flatMap((word) => describeCommand(inner, `${name} ${word}`)),
  );
  return [[name, own], ...below];
}

// A script knows an argument by its place, and not by its name.
function argumentOffers({ variadic, defaultValue }: Argument, index: number) {
  const name = `argument ${index + 1}`;
  return [name, ...(variadic ? [`${name}, repeated`] : []), ...defaultOf(name, defaultValue)];
}

function argumentNeeds({ required }: Argument, index: number) {
  return required ? [`argument ${index + 1}`] : [];
}

function flagOffers({ long, short, required, optional, argChoices = [], envVar, defaultValue }: Option) {
  const spellings = [long, short].filter((flag) => flag !== undefined);
  return [
    ...(required ? [] : spellings),
    ...(required || optional ? spellings.map((flag) => `${flag} VALUE`) : []),
    ...argChoices.map((choice) => `${long} ${choice}`),
    ...(envVar ? [`${long} from $${envVar}`] : []),
    ...defaultOf(long!, defaultValue),
  ];
}

function flagNeeds({ long, mandatory }: Option) {
  return mandatory ? [long!] : [];
}

function defaultOf(name: string, value: unknown) {
  return value === undefined ? [] : [`${name}, by default ${JSON.stringify(value)}`];
}
