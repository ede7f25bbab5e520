// What each guest stands to lose, in words.
import type { Exposure } from '../../config/availability/exposure';
import { groupBy } from '../../lib/records';
import { duration } from '../../lib/time';
import { allOf } from '../../lib/wording';
import type { Statement, Tone } from './wording';

function verdictOn({ loses, savedBy, schedule, minutes, notBackedUp, lostWhole }: Exposure): [Tone, string] {
  const writes = minutes ? `up to ${duration(minutes)} of writes` : `all writes since the last run of \`${schedule}\``;
  const whole = lostWhole.length > 0 && `all of ${lostWhole.join(', ')}`;
  const loss = {
    everything: 'everything',
    writes: [`${writes}, by ${savedBy}`, whole].filter(Boolean).join(', and '),
    nothing: whole || 'nothing, on shared storage',
  }[loses];
  const unsaved = notBackedUp.length > 0 ? `; no backup holds ${notBackedUp.join(', ')}` : '';
  return [loses === 'everything' ? 'bad' : unsaved || whole ? 'warn' : 'good', `${loss}${unsaved}`];
}

/** Guests that stand to lose the same share a line. */
export function statementsOfExposures(exposures: readonly Exposure[]): Statement[] {
  return [...groupBy(exposures, (each) => verdictOn(each)[1])].map(([text, alike]) => ({
    tone: verdictOn(alike[0] as Exposure)[0],
    topic: 'Data',
    text: `${allOf(alike.map(({ machine }) => machine))} would lose ${text}`,
  }));
}
