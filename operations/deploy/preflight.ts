// Asks `doctor`'s questions about what a deploy is going to make, before its first write.
import type { Diagnostic } from '../../config/diagnostics/diagnostic';
import { examine } from '../doctor';
import { partOf } from '../doctor/part';
import { type Change, makes } from '../review/changes';
import type { Objection } from '../review/objection';
import type { Things } from '../review/things';

/** Their findings need not fail a deploy, or the platforms have a better answer to them. */
const NO_OBSTACLES = [
  'node-offline',
  'vmid-taken',
  'wrong-version',
  'no-answer',
  'storage-conflict',
  'bridge-conflict',
];
/** A token may get by with less than siteform would grant it. */
const WARNINGS = ['missing-privilege', 'storage-may-fill'];

export async function preflight(
  things: Things,
  changes: readonly Change[],
): Promise<{ refusals: Objection[]; warnings: string[] }> {
  const { site } = things;
  const isMachine = ({ address }: Change): boolean => things.isMachine(address);
  const isNew = (change: Change): boolean =>
    makes(change) || (change.action === 'adopt' && Boolean(things.at(change.address).declared?.serves));
  const made = changes.filter(isNew);
  const changed = changes.filter((change) => change.action === 'change' && isMachine(change));
  const namesOf = (some: readonly Change[]): Set<string> => new Set(some.map(({ name }) => name));
  const [anew, others] = [namesOf(made.filter(isMachine)), namesOf(made.filter((change) => !isMachine(change)))];

  const [ofNew, ofChanged] = await Promise.all([
    examine(partOf(site, anew, others), process.env, site.proxmox?.guests.filter(({ name }) => anew.has(name)) ?? []),
    examine(partOf(site, namesOf(changed), others), process.env, []),
  ]);
  // Of a machine that exists, only what is edited counts: its installer, say, may be long gone.
  const edited = new Set(changed.flatMap(({ details }) => details.map(({ cause }) => `${cause?.file}:${cause?.line}`)));
  const all = [...ofNew, ...ofChanged.filter(({ file, line }) => edited.has(`${file}:${line}`))];
  const findings = [...new Map(all.map((finding) => [`${finding.line} ${finding.message}`, finding])).values()];

  const stops = ({ severity, rule }: Diagnostic): boolean =>
    severity === 'error' && ![...NO_OBSTACLES, ...WARNINGS].includes(rule);
  return {
    refusals: findings.filter(stops).map(({ rule, message, help, file, line }) => ({
      reason: 'would-fail',
      name: rule,
      message,
      help,
      cause: { file, line },
    })),
    warnings: findings.filter(({ rule }) => WARNINGS.includes(rule)).map(({ message, help }) => `${message}: ${help}.`),
  };
}
