// Holds the configurations of a plan against those that the nodes run.
import type { TalosCluster } from '../../../config/talos/model';
import { groupBy } from '../../../lib/records';
import { minorOf } from '../../../lib/versions';
import { allOf } from '../../../lib/wording';
import type { Change } from '../../review/changes';
import type { Objection } from '../../review/objection';
import { type Edit, editsBetween, isAt, needsReboot, parseConfiguration } from './configuration';
import { detailOfEdit } from './details';
import { limitsOn } from './limits';
import type { Sighting } from './sightings';

/** From this minor version on, no configuration makes Talos reboot. */
const NEVER_REBOOTS = 14;

export interface Verdict {
  readonly changes: readonly Change[];
  readonly refusals: readonly Objection[];
  readonly warnings: readonly string[];
}

/** `planned` has the text of each configuration that is to be sent, by the node's name. */
export function judgeConfigurations(
  changes: readonly Change[],
  cluster: TalosCluster,
  sightings: readonly Sighting[],
  planned: ReadonlyMap<string, string>,
): Verdict {
  const edited = sightings.flatMap((sighting) => {
    const [before, after] = [sighting.running, planned.get(sighting.node.name)];
    if (before === undefined || after === undefined) return [];
    return { ...sighting, edits: editsBetween(parseConfiguration(before), parseConfiguration(after)) };
  });
  const unseen = sightings.filter(
    ({ node, answer, running }) => planned.has(node.name) && answer === 'silent' && !running,
  );

  return {
    changes: changes.map((change) => {
      const found = edited.find(({ address }) => address === change.address);
      return found ? described(change, found, cluster) : change;
    }),
    refusals: objectionsTo(edited, cluster),
    warnings: [
      unseen.length > 0 &&
        `Neither talosctl nor the state tells the configuration of ${allOf(unseen.map(({ node }) => node.name))}. ` +
          'One that differs may reboot a node out of turn.',
      edited.some(({ edits }) => edits.some((edit) => isAt(edit, 'cluster.controlPlane.endpoint'))) &&
        `The tokens of the pods in \`${cluster.name}\` name its old endpoint, so restart its pods after this deploy.`,
    ].filter((warning) => warning !== false),
  };
}

type Edited = Sighting & { readonly edits: readonly Edit[] };

/** The plan calls it a replacement, but nothing is destroyed. */
function described(change: Change, { node, edits }: Edited, cluster: TalosCluster): Change {
  const details = edits.map((edit) => detailOfEdit(edit, node, cluster));
  const reasons = allOf(new Set(edits.filter(needsReboot).map(({ path }) => path.slice(0, 2).join('.'))));
  const reboots = reasons !== '' && minorOf(node.image.version) < NEVER_REBOOTS;
  const note = reasons && (reboots ? `a change to ${reasons} needs a reboot` : `${reasons} may wait for the next boot`);
  return {
    ...change,
    action: 'change',
    details,
    note: edits.length === 0 ? 'sent again, as the node has it' : note || undefined,
    interruption: reboots ? 'restart' : undefined,
    cause: details[edits.findIndex(needsReboot)]?.cause ?? details[0]?.cause ?? change.cause,
  };
}

/** One for each limit, however many nodes overstep it. */
function objectionsTo(edited: readonly Edited[], cluster: TalosCluster): Objection[] {
  const all = edited.flatMap(({ node, edits }) => [...limitsOn(edits)].map(([edit, limit]) => ({ node, edit, limit })));
  return [...groupBy(all, ({ limit }) => limit.message).values()].flatMap((found) => {
    const names = found.map(({ node }) => node.name).join();
    return found.slice(0, 1).map(({ node, edit, limit }) => ({
      reason: limit.reason,
      name: cluster.name,
      message: `the running cluster \`${cluster.name}\` would ${limit.message}`,
      help: limit.isOfNode
        ? `undo the edit, or run \`talosctl reset\` there and pass --rebuild ${names} --allow-destroy ${names}`
        : 'undo the edit: only a new cluster can have that',
      cause: detailOfEdit(edit, node, cluster).cause,
    }));
  });
}
