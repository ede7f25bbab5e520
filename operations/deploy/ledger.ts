// What a state notes beyond its resources: whose it is, and a page for each platform.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Stack } from '../../clients/engine/stack';
import { instancesIn, type State } from '../../clients/engine/state';
import type { Site } from '../../config/model';
import { LEDGER, type Ownership } from '../../config/state/ledger';
import { LOCAL_STATE, placeOf } from '../../config/state/model';
import { SiteformError } from '../../lib/errors';

export interface Ledger extends Ownership {
  /** By platform. A plain deploy writes none. */
  readonly pages?: Readonly<Record<string, unknown>>;
}

/** A state of the first release has none. */
export function ledgerIn(state: State): Ledger | undefined {
  const input = instancesIn(state).get(LEDGER.address)?.attributes.input as { value: string } | undefined;
  return input && JSON.parse(input.value);
}

/** The resource itself is made by the first apply. */
export function writeLedger(state: State, ledger: Ledger): void {
  const text = { value: JSON.stringify(ledger), type: 'string' };
  Object.assign(instancesIn(state).get(LEDGER.address)?.attributes ?? {}, { input: text, output: text });
}

/** Has the apply write it, so that it is never older than what the same apply has refreshed. */
export function planLedger(stack: Stack, ledger: Ledger): void {
  const text = JSON.stringify(ledger).replace(/[$%]\{/g, (opening) => opening[0] + opening);
  Object.assign(stack.block(LEDGER.address) ?? {}, { input: text });
  stack.heed(LEDGER.address, ['input']);
}

/** A folder that was renamed has no twin. Whether it has kept its marks is for the platforms to say. */
export function refuseCopy(site: Site, ledger: Ledger | undefined): void {
  if (!ledger || ledger.site === site.name || !existsSync(join(site.dir, '..', ledger.site))) return;
  throw new SiteformError(
    [
      `the state in ${placeOf(site.settings.state ?? LOCAL_STATE)} is that of the site \`${ledger.site}\`, not of \`${site.name}\`.`,
      `If \`${site.name}\` is a copy, delete its copy of the state, or give it a \`state\` of its own in site.yaml.`,
      `If it is to take over from \`${ledger.site}\`, run \`siteform up ${site.name} --claim-state\`.`,
    ].join('\n'),
  );
}
