import execa from 'execa';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SiteFolder } from '../../config/folder/site-folder';
import { siteFile } from '../../config/settings/schema';
import { LOCAL_STATE, placeOf } from '../../config/state/model';
import type { StateSettings } from '../../config/state/schema';
import { stackFolder } from '../../config/state/stack-folder';
import { stateLeftBehind } from '../../config/state/traces';
import { parseYaml } from '../../config/yaml/parse';
import { Source } from '../../config/yaml/source';
import { Place } from '../../config/yaml/tree';
import { Findings, validate } from '../../config/yaml/validate';
import type { Workspace } from './store';

/** A place where the state may have been before, and how that is known. */
export interface EarlierPlace {
  readonly state: StateSettings;
  /** Completes "..., the state was in X". */
  readonly known: string;
}

/** The `state` of a site.yaml, whatever else is wrong with the site. Undefined if it cannot be made out. */
function stateIn(source: Source): StateSettings | undefined {
  const findings = new Findings();
  const root = parseYaml(source, findings.problems);
  const settings = root && validate(new Place(source, root), siteFile.schema, findings);
  if (!settings || findings.damaged.some(({ path }) => path[0] === 'state')) return undefined;
  return settings.state ?? LOCAL_STATE;
}

/** A site whose state has not been moved has an error, and so no model to take this from. */
export function currentState(siteDir: string): StateSettings {
  const folder = new SiteFolder(siteDir, []);
  const source = folder.read('site.yaml') ?? folder.read('site.yml');
  return (source && stateIn(source)) ?? LOCAL_STATE;
}

/** Where Terraform notes the backend that the stack's folder was initialized for. */
export function initRecord({ outDir, name }: Workspace): string {
  return join(stackFolder(outDir, name), '.terraform', 'terraform.tfstate');
}

/** The last place before the current one. A fresh checkout knows of it only from Git. */
export async function earlierPlace(workspace: Workspace, current: StateSettings): Promise<EarlierPlace | undefined> {
  const leftBehind = stateLeftBehind(workspace.dir, current);
  if (leftBehind) return { state: leftBehind, known: 'At the last deploy from this folder' };
  const initialized = initializedFor(workspace, current);
  if (initialized && placeOf(initialized) !== placeOf(current)) {
    return { state: initialized, known: 'When Terraform last ran here' };
  }
  return committedBefore(workspace.dir, current);
}

/** What a plain `cdktf deploy` leaves behind. Local state is passed over, as its file speaks for itself. */
function initializedFor(workspace: Workspace, current: StateSettings): StateSettings | undefined {
  let backend: { type: string; config: Record<string, unknown> } | undefined;
  try {
    backend = JSON.parse(readFileSync(initRecord(workspace), 'utf8')).backend;
  } catch {
    return undefined;
  }
  if (!backend || backend.type === 'local') return undefined;
  const withoutNulls = JSON.stringify(backend.config, (_key, value: unknown) => value ?? undefined);
  const terraform = JSON.parse(withoutNulls) as Record<string, unknown>;
  // Terraform converts values to their types, such as 1 to "1", which moves no state.
  for (const [key, value] of Object.entries(current.terraform ?? {})) {
    if (typeof value !== 'object' && String(value) === String(terraform[key])) terraform[key] = value;
  }
  return { backend: backend.type, terraform };
}

async function committedBefore(siteDir: string, current: StateSettings): Promise<EarlierPlace | undefined> {
  const git = (...args: string[]): execa.ExecaChildProcess<Buffer> =>
    execa('git', args, { cwd: siteDir, reject: false, encoding: null, stripFinalNewline: false });
  const log = await git('log', '--first-parent', '--format=%h', '--', 'site.yaml', 'site.yml');
  for (const commit of log.failed ? [] : String(log.stdout).split('\n').filter(Boolean)) {
    for (const file of ['site.yaml', 'site.yml']) {
      const shown = await git('show', `${commit}:./${file}`);
      if (shown.failed) continue;
      const state = stateIn(Source.decode(file, shown.stdout));
      if (state && placeOf(state) !== placeOf(current)) return { state, known: `As of commit ${commit}` };
      break;
    }
  }
  return undefined;
}
