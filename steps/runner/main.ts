// What a stack's provisioners run, as `node steps/main.js VERB NAME`, with Terraform's values in SITEFORM_VALUES.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { withLock } from './lock';
import { type Leaver, type Manifest, StepError } from './manifest';
import { type RunContext, runRemoval, runStep } from './run';

/** The content of `steps/steps.json`. `knownHosts` is a path from the stack's folder. */
export interface SavedManifest {
  readonly manifest: Manifest;
  readonly knownHosts: string;
}

interface Values extends Pick<RunContext, 'machines' | 'outputs'> {
  /** The id of the step's resource, which is new each time that the step is due. */
  readonly id: string;
  /** A `Leaver`, as JSON. */
  readonly leaver: string;
}

async function main([verb, name = '']: string[]): Promise<void> {
  const { id, leaver, ...values } = JSON.parse(process.env.SITEFORM_VALUES ?? '{}') as Values;
  delete process.env.SITEFORM_VALUES;
  const { manifest, knownHosts } = JSON.parse(readFileSync(join(__dirname, 'steps.json'), 'utf8')) as SavedManifest;
  const context = { ...values, manifest, knownHosts: resolve(knownHosts), ansibleDir: join(__dirname, 'ansible') };

  const records = join(__dirname, 'records');
  mkdirSync(records, { recursive: true });
  if (verb === 'removal') {
    return withLock(join(records, name), () => runRemoval(name, JSON.parse(leaver) as Leaver, context));
  }
  const finished = join(records, `${name}.finished`);
  if (existsSync(finished) && readFileSync(finished, 'utf8') === id) return;
  await runStep(name, context);
  writeFileSync(finished, id);
}

main(process.argv.slice(2)).catch((error: unknown) => {
  console.error(error instanceof StepError ? `error: ${error.message}` : error);
  process.exitCode = 1;
});
