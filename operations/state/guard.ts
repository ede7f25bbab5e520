import { basename } from 'node:path';
import type { Site } from '../../config/model';
import { LOCAL_STATE, placeOf } from '../../config/state/model';
import { recordedState } from '../../config/state/traces';
import { SiteformError } from '../../lib/errors';
import { earlierPlace } from './history';
import { recordState } from './record';
import { pullState, type Workspace } from './store';

export interface GuardOptions extends Pick<Workspace, 'outDir' | 'engine'> {
  /** Whether the command goes on to write the state. Its place is then noted in the site's folder. */
  readonly writes: boolean;
}

/**
 * Refuses to go on from an empty state if the site has kept its state elsewhere before. Call it before `init`.
 * It never contacts the earlier backend, which may be an example's or somebody else's: `move-state` does, when asked.
 */
export async function guardState({ name, dir, settings }: Site, { writes, ...options }: GuardOptions): Promise<void> {
  const { state = LOCAL_STATE } = settings;
  if (state.encryption && basename(options.engine).startsWith('terraform')) {
    throw new SiteformError(
      `\`${name}\` encrypts its state, which only OpenTofu can do: install \`tofu\` and use that`,
    );
  }
  const recorded = recordedState(dir);
  const workspace = { name, dir, ...options };
  const earlier = recorded && placeOf(recorded) === placeOf(state) ? undefined : await earlierPlace(workspace, state);
  if (earlier && !(await pullState(workspace, state))) {
    throw new SiteformError(
      [
        `there is no state in ${placeOf(state)}, so everything in \`${name}\` would be made again.`,
        `${earlier.known}, the state was in ${placeOf(earlier.state)}.`,
        `  siteform move-state ${name}                  brings it over`,
        `  siteform move-state ${name} --start-empty    if nothing of the site is deployed`,
      ].join('\n'),
    );
  }
  if (writes || earlier) recordState(dir, state);
}
