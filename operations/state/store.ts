import execa from 'execa';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseState, type State } from '../../clients/engine/state';
import { placeOf } from '../../config/state/model';
import type { StateSettings } from '../../config/state/schema';
import { SiteformError } from '../../lib/errors';
import { backendBlock, encryptionBlocks } from '../../stacks/state';

/** A site, and how Terraform is run for it. */
export interface Workspace {
  readonly name: string;
  /** The site's folder. */
  readonly dir: string;
  readonly outDir: string;
  /** The program to run: `tofu` or `terraform`. */
  readonly engine: string;
}

/** The state in a place, or undefined if none was ever written there. */
export async function pullState(workspace: Workspace, state: StateSettings): Promise<State | undefined> {
  return parseState(await runOnState(workspace, state, ['pull']));
}

export async function pushState(workspace: Workspace, state: StateSettings, content: State): Promise<void> {
  await runOnState(workspace, state, ['push', '-force', '-'], JSON.stringify(content));
}

/** Runs a `state` command in a configuration that holds nothing but the backend. */
async function runOnState(workspace: Workspace, state: StateSettings, args: string[], input = ''): Promise<string> {
  // Beside the stack's own folder, so that relative paths lead to the same files.
  const stacks = resolve(workspace.outDir, 'stacks');
  mkdirSync(stacks, { recursive: true });
  const cwd = mkdtempSync(join(stacks, '.state-'));
  const run = (command: string[], text = ''): execa.ExecaChildProcess =>
    execa(workspace.engine, command, {
      cwd,
      input: text,
      reject: false,
      maxBuffer: 2 ** 30,
      env: { TF_DATA_DIR: '.data' },
    });
  try {
    const { terraform, variable } = state.encryption
      ? encryptionBlocks(state.encryption)
      : { terraform: {}, variable: undefined };
    const backend = { [state.backend]: backendBlock(state, workspace.dir, cwd) };
    writeFileSync(join(cwd, 'main.tf.json'), JSON.stringify({ terraform: { ...terraform, backend }, variable }));

    // With the backend ready, init goes on to fetch the state's providers. None is needed, so that part may fail.
    const init = await run(['init', '-input=false', '-no-color', '-plugin-dir=.']);
    const result = await run(['state', ...args], input);
    if (!result.failed) return result.stdout;
    const isBackendReady = !/Backend initialization required/i.test(result.stderr);
    const reason = (isBackendReady ? result.stderr : init.stderr) || `${workspace.engine} could not be run`;
    throw new SiteformError(`cannot ${args[0]} the state in ${placeOf(state)}:\n${reason.trim()}`);
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
