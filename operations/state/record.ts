import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { StateSettings } from '../../config/state/schema';
import { RECORD } from '../../config/state/traces';

/** Notes in the site's folder where this checkout keeps the state, for `check` to notice when that changes. */
export function recordState(siteDir: string, state: StateSettings): void {
  writeFileSync(join(siteDir, RECORD), `${JSON.stringify(state)}\n`);
}
