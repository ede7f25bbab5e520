import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { type Surface, type Terms, terms } from './terms';

interface Spec {
  readonly type?: string;
  readonly elements?: string;
  readonly required?: boolean;
  readonly choices?: unknown[];
  readonly options?: Record<string, Spec>;
}

/** The playbooks, and each role with its entry points and their variables. */
export function ansibleOf(checkout: string): Surface {
  const roles = join(checkout, 'ansible/roles');
  return Object.fromEntries([
    ['playbooks', terms(readdirSync(join(checkout, 'ansible/playbooks')))],
    ...readdirSync(roles).flatMap((role) => describeRole(`role ${role}`, join(roles, role))),
  ]);
}

function describeRole(name: string, dir: string): [string, Terms][] {
  const read = (file: string) => (existsSync(join(dir, file)) ? parse(readFileSync(join(dir, file), 'utf8')) : {});
  const entries = Object.entries<Spec>(read('meta/argument_specs.yml').argument_specs ?? {});
  // Ansible or Python may have left a folder of bytecode where a role once was.
  if (entries.length === 0) return [];
  const tasks = entries.map(([entry]) => `tasks/${entry}.yml`).filter((file) => existsSync(join(dir, file)));
  // A default's value may move, as a version does.
  const defaults = Object.keys(read('defaults/main.yml')).map((variable) => `a default for ${variable}`);
  return [
    [name, terms([...tasks, ...defaults])],
    ...entries.flatMap(([entry, spec]) => describeOptions(`${name}, ${entry}`, spec)),
  ];
}

function describeOptions(name: string, { options = {} }: Spec): [string, Terms][] {
  const variables = Object.entries(options);
  const offers = variables.flatMap(([variable, { type = 'str', elements, choices = [] }]) => [
    `${variable}: ${elements ? `${type} of ${elements}` : type}`,
    ...choices.map((choice) => `${variable} = ${choice}`),
  ]);
  const needs = variables.filter(([, { required }]) => required).map(([variable]) => variable);
  const nested = variables.filter(([, spec]) => spec.options);
  return [
    [name, terms(offers, needs)],
    ...nested.flatMap(([variable, spec]) => describeOptions(`${name}, ${variable}`, spec)),
  ];
}
