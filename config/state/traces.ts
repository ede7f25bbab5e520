// What a site's folder tells of where its state has been.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { LOCAL_FILE, LOCAL_STATE, placeOf } from './model';
import { stateSchema, type StateSettings } from './schema';

/** Holds the settings with which this checkout last deployed. Git ignores it, together with the state's lock. */
export const RECORD = '.terraform.tfstate.backend';

export function recordedState(siteDir: string): StateSettings | undefined {
  try {
    return stateSchema.parse(JSON.parse(readFileSync(join(siteDir, RECORD), 'utf8')));
  } catch {
    return undefined;
  }
}

/** A file that is encrypted or damaged counts as holding resources, since it may. */
function holdsLocalState(siteDir: string): boolean {
  const file = join(siteDir, LOCAL_FILE);
  if (!existsSync(file)) return false;
  const text = readFileSync(file, 'utf8').trim();
  try {
    return text !== '' && JSON.parse(text).resources?.length !== 0;
  } catch {
    return true;
  }
}

/** The place, other than the current one, where this checkout is known to have kept the state. */
export function stateLeftBehind(siteDir: string, current: StateSettings): StateSettings | undefined {
  const recorded = recordedState(siteDir);
  if (recorded && recorded.backend !== 'local' && placeOf(recorded) !== placeOf(current)) return recorded;
  return current.backend !== 'local' && holdsLocalState(siteDir) ? LOCAL_STATE : undefined;
}
