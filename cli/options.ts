import { type Command, Option } from 'commander';

/** `--format`, with the first choice as its default. */
export function formatOption(choices: readonly string[]): Option {
  return new Option('--format <format>', 'how to print the result').choices(choices).default(choices[0]);
}

/** `--out`. The `cdktf` command passes its own output folder in the environment. */
export function outOption(): Option {
  return new Option('--out <dir>', 'where to write the stacks').env('CDKTF_OUTDIR').default('cdktf.out');
}

export function namesOption(flags: string, description: string): Option {
  return new Option(flags, `${description} (repeat it, or use commas)`)
    .argParser((value, names: string[]) => [...names, ...value.split(',')])
    .default([], 'none');
}

/** The flags by which the user says whose something is. */
export function withClaims(command: Command): Command {
  return command
    .addOption(namesOption('--claim <name>', "take what is in this machine's place to be that machine"))
    .option(
      '--claim-state',
      'take the state to be of this site, and of the cluster or project that the credentials lead to',
    );
}

/** The flags that `plan` and `up` share. */
export function withWishes(command: Command): Command {
  return withClaims(command)
    .addOption(namesOption('--allow-destroy <name>', 'let this machine or volume lose its data'))
    .addOption(namesOption('--only <name>', 'keep to this machine or pattern, and what it needs'))
    .addOption(namesOption('--rebuild <name>', 'make this machine anew; one that exists needs --allow-destroy too'));
}
