import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { emptyState } from '../../clients/engine/state';
import { LOCAL_FILE, placeOf } from '../../config/state/model';
import type { StateSettings } from '../../config/state/schema';
import { SiteformError } from '../../lib/errors';
import { count } from '../../lib/wording';
import { currentState, earlierPlace, initRecord } from './history';
import { keepStatePrivate } from './private';
import { recordState } from './record';
import { pullState, pushState, type Workspace } from './store';

/** Brings a site's state to the place that its settings now name, and says what it did. It deletes no state. */
export async function moveState(workspace: Workspace, startEmpty: boolean): Promise<string> {
  keepStatePrivate(workspace.dir);
  const current = currentState(workspace.dir);
  const earlier = await earlierPlace(workspace, current);
  if (!earlier) return `Nothing to move: the state of ${workspace.name} has always been in ${placeOf(current)}.`;

  // The earlier state is read with today's passphrases, and may be from before there was one.
  const encryption = current.encryption
    ? { ...current.encryption, accept_unencrypted: true }
    : earlier.state.encryption;
  const outcome = startEmpty
    ? await begin(workspace, current)
    : await copy(workspace, { ...earlier.state, encryption }, current);

  const kept = earlier.state.backend === 'local' ? setAside(join(workspace.dir, LOCAL_FILE)) : undefined;
  rmSync(initRecord(workspace), { force: true });
  recordState(workspace.dir, current);
  return kept ? `${outcome}\nThe local file is kept as ${kept}.` : outcome;
}

/** Writes a state with nothing in it, by which other checkouts too can tell that the empty start is meant. */
async function begin(workspace: Workspace, current: StateSettings): Promise<string> {
  if (await pullState(workspace, current))
    return `There is already a state in ${placeOf(current)}, which is now in use.`;
  await pushState(workspace, current, { ...emptyState(), serial: 1 });
  return `${workspace.name} starts from an empty state in ${placeOf(current)}.`;
}

async function copy(workspace: Workspace, from: StateSettings, to: StateSettings): Promise<string> {
  const [source, target] = [await pullState(workspace, from), await pullState(workspace, to)];
  const isMoved = target && (!source || (source.lineage === target.lineage && source.serial <= target.serial));
  if (isMoved) return `The state is already in ${placeOf(to)}.`;
  if (!source) {
    throw new SiteformError(
      `there is no state in ${placeOf(from)} either. Run this where that state is, or with --start-empty if nothing is deployed`,
    );
  }
  if (target && target.lineage !== source.lineage && target.resources.length > 0) {
    throw new SiteformError(
      `${placeOf(to)} holds another state, with ${count(target.resources.length, 'resource')}. ` +
        'Give this site a place of its own, or pass --start-empty to give up the earlier state and use that one',
    );
  }
  await pushState(workspace, to, source);
  const advice = from.backend === 'local' ? '' : ' Delete the old copy, so that nobody deploys from it.';
  return `Copied ${count(source.resources.length, 'resource')} from ${placeOf(from)} to ${placeOf(to)}.${advice}`;
}

/** Renames a file to a name that is free, and returns that. */
function setAside(file: string): string | undefined {
  if (!existsSync(file)) return undefined;
  let number = 1;
  while (existsSync(`${file}.moved-${number}`)) number++;
  renameSync(file, `${file}.moved-${number}`);
  return `${LOCAL_FILE}.moved-${number}`;
}
